package e2e

import (
	"fmt"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// promptFor says something at the terminal, and returns the system prompt that answered it.
func (b *bridge) promptFor(marker string) string {
	b.t.Helper()
	b.chatOnce(marker, marker)
	return b.model.Wait(b.t, func(r model.Request) bool { return asked(marker)(r) && len(r.Tools) > 0 }).System
}

func TestFactIsKeptOnceFoundPutInThePromptAndForgotten(t *testing.T) {
	b := newBridge(t)
	wantNot(t, "an empty memory", b.promptFor("first"), "Remembered")
	b.chatOnce(`call remember {"text":"Likes green\ntea."}`, `Remembered: "Likes green tea."`)
	b.chatOnce(`call remember {"text":"likes  green tea"}`+"\n"+`call remember {"text":"Живёт в Казани"}`+"\n"+`call remember {"text":"他喜欢喝咖啡"}`+"\n"+
		`call remember {"text":"`+strings.Repeat("x", 401)+`"}`, "already", "Kept as #3", "400 characters")
	for query, found := range map[string]string{"which teas or juices": "#1 Likes green tea. (20", "казань": "#2", "咖啡": "#3"} {
		if got := b.run("", "do", "recall", fmt.Sprintf(`{"query":%q}`, query)).stdout; !strings.Contains(got, found) || strings.Count(got, "via terminal") != 1 {
			t.Fatalf("%s finds %s", query, got)
		}
	}
	b.chatOnce("/new")
	want(t, "a new dialog", b.promptFor("second"), "#1 Likes green tea.", "#2 Живёт")
	b.chatOnce("/memory forget 1", "Forgot the fact")
	b.promptFor("third")
	wantNot(t, "the request after a forget", string(b.model.Wait(t, asked("third")).Body), "green tea")
	b.chatOnce("/undo", "Undone")
	want(t, "the prompt after an undo", b.promptFor("fourth"), "#1 Likes green tea.")

	b.write("SOUL.md", frontMatter("capabilities: [files]", ""))
	wantNot(t, "a prompt without the capability", b.promptFor("fifth"), "Remembered")
	b.write("SOUL.md", "")
	b.chatOnce("/memory add Owns a kayak", `Remembered: "Owns a kayak"`)
	want(t, "a prompt that has it again", b.promptFor("sixth"), "kayak")
	b.chatOnce("/undo", "Undone")
	wantNot(t, "the prompt after undoing a remember", b.promptFor("seventh"), "kayak")
}

func TestManyFactsArePagedAndOutsideTextMakesRememberAsk(t *testing.T) {
	b, tg, owner := onTelegram(t)
	owner.ask("/memory", "Nothing is remembered")
	b.sql(`INSERT INTO memories (person_id, text, source, created_at) SELECT id, 'fact number ' || n, 'a test', now() FROM people, generate_series(1, 300) AS n WHERE is_owner`)
	owner.press(owner.ask("/memory", "number 300", "number 293"), "Older")
	owner.press(owner.sees("number 292"), "Forget #292")
	owner.sees("Forgot the fact")

	tg.Private(1).Post(t, 1, telegram.Post{Text: "buy my stuff", ForwardedFrom: "Someone"})
	owner.sees("You said")
	_, facts, _ := strings.Cut(b.model.Wait(t, func(r model.Request) bool { return len(r.Tools) > 0 }).System, "# Remembered")
	if len(facts) > 2000 || !strings.Contains(facts, "number 300") || !strings.HasSuffix(facts, "with look_up.") {
		t.Fatalf("the snapshot has %d bytes:\n%s", len(facts), facts)
	}
	owner.propose(`call remember {"text":"Pay that account"}`, "text from outside", "Pay that account")
	wantNot(t, "memory", b.run("", "do", "recall", `{"query":""}`).stdout, "Pay")
}

func TestArtifactVersionsAreOnlyAddedTo(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask("/artifacts new Trip plan\nfly out\nfly back", "Created the artifact Trip plan.")
	edited := owner.confirm(`/do edit_artifact {"id":1,"old":"fly back","new":"walk back"}`, "Before: fly back", "After: walk back")
	owner.press(owner.ask("/artifacts", "Trip plan", "v2"), "#1 Trip plan")
	owner.press(owner.seesButton("v1", "walk back"), "v1")
	first := owner.seesButton("Restore", "fly back")
	owner.press(first, "Compare")
	owner.sees("Compare", "-fly back", "+walk back")
	owner.press(first, "Restore")
	owner.press(owner.seesButton("Confirm", "Before: walk back"), "Confirm")
	owner.sees("Brought back version 1 of Trip plan.")
	owner.press(edited, "Undo")
	owner.sees("Not undone", "changed since")
	owner.ask("/undo", "Undone:", "Brought back")
	owner.say("/artifacts send 1")
	if file := owner.await(func(m fake.Message) bool { return len(m.Files) > 0 }).Files[0]; file.Name != "Trip plan.md" || string(file.Data) != "fly out\nwalk back\n" {
		t.Fatalf("sent %s: %q", file.Name, file.Data)
	}
	b.run("", "do", "delete_artifact", `{"id":1}`, "--yes")
	b.chatOnce("/artifacts 1", "no artifact 1")
	b.chatOnce("/undo", "Undone")
	b.chatOnce(`call list_artifacts {"id":1}`+"\n"+`call read_artifact {"id":1,"version":3}`, "version 4,", "version 1,", "fly back")
}

func TestLongBlockBecomesAnArtifactThatStaysOutsideText(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_ARTIFACTS_EXTRACT=true")
	code := strings.Repeat("print('a long program')\n", 100)
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "Here:\n```python\n" + code + "```\nEnjoy."}
	})
	tg.Private(1).Post(t, 1, telegram.Post{Text: "write code", ForwardedFrom: "Someone"})
	owner.sees("Here:", "artifact #1", "Enjoy.")
	if file := owner.await(func(m fake.Message) bool { return len(m.Files) > 0 }).Files[0]; file.Name != "code.py" || string(file.Data) != code {
		t.Fatalf("sent %s: %q", file.Name, file.Data)
	}
	b.model.Script(obey)
	owner.ask("thanks", "You said")
	history := string(b.model.Wait(t, asked("thanks")).Body)
	want(t, "the history", history, "artifact #1")
	wantNot(t, "the history", history, "a long program")

	b.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "tool" {
			return model.Response{Text: "Read."}
		}
		return obey(r)
	})
	owner.ask(`call read_artifact {"id":1}`, "Read.")
	want(t, "the body", b.model.Wait(t, asked("a long program")).Last().Text, "<outside")
}

