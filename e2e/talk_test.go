package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// inChats runs a test on the platforms where a message need not be a reply.
func inChats(t *testing.T, test func(t *testing.T, b *bridge, owner *user), env ...string) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) fake.Platform{
		"telegram": func(t testing.TB) fake.Platform { return telegram.New(t) },
		"discord":  func(t testing.TB) fake.Platform { return discord.New(t) },
	} {
		t.Run(name, func(t *testing.T) {
			b, p := newBridge(t), open(t)
			b.connect(p, 1, 2)
			b.set(env...)
			b.start()
			test(t, b, newUser(t, p, 1))
		})
	}
}

// overwriting makes a file with the text "old", and returns the message that has it replaced by "new".
func (b *bridge) overwriting(name string) string {
	b.write(name, "old")
	return writing(name, "new")
}

// settle waits until Bridge has done all its work, and knows that its replies have arrived.
func (b *bridge) settle() {
	b.t.Helper()
	eventually(b.t, "the end of the work", func() bool {
		return b.numberOf(`SELECT (SELECT count(*) FROM outbox WHERE state = 'waiting') + (SELECT count(*) FROM inbox WHERE lane <> 'done')
			+ (SELECT count(*) FROM claims WHERE kind IN ('dialog', 'card'))`) == 0
	})
}

// shownCard is propose for a user who takes a moment to read the card.
func (b *bridge) shownCard(u *user, text string) fake.Message {
	b.t.Helper()
	card := u.propose(text)
	b.settle()
	return card
}

func (b *bridge) awaitFile(name, content string) {
	b.t.Helper()
	eventually(b.t, name+" to hold "+content, func() bool {
		got, _ := os.ReadFile(b.path(name))
		return string(got) == content
	})
	b.settle()
}

// wantNeverAsked fails if any of the messages has reached the model.
func (b *bridge) wantNeverAsked(messages ...string) {
	b.t.Helper()
	for _, r := range b.model.Requests() {
		for _, m := range r.Messages {
			if _, text, _ := strings.Cut(m.Text, "]\n"); m.Role == "user" && slices.Contains(messages, text) {
				b.t.Fatalf("the model was asked %q", text)
			}
		}
	}
}

func TestTalkInEveryChat(t *testing.T) {
	inEveryChat(t, inTurn(
		theModelUndoesTheLatestChange, aPlainYesOrNoDecidesTheCardJustShown, aChoiceIsAnAnswer, aQuestionOfBridgesSwallowsNoOtherMessage,
		aCorrectionHasAllTheTools, theModelKnowsTheNameTheFilesAndTheVariables, noOlderCardIsConfirmed,
	), "BRIDGE_TIMEZONE=")
}

func aPlainYesOrNoDecidesTheCardJustShown(_ *testing.T, c conversation) {
	c.ask(c.overwriting("a.txt"), "Confirm")
	c.tell("да, давай")
	c.wantFile("a.txt", "new")

	for _, no := range []string{"No, thanks.", "不用了"} {
		c.ask(c.overwriting("b.txt"), "Confirm")
		c.ask(no, "rejected")
		c.wantFile("b.txt", "old")
	}

	c.ask(c.overwriting("c.txt"), "Confirm")
	c.speak("Yes.")
	c.wantFile("c.txt", "new")
	c.speak("Undo that.")
	c.wantFile("c.txt", "old")
	c.tell("undo")
	c.wantFile("a.txt", "old")
	c.wantNeverAsked("да, давай", "No, thanks.", "不用了", "Yes.", "Undo that.", "undo")
}

func noOlderCardIsConfirmed(_ *testing.T, c conversation) {
	c.ask(c.overwriting("older.txt"), "Confirm")
	c.attach("yes.txt", []byte("yes"), "")
	c.wantFile("older.txt", "old")
	c.ask("yes", "You said")
	c.wantFile("older.txt", "old")
}

func aCorrectionHasAllTheTools(t *testing.T, c conversation) {
	c.ask(c.overwriting("packing.md"), "Confirm")
	tools := c.lastRequest().Tools
	c.model.Script(perfectly(t, []string{`add_reminder {"text":"pack","when":"in 6 hours"}`, `delete_file {"path":"packing.md"}`}))
	c.edit("Drop it instead, and remind me to pack")
	if offered := c.lastRequest().Tools; slices.ContainsFunc(tools, func(name string) bool { return !slices.Contains(offered, name) }) {
		t.Fatalf("a correction has the tools %v, want %v", offered, tools)
	}
	want(t, "the chat", c.shown(), "Reminder set: pack", "Delete", "Confirm")
	c.wantFile("packing.md", "old")
	c.tap("Reject")
}

