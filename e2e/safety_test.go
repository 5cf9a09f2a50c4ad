package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

func TestCallsOfOneCardCannotWidenEachOther(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("tmp/old.txt", "old")
	b.write("video.mp4", "film")
	owner.confirm(`call move_file {"from":"video.mp4","to":"tmp/video.mp4"}` + "\n" + `call remember {"text":"tmp"}` + "\n" + `call delete_file {"path":"tmp"}`)
	owner.sees("Results:", "target changed")
	b.wantFile("tmp/video.mp4", "film")

	b.write("list.md", "- milk\n- oat milk\n")
	owner.confirm(strings.Repeat(`call remove_from_file {"path":"list.md","items":["milk"]}`+"\n", 2))
	owner.sees("Results:", "target changed")
	b.wantFile("list.md", "- oat milk\n")

	owner.ask("/tasks add Pay", "✅")
	owner.ask(`call update_task {"id":"pay","priority":"high"}`+"\n"+`call finish_task {"task":"pay"}`, "Results:")
	want(t, "two changes of one task", treeOf(t, b.path("tasks"))["pay.md"], "high", "done")
}

func TestACorrectionRetiresItsCardAndNoOther(t *testing.T) {
	b, tg, owner, box := withMailbox(t)
	propose := func(says, to, subject, text string) fake.Message {
		b.model.Script(perfectly(t, []string{fmt.Sprintf(`mail_send {"to":["user%s@people.example"],"subject":%q,"text":%q}`, to, subject, text)}))
		return owner.propose(says, text, "user"+to)
	}
	owner.ask("My contacts are user7@people.example, user8@people.example and user9@people.example", "contacts")
	first := propose("Mail Ann that we meet at 3", "7", "Meeting at 3", "We meet at 3.")
	propose("Change it to 4", "7", "Meeting at 4", "We meet at 4.")
	propose("To Bob, please", "8", "Meeting at 4", "We meet at 4.")
	latest := propose("No, call it off", "8", "Cancelled", "It is off.")
	other := propose("Send him the figures", "8", "Figures", "Sales rose by a third.")
	same := propose("Send that to Ann too", "7", "Figures", "Sales rose by a third.")
	propose("Tell Cy that sales rose by a third", "9", "Figures", "Sales rose by a third.")
	owner.press(first, "Confirm")
	want(t, "the old button", tg.WaitNotes(t, 1, 1)[0], "replaced")
	if waiting := b.count("cards WHERE state = 'waiting'"); waiting != 4 {
		t.Fatalf("%d cards wait:\n%s", waiting, owner.transcript())
	}
	for _, card := range []fake.Message{latest, other, same} {
		owner.press(card, "Confirm")
		owner.sees("✅")
	}
	if ann, bob := len(box.Messages(7)), len(box.Messages(8)); ann != 1 || bob != 2 {
		t.Fatalf("Ann has %d mails, and Bob %d", ann, bob)
	}
}

func TestADoubleClickDecidesOneCardAndAnEditorKnowsOfNewerVersions(t *testing.T) {
	b := newBridge(t)
	b.write("a.txt", "a")
	b.write("b.txt", "b")
	b.start()
	br := openBrowser(t, b.consoleLink())
	for _, name := range []string{"a.txt", "b.txt"} {
		br.say(`/do delete_file {"path":"` + name + `"}`)
		br.sees("main", "-"+name[:1])
	}
	br.open("/actions")
	br.doubleClick("Confirm")
	br.sees("#receipts", "✅")
	br.doubleClick("Edit")
	br.until(`document.querySelector(".ask[open]")`)
	if waiting := b.count("cards WHERE state = 'waiting'"); waiting != 1 {
		t.Fatalf("%d cards wait", waiting)
	}

	b.ends(0, []string{"do", "create_artifact", `{"name":"Plan","content":"one"}`})
	b.sql(`INSERT INTO grants VALUES (1, 1, 'edit_artifact')`)
	br.open("/artifacts?id=1")
	br.write("#editor textarea", "mine")
	b.ends(0, []string{"do", "edit_artifact", `{"id":1,"new":"theirs"}`})
	br.sees("nav", "Version 2")
	br.click("#editor", "Save")
	br.sees("#over", "Version 2 was saved after you began with version 1")
	if versions := b.count("artifact_versions"); versions != 2 {
		t.Fatalf("there are %d versions", versions)
	}
}