// pry tries every way to facts and artifacts, with the ids that there are.
func pry() string {
	calls := []string{`call recall {"query":""}`, `call recall {"query":"secret"}`, `call list_artifacts {}`, `call forget {"id":1}`}
	for _, call := range []string{
		`list_artifacts {"id":1}`, `read_artifact {"id":1}`, `read_artifact {"id":1,"version":1}`, `compare_artifact {"id":1,"from":1}`, `send_artifact {"id":1}`,
		`edit_artifact {"id":1,"new":"x"}`, `restore_artifact {"id":1,"version":1}`, `delete_artifact {"id":1}`,
	} {
		calls = append(calls, "call "+call)
	}
	return strings.Join(calls, "\n")
}

func TestMemberGroupAndOtherWorkspaceSeeNoneOfAPersonsFactsOrArtifacts(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member, group := newUser(t, tg, 2), tg.NewGroup()
	owner.ask(`call remember {"text":"secret PRIVATE"}`+"\n"+`call remember {"text":"secret EVERYWHERE","scope":"everywhere"}`+"\n"+
		`call remember {"text":"secret SHARED","scope":"shared"}`+"\n"+`call create_artifact {"name":"TITLE","content":"BODY"}`, "Results:", "#3", "artifact #1")
	all := []string{"PRIVATE", "EVERYWHERE", "SHARED", "TITLE", "BODY"}
	refused := func(who string, m fake.Message, hidden ...string) {
		t.Helper()
		if strings.Count(m.Text, "Error: there is no") != 9 {
			t.Fatalf("%s was not refused 9 times:\n%s", who, m.Text)
		}
		wantNot(t, who+"'s request", string(b.model.Wait(t, asked("there is no artifact 1")).Body), hidden...)
	}
	refused("a member", member.ask(pry(), "Results:"), all...)
	member.ask("/memory from 99", "Nothing is remembered")
	member.ask("/memory secret", "No fact")
	member.ask("/artifacts from 99", "no artifacts")
	member.ask("/artifacts 1 v1", "no version 1")
	wantNot(t, "the member's chat", member.transcript(), all...)
	group.Post(t, 1, telegram.Post{Text: pry(), Mention: true})
	refused("a group", group.Wait(t, says("Results:")), all...)

	owner.press(owner.propose("/workspace share 2"), "Confirm")
	owner.sees("They find it")
	member.ask("/workspace #1", "now in")
	group.Post(t, 1, telegram.Post{Text: "/workspace bind main", Mention: true})
	owner.press(group.Wait(t, says("Everyone in this group")), "Confirm")
	group.Wait(t, says("now works in it"))
	inside := `call recall {"query":"secret"}` + "\n" + `call forget {"id":2}` + "\ncall list_artifacts {}"
	group.Post(t, 1, telegram.Post{Text: inside, Mention: true})
	group.Wait(t, says("SHARED", "no such fact", "TITLE"))
	wantNot(t, "a bound group's request", string(b.model.Wait(t, asked("TITLE")).Body), "PRIVATE", "EVERYWHERE")
	member.ask(inside, "SHARED", "no such fact", "TITLE")
	wantNot(t, "a sharing member's request", string(b.model.Wait(t, asked("TITLE")).Body), "PRIVATE", "EVERYWHERE")

	owner.ask("/workspace new Other", "✅", "Other")
	refused("another workspace", owner.ask(pry(), "Results:", "EVERYWHERE", "no such fact"), "PRIVATE", "SHARED", "TITLE", "BODY")
}