func TestTalkSpeechConfirmsOnlyWhatCanBeUndone(t *testing.T) {
	inChats(t, func(t *testing.T, b *bridge, owner *user) {
		b.speech.Hear("好的")
		b.shownCard(owner, `/do run_command {"command":"echo ran > ran.txt"}`)
		owner.Speak(t, 1, note)
		owner.sees("tap Confirm or type")
		b.settle()
		b.wantFile("ran.txt", absent)
		owner.say("ok")
		b.awaitFile("ran.txt", "ran\n")
		if n := len(b.model.Requests()); n != 0 {
			t.Fatalf("%d model calls, want none", n)
		}
	}, "BRIDGE_SHELL_ENABLED=true", "BRIDGE_SHELL_UNCONFINED=true")
}

func TestTalkNoOtherYesConfirms(t *testing.T) {
	b, tg, owner := onTelegram(t)
	chat, order := tg.Private(1), b.overwriting("a.txt")
	b.speech.Hear("yes")
	for name, answer := range map[string]func(){
		"with a condition": func() { owner.say("yes, but tomorrow") },
		"forwarded":        func() { chat.Post(t, 1, telegram.Post{Text: "yes", ForwardedFrom: "Eve"}) },
		"forwarded speech": func() {
			chat.Post(t, 1, telegram.Post{File: &fake.File{Data: note, Voice: true}, ForwardedFrom: "Eve"})
		},
		"with a file":     func() { owner.Attach(t, 1, "yes.txt", []byte("yes"), "yes") },
		"after an answer": func() { owner.sync(); b.settle(); owner.say("yes") },
		"after /pending": func() {
			owner.sync()
			b.shownCard(owner, "/pending")
			owner.say("yes")
		},
	} {
		t.Log(name)
		b.shownCard(owner, order)
		answer()
		owner.sees("You said", "yes")
		b.settle()
		b.wantFile("a.txt", "old")
	}

	// The card is queued, but has not arrived.
	held := tg.Hold("sendMessage")
	owner.say(order)
	held.Wait(t)
	owner.say("yes please")
	b.model.Wait(t, asked("yes please"))
	held.Release()
	owner.sees("You said", "yes please")
	b.wantFile("a.txt", "old")
}

func TestTalkACorrectionAsTheNextMessageRetiresTheCard(t *testing.T) {
	inChats(t, func(t *testing.T, b *bridge, owner *user) {
		first := b.shownCard(owner, b.overwriting("a.txt"))
		b.model.Script(func(r model.Request) model.Response {
			if asked("make it five")(r) {
				return model.Response{Calls: []model.Call{{Name: "write_file", Input: `{"path":"a.txt","content":"five"}`}}}
			}
			return obey(r)
		})
		b.speech.Hear("No, make it five.")
		owner.Speak(t, 1, note)
		owner.seesButton("Confirm", "five")
		b.settle()
		owner.say("yes")
		b.awaitFile("a.txt", "five")
		owner.press(first, "Confirm")
		owner.sync()
		b.wantFile("a.txt", "five")
	})
}

func theModelUndoesTheLatestChange(_ *testing.T, c conversation) {
	const undo = "call undo_change {}"
	c.ask(undo, "nothing to undo")
	for _, name := range []string{"a.txt", "b.txt"} {
		c.tell(c.overwriting(name))
		c.tap("Confirm")
		c.wantFile(name, "new")
	}
	c.write("b.txt", "by hand")
	c.ask(undo, "Results:", "its receipt says why")
	c.write("b.txt", "new")
	c.ask(undo, "You said", "has undone it")
	c.wantFile("b.txt", "old")

	c.sql("UPDATE messages SET outside = true WHERE role = 'result'")
	c.ask(undo, "a.txt", "Confirm")
	c.wantFile("a.txt", "new")
	c.tap("Confirm")
	c.wantFile("a.txt", "old")
}

const offering = `call offer_choices {"question":"Which dinner?","choices":["Soup","yes","/undo"]}`

// wantChosen checks that the offer and the choice took one model call each, after so many earlier ones.
func (b *bridge) wantChosen(label string, earlier int) {
	b.t.Helper()
	if calls, got := len(b.model.Requests())-earlier, b.lastRequest().Last().Text; calls != 2 || !strings.HasSuffix(got, "]\n"+label) {
		b.t.Fatalf("after %d model calls, the last message is %q", calls, got)
	}
}

func aChoiceIsAnAnswer(_ *testing.T, c conversation) {
	c.tell(c.overwriting("a.txt"))
	c.tap("Confirm")
	c.ask(c.overwriting("b.txt"), "Confirm")
	var question fake.Message
	for _, label := range []string{"Soup", "yes", "/undo"} {
		before := len(c.model.Requests())
		c.ask(offering, "Which dinner?")
		if c.user != nil {
			question = c.user.Wait(c.t, 1, says("Which dinner?"))
		}
		c.tap(label)
		c.wantChosen(label, before)
	}
	if c.user != nil {
		c.user.press(question, "Soup")
		c.user.sees("no longer open")
	}
	c.wantFile("a.txt", "new")
	c.wantFile("b.txt", "old")
}