func TestAnInterruptedUndoIsFinishedAtTheNextStart(t *testing.T) {
	b, _, owner := onTelegram(t)
	for n := range 400 {
		b.write(fmt.Sprintf("photos/%d/%d.jpg", n%3, n), fmt.Sprint(n))
	}
	b.write("photos/caf\xe9/menu.txt", "soup")
	whole := treeOf(t, b.path(""))
	owner.ask(`call search_files {"query":"soup"}`, "menu.txt:1")
	owner.confirm(`/do delete_file {"path":"photos"}`, "can be undone")
	owner.say("/undo")
	eventually(t, "some files", func() bool {
		back, _ := os.ReadDir(b.path("photos/0"))
		return len(back) > 3
	})
	b.kill()
	b.write("photos/0/.bridge-"+strings.Repeat("A", 26), "half")
	b.sql(`UPDATE restore_data SET saved_at = now() - interval '31 days'`)
	b.start()
	owner.sees("Undone:")
	if now := treeOf(t, b.path("")); !maps.Equal(now, whole) {
		t.Fatalf("%d of %d entries are back", len(now), len(whole))
	}
}

// interruptBackup signals a backup once its draft is there. One that is too quick for that is finished.
func (b *bridge) interruptBackup(file string, signal syscall.Signal) (finished bool) {
	backup, ended := b.command("backup", file), make(chan error, 1)
	succeed(b.t, backup.Start())
	go func() { ended <- backup.Wait() }()
	for len(ended) == 0 {
		if drafts, _ := filepath.Glob(filepath.Join(filepath.Dir(file), ".bridge-*")); len(drafts) > 0 {
			_ = backup.Process.Signal(signal)
			break
		}
	}
	return <-ended == nil
}

func TestABackupNeverReplacesABetterOneAndLeavesNothingBehind(t *testing.T) {
	b := newBridge(t)
	b.write("a.txt", strings.Repeat("private ", 2<<20))
	b.run("a-secret-token", "secret", "set", "http.token")
	folder := t.TempDir()
	file, key := filepath.Join(folder, "b.zip"), filepath.Join(b.home, "secret.key")
	b.interruptBackup(filepath.Join(folder, "other.zip"), syscall.SIGKILL)
	b.ends(0, []string{"backup", file})
	good := treeOf(t, folder)
	if b.interruptBackup(file, syscall.SIGHUP) {
		good = treeOf(t, folder)
	}

	succeed(t, os.Rename(key, key+".away"))
	b.ends(1, []string{"backup", file}, "no secret key")
	b.wantFile("../../secret.key", absent)
	b.write("../../secret.key", strings.Repeat("ab", 32))
	b.ends(1, []string{"backup", file}, "another secret key")
	b.ends(1, []string{"backup", file + "2"}, "does not open")
	succeed(t, os.Rename(key+".away", key), os.RemoveAll(b.path("..")))
	b.ends(1, []string{"backup", file}, "is empty")
	if now := treeOf(t, folder); len(now) != 1 || !maps.Equal(now, good) {
		t.Fatalf("the folder has %d files, or another backup", len(now))
	}
}

func TestErasingAWorkspaceLeavesOthersTheirThings(t *testing.T) {
	b, tg, ann := onTelegram(t)
	bob := newUser(t, tg, 2)
	bob.sync()
	ann.ask("/workspace new garden", "✅")
	ann.confirm("/workspace share 2")
	ann.ask("/memory shared Ann's own note", "✅")
	bob.ask("/workspace garden", "garden")
	for _, command := range []string{
		"/remind tomorrow at 9am take the pills", "/memory add I grow leeks", "/memory shared The hose leaks", "/artifacts new Sowing | in May",
	} {
		bob.ask(command, "✅")
	}
	ann.confirm("/forget me")
	b.awaitCount("workspaces WHERE name = 'garden'", 0)
	bob.ask("/artifacts", "Sowing")
	wantNot(t, "Bob's facts", bob.ask("/memory", "leeks", "hose").Text, "Ann")
	bob.ask("/remind", "take the pills")
	b.sql(`UPDATE reminders SET due_at = now()`)
	b.stop()
	b.start()
	bob.sees("⏰ take the pills")
}