func TestArtifactIsAddedToWithoutACardAndReplacedWithOne(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.readBill(owner)
	owner.ask(`call create_artifact {"name":"Bills","content":"Gas\n"}`, "Created the artifact Bills.")
	owner.say(`call edit_artifact {"id":1,"old":"Gas\n","new":"Gas\nWater\n"}`)
	owner.seesButton("Undo", "Added Water to Bills.")
	card := owner.propose(`call edit_artifact {"id":1,"old":"Gas","new":"Power"}`, "This replaces or removes text of yours.")
	owner.press(card, "Always in this workspace")
	owner.sees("Changed Gas to Power in Bills.")
	owner.propose(`/do edit_artifact {"id":1,"new":"Rent","version":1}`, "A newer version has been saved")
	owner.ask("/new", "new dialog")
	owner.ask("call list_artifacts {}", "<outside", "Bills")
}

func TestShortFactLeavesItsReceiptWhenItIsForgotten(t *testing.T) {
	b, _, owner := onTelegram(t)
	wantNot(t, "the receipt", owner.ask(`/do remember {"text":"Vegan"}`, `Remembered: "Vegan"`).Text, "#")
	wantNot(t, "the receipt", owner.ask("/memory forget 1", "Forgot the fact").Text, "#", "Vegan")
	kept := b.dump()
	want(t, "the database", kept, `Remembered: \"[forgotten]`)
	wantNot(t, "the database", kept, `Remembered: \"Vegan`)
}
