package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake/model"
)

func TestMessagesSentMeanwhileJoinTheTurnAtItsNextStep(t *testing.T) {
	b, tg, owner := onTelegram(t)
	release := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		<-release
		return obey(r)
	})
	owner.say("call list_files {}")
	b.model.Wait(t, asked("list_files"))
	owner.say("one more")
	owner.say("and another")
	tg.WaitConfirmed(t)
	close(release)
	owner.sees("one more", "and another")
	if n := len(b.model.Requests()); n != 2 {
		t.Fatalf("%d requests, want 2", n)
	}
}

func TestStopEndsTheTurnAndRetryTakesItUp(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.model.Script(hang)
	owner.say("a hard question")
	request := b.model.Wait(t, asked("a hard question"))
	owner.ask("/stop", "Stopped.")
	<-request.Ctx.Done()
	owner.ask("/stop", "Nothing of yours is running")
	b.model.Script(obey)
	owner.ask("/retry", "You said", "a hard question")
	wantNot(t, "the request", string(b.lastRequest().Body), "stopped")

	owner.ask("/retry", "You said", "a hard question")
	if n := len(b.lastRequest().Messages); n != 1 {
		t.Fatalf("the new answer should replace the old, but the request has %d messages", n)
	}
}

func TestNewStartsAnEmptyDialogInOrder(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.say("the old topic")
	owner.say("/NEW")
	owner.ask("the new topic", "the new topic")
	owner.sees("the old topic")
	wantNot(t, "the new dialog", string(b.lastRequest().Body), "the old topic")
	owner.ask("/etc/hosts is not a command", "You said")
	owner.ask("/nonsense", "no command /nonsense")
}

func TestEachRequestBeginsWithTheOneBeforeAndHasTheInstructions(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("SOUL.md", "\ufeffBe a heron.\r\nStand still.\r\n")
	b.write("AGENTS.md", "Use metres.")
	owner.ask("hi", "hi")
	owner.ask("call list_files {}", "Results:")
	b.stop()
	b.start()
	owner.sync()
	var previous []json.RawMessage
	for _, r := range b.model.Requests() {
		want(t, "the system prompt", r.System, "\nBe a heron.\nStand still.\n", "Use metres.")
		var body struct{ Messages []json.RawMessage }
		if err := json.Unmarshal(r.Body, &body); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(previous, body.Messages[:len(previous)], func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			t.Fatalf("%s does not begin with %s", body.Messages, previous)
		}
		previous = body.Messages
	}
	if size := len(b.model.Requests()[0].Body); size > 9800 {
		t.Errorf("the first request has %d bytes", size)
	}
	if status := owner.ask("/status", "tokens in"); !regexp.MustCompile(`default: [1-9]`).MatchString(status.Text) {
		t.Errorf("no usage in %q", status.Text)
	}
}

func TestLimitsAreNamedAndTheNextMessageWorks(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_LIMITS_MESSAGE_KIB=1", "BRIDGE_LIMITS_FILE_MIB=1", "BRIDGE_LIMITS_STEPS=2", "BRIDGE_LIMITS_WAITING=2", "BRIDGE_LIMITS_RESULT_KIB=1")
	owner.ask(strings.Repeat("long ", 300), "limit of 1 KiB")
	owner.Attach(t, 1, "big.bin", make([]byte, 1<<20+1), "")
	owner.sees("big.bin", "limit of 1 MiB")
	if tg.Downloads() > 0 {
		t.Error("the file was fetched before it was refused")
	}

	for i := range 80 {
		b.write(fmt.Sprintf("file-%02d.txt", i), "")
	}
	page := owner.ask("call list_files {}", "file-00.txt", "more bytes")
	wantNot(t, "the first page", page.Text, "file-79")
	owner.ask("call read_more "+regexp.MustCompile(`\{"result.*?\}`).FindString(page.Text), "file-79.txt")

	b.model.Script(func(model.Request) model.Response {
		return model.Response{Calls: []model.Call{{Name: "read_file", Input: `{"path":"file-00.txt"}`}}}
	})
	owner.say("loop")
	owner.seesButton("Retry", "limit of 2 steps")

	b.model.Script(hang)
	owner.say("one")
	owner.say("two")
	owner.ask("three", "limit of 2 waiting")
	owner.ask("/stop", "Stopped.")
	b.model.Script(obey)
	owner.sync()
}

func TestTurnsPastTheSlotsWaitAndAreAnswered(t *testing.T) {
	b, _, owner := onTelegram(t, "BRIDGE_LIMITS_TURNS=1")
	member := newUser(t, owner.Platform, 2)
	release := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		<-release
		return obey(r)
	})
	owner.say("the owner's")
	b.model.Wait(t, asked("the owner's"))
	member.say("the member's")
	owner.ask("/status", "Model:")
	if n := len(b.model.Requests()); n != 1 {
		t.Fatalf("%d turns run at once", n)
	}
	close(release)
	member.sees("the member's")
}

func TestMessageThatKeepsFailingIsSetAside(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.sql(`ALTER TABLE messages ADD CHECK (text NOT LIKE '%poison%')`)
	owner.ask("poison", "set it aside")
	owner.sync()
	wantNot(t, "the log", b.log.String(), "poison")
}

func TestWithNoModelCommandsAndActionsWork(t *testing.T) {
	b, _, owner := onTelegram(t, "BRIDGE_LLM_MODEL=", "BRIDGE_LLM_BASE_URL=", "BRIDGE_LLM_API_KEY=")
	owner.ask("hello", "No model is set up", "bridge setup")
	owner.ask("/help", "/pending", "/undo", "/do ACTION JSON")
	b.write("a.txt", "old")
	owner.confirm(`/do write_file {“path”: “a.txt”, “content”: “x”}`)
	b.wantFile("a.txt", "x")
	owner.ask(`/do read_file {"path":"a.txt"}`, "Read file", "x")
	owner.ask("/undo", "Undone:")
	b.wantFile("a.txt", "old")
	owner.ask("/undo", "nothing to undo")
}

func TestLosingTheDatabaseConnectionsLosesNoMessage(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.model.Script(hang)
	owner.say("before the cut")
	b.model.Wait(t, asked("before the cut"))
	b.model.Script(obey)
	b.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	owner.ask("after the cut", "after the cut")
	owner.wantOnce("before the cut")
}

func TestPreviewFromBeforeTheChannelChangedHandsIsNotReused(t *testing.T) {
	b, dc, owner, _ := inDiscord(t)
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "early early late late", Hold: make(chan struct{})}
	})
	owner.say("before the cut")
	owner.sees("early", "…")
	b.model.Script(obey)
	b.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	eventually(t, "the answer", func() bool { return strings.Contains(owner.transcript(), "You said") })
	if chat := dc.Messages(1); !strings.HasSuffix(chat[0].Text, "…") {
		t.Fatalf("the old preview was edited:\n%s", owner.transcript())
	}
}