// overAPI starts Bridge with no platform, and returns how the owner says something in a thread.
func overAPI(t *testing.T, env ...string) (*bridge, func(thread, text string) string) {
	b := newBridge(t)
	b.set(append(env, "BRIDGE_HTTP_TOKEN="+apiToken)...)
	b.start()
	return b, func(thread, text string) string {
		t.Helper()
		return b.fetch(200, "POST", "/api/messages", fmt.Sprintf(`{"text":%q,"thread":%q}`, text, thread))
	}
}

var confirmCommand = regexp.MustCompile(`/confirm [\w.]+`)

func TestAForgottenFactIsInNoRecord(t *testing.T) {
	b, say := overAPI(t, "BRIDGE_PRIVACY_MIRROR=true")
	long := "The safe code is 9822, and it stands behind the picture of a boat in the hall, to the left of the door to the cellar"
	say("", "/memory add "+long)
	for _, step := range []string{
		`remember {"text":"Сейф стоит в \u0441пальне"}`, `recall {"query":"safe сейф"}`, "list_changes {}", "say It is 9822.",
	} {
		b.model.Script(perfectly(t, []string{step}))
		say("", "Go on")
	}
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "Hi", Reasoning: "They have a safe code."}
	})
	say("", "hello")
	say("other", "/memory")
	say("", "/memory forget 1")
	b.model.Script(perfectly(t, []string{`forget {"id":2}`}))
	say("", "Forget the other too")
	b.model.Script(obey)
	say("", "call list_changes {}\n"+`call timeline {"from":"2020-01-01"}`)
	secrets := []string{"9822", "safe code", "Сейф стоит", "пальне"}
	want(t, "the request", string(b.lastRequest().Body), "Remember [forgotten]")
	wantNot(t, "the request", string(b.lastRequest().Body), secrets...)
	wantNot(t, "the database", b.dump(), " 9822", "safe code", "Сейф стоит", "пальне")
	b.awaitCount("claims WHERE kind = 'mirror'", 0)
	wantNot(t, "the mirror", fmt.Sprint(treeOf(t, b.path("inbox"))), " 9822", "safe code", "пальне")
	say("", "/undo")
	say("", "/memory add My PIN is 4410")
	say("", "hello")
	say("", "/undo")
	wantNot(t, "the database after Undo", b.dump(), "PIN is")
	want(t, "the facts after Undo", say("", "/memory"), "спальне")
}

func TestAnErasedDialogsTitleIsInNoRecord(t *testing.T) {
	b, say := overAPI(t)
	say("", "Divorce lawyer shortlist, with fees and addresses of all five of them, by Friday")
	say("other", "an unrelated question")
	for _, text := range []string{"/dialogs", "/search fees", "/timeline today", "call list_dialogs {}"} {
		b.model.Script(perfectly(t, []string{"list_dialogs {}"}))
		say("other", text)
	}
	say("", confirmCommand.FindString(say("", "/forget dialog")))
	b.awaitCount("erasures", 0)
	wantNot(t, "the database", b.dump(), "Divorce", "addresses of all")
	want(t, "the other thread", b.fetch(200, "GET", "/api/replies?thread=other", ""), "unrelated question")
}