func TestTalkAChoiceByMailIsAnAnswerAndIsMadeOnce(t *testing.T) {
	b, server := newBridge(t), mail.New(t)
	b.connect(server, 1)
	b.start()
	owner := newUser(t, server, 1)
	owner.press(owner.propose(b.overwriting("a.txt")), "Confirm")
	b.awaitFile("a.txt", "new")
	owner.propose(b.overwriting("b.txt"), "b.txt")
	var question fake.Message
	for _, label := range []string{"Soup", "yes", "/undo"} {
		before := len(b.model.Requests())
		owner.say(offering)
		question = owner.seesButton(label, "Which dinner?")
		owner.press(question, label)
		owner.sees("You said", label)
		b.wantChosen(label, before)
	}
	owner.press(question, "Soup")
	owner.sees("no longer open")
	b.wantFile("a.txt", "new")
	b.wantFile("b.txt", "old")
}

func TestTalkChoicesAreOneMessageAndKeepTheirMark(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.model.Script(func(r model.Request) model.Response {
		response := obey(r)
		if len(response.Calls) > 0 {
			response.Text = "Here are three."
		}
		return response
	})
	tg.Private(1).Post(t, 1, telegram.Post{Text: "a menu\n" + offering, ForwardedFrom: "Eve"})
	question := owner.seesButton("Soup", "Here are three.", "Which dinner?")
	if n := len(owner.Messages(1)); n != 1 {
		t.Fatalf("%d messages, want 1:\n%s", n, owner.transcript())
	}
	tg.Reply(t, 1, question, "1")
	owner.sees("You said")
	want(t, "the choice", b.lastRequest().Last().Text, "<outside", "Soup\n</outside>")
	owner.ask(`call offer_choices {"question":"Which?","choices":["one"]}`, "Results:", "2 to 8 choices")
}

func aQuestionOfBridgesSwallowsNoOtherMessage(_ *testing.T, c conversation) {
	for i, answer := range []func(){
		func() { c.tell("I'm in Berlin.") },
		func() { c.tell("/timezone UTC") },
		func() { c.tap("London") },
		func() { c.tell(`call set_timezone {"zone":"Asia/Tokyo"}`) },
	} {
		c.sql("UPDATE people SET timezone = ''")
		c.ask(fmt.Sprint("/remind tomorrow at 9 call the dentist ", i), "Which time zone")
		c.ask(fmt.Sprint("/remind tomorrow at 10 call the vet ", i), "Which time zone")
		c.ask("What is 15% of 80?", "You said", "15%")
		answer()
		c.awaitCount("reminders", 2*(i+1))
		c = c.afresh()
	}

	// A question that takes any text is over once it has been passed over.
	c.ask("/tasks add", "What is the task?")
	c.ask("what time is it", "You said", "what time")
	c.ask("Thanks", "You said", "Thanks")
	c.ask("/remind move 1", "To when?")
	c.ask("Write a poem", "You said", "poem")
	c.ask("/tasks add", "What is the task?")
	c.ask("Buy stamps", "Added the task Buy stamps", "Undo")
}

func TestTalkASmallModelsErrandWaitsForTheZoneBehindOtherMessages(t *testing.T) {
	b, owner := withProvider(t, model.SmallOllama, "BRIDGE_TIMEZONE=")
	const remind = `add_reminder {"text":"call Ann","when":"tomorrow at 9"}`
	b.model.Script(stepping(remind, "say Twelve.", remind))
	owner.ask("remind me tomorrow at 9 to call Ann", "Which time zone")
	owner.ask("What is 15% of 80?", "Twelve.")
	owner.say("Москва")
	owner.seesButton("Undo", "call Ann")
	want(t, "the errand", b.lastRequest().Last().Text, "remind me tomorrow at 9 to call Ann")
}

func TestTalkAMessageBeforeAVariableIsAnsweredAfterIt(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("SOUL.md", "---\nvariables:\n  tone:\n    required: true\n    choices: [warm, dry]\n---\nBe {{tone}}.")
	owner.ask("hello", "What is tone?")
	owner.ask("Tell me a joke", "What is tone?")
	owner.ask("dry", "You said", "Tell me a joke")
}

func theModelKnowsTheNameTheFilesAndTheVariables(t *testing.T, c conversation) {
	if c.user == nil {
		// A name comes from a platform, and the console has none of its own.
		c.sql("UPDATE people SET name = 'User 1'")
	}
	c.tell("What is my name?")
	want(t, "the prompt", c.lastRequest().System, "The user's name is", "packing.md")
	for _, city := range []string{"Lisbon", "Porto"} {
		c.ask("/workspace var city "+city, city, "Confirm")
		c.tap("Confirm")
		c.tell("Which city am I in?")
		want(t, "the prompt", c.lastRequest().System, `{"city":"`+city+`"}`)
	}
	c.afresh().tell("And now?")
	want(t, "a new dialog's prompt", c.lastRequest().System, `{"city":"Porto"}`)
}