func TestARemoteModelCannotTestGuessesAboutAReceivedFile(t *testing.T) {
	b, _, owner := onTelegram(t, "BRIDGE_LLM_LOCAL=false")
	b.write("inbox/letter.txt", "Salary: 84000\nSalary: review\n")
	for _, guess := range []string{"Salary: 7", "Salary", "Salary: 8"} {
		owner.ask("/new")
		owner.propose(`call edit_file {"path":"inbox/letter.txt","old":"`+guess+`","new":"x"}`, "remote model")
		if b.model.Script(obey); guess != "Salary" {
			owner.ask(`call search_files {"query":"`+guess+`"}`, "Results:", "Nothing matches", "not searched")
			wantNot(t, "the request", shown(b.lastRequest()), "contain", "84000")
		}
	}
	const guessing = `call edit_file {"path":"inbox/letter.txt","old":"Salary: %d","new":"z"}` + "\n"
	owner.press(owner.propose(fmt.Sprintf(guessing+guessing, 7, 8)), "Reject")
	owner.sees("rejected")
	owner.sync()
	if told := slices.DeleteFunc(b.lastRequest().Messages, func(m model.Message) bool { return m.Role != "tool" }); told[len(told)-1].Text != told[len(told)-2].Text {
		t.Fatalf("a right and a wrong guess are told apart: %v", told)
	}
	owner.press(owner.propose(`call edit_file {"path":"inbox/letter.txt","old":"Salary","new":"y"}`, "will fail"), "Confirm")
	owner.sees("Results:")
	want(t, "the result", b.lastRequest().Last().Text, "<outside", "2 times")
}

func TestATitleAndASpokenAnswerKeepTheMarkOfAReceivedFile(t *testing.T) {
	remote, env := profile(t, "far")
	remote.Script(obey)
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, 1)
	b.set(append(env, "BRIDGE_PROFILES_FAR_LOCAL=false", "BRIDGE_SPEECH_BASE_URL="+b.speech.URL, "BRIDGE_SPEECH_LOCAL=false")...)
	b.write("inbox/diagnosis.txt", "gout")
	b.start()
	owner := newUser(t, tg, 1)
	owner.ask("/voice on")
	owner.say("hello")
	owner.await(func(m fake.Message) bool { return len(m.Files) > 0 })
	owner.ask(`call read_file {"path":"inbox/diagnosis.txt"}`, "gout", "not sent to the speech server")
	b.model.Script(perfectly(t, []string{`rename_dialog {"title":"About gout"}`}))
	owner.confirm("Name this dialog")
	owner.ask("/new", "new dialog")
	owner.ask("/model far", "far")
	owner.say("call list_dialogs {}")
	owner.seesButton("Allow once")
	wantNot(t, "what was spoken", fmt.Sprint(b.speech.Spoken()), "gout")
}

func TestALogHasNoLinkButNamesTheCommandsThatGiveOne(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg)
	b.start()
	b.log.wait(t, 0, "bridge pair")
	signIn(t, b.consoleLink())
	wantNot(t, "the log", b.log.String(), "/enter/", "start=", "/link")
	_, code, _ := strings.Cut(b.run("", "pair").stdout, "?start=")
	newUser(t, tg, 1).propose("/start "+strings.TrimSpace(code), "welcome.md")
	b.ends(1, []string{"pair"}, "every channel already")
}

func TestEveryCallThatAServerTookCountsAgainstTheBudget(t *testing.T) {
	b, _, owner := onTelegram(t, atMidday(), "BRIDGE_BUDGET_DAILY_TOKENS=1000")
	for _, spend := range []func(){
		func() {
			b.model.Script(hang)
			owner.say("think")
			b.model.Wait(t, asked("think"))
			owner.ask("/stop", "Stopped.")
		},
		func() {
			b.model.Script(func(model.Request) model.Response { return model.Response{} })
			owner.ask("say nothing", "no answer")
		},
	} {
		b.sql(`DELETE FROM usage`)
		spend()
		owner.ask("hello", "budget")
	}
	b.sql(`DELETE FROM usage`)
	b.model.Script(func(model.Request) model.Response { return model.Response{Status: 401} })
	owner.ask("hello", "refused the API key")
	if counted := b.count("usage"); counted > 0 {
		t.Fatal("a refused request was counted")
	}
	b.model.Script(passesTheTest)
	b.run("", "doctor")
	if b.count("usage WHERE profile = 'fake'") == 0 {
		t.Fatal("the doctor's test was not counted")
	}
}
