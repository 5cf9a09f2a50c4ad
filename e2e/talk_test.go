package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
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
func (b *bridge) shownCard(u *user, text string, texts ...string) fake.Message {
	b.t.Helper()
	card := u.propose(text, texts...)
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

func TestTalkAPlainYesOrNoDecidesTheCardJustShown(t *testing.T) {
	inChats(t, func(t *testing.T, b *bridge, owner *user) {
		b.shownCard(owner, b.overwriting("a.txt"))
		owner.say("да, давай")
		b.awaitFile("a.txt", "new")

		b.shownCard(owner, b.overwriting("b.txt"), "b.txt")
		owner.ask("No, thanks.", "rejected")
		b.wantFile("b.txt", "old")

		b.speech.Hear("Yes.", "Undo that.")
		b.shownCard(owner, b.overwriting("c.txt"), "c.txt")
		owner.Speak(t, 1, note)
		b.awaitFile("c.txt", "new")
		owner.Speak(t, 1, note)
		b.awaitFile("c.txt", "old")
		owner.say("undo")
		b.awaitFile("a.txt", "old")
		b.wantNeverAsked("да, давай", "No, thanks.", "Yes.", "Undo that.", "undo")
	})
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

func TestTalkTheModelUndoesTheLatestChange(t *testing.T) {
	inChats(t, func(_ *testing.T, b *bridge, owner *user) {
		const undo = "call undo_change {}"
		owner.ask(undo, "nothing to undo")
		for _, name := range []string{"a.txt", "b.txt"} {
			owner.press(owner.propose(b.overwriting(name), name), "Confirm")
			b.awaitFile(name, "new")
		}
		b.write("b.txt", "by hand")
		owner.ask(undo, "Results:", "its receipt says why")
		b.write("b.txt", "new")
		owner.ask(undo, "You said", "has undone it")
		b.wantFile("b.txt", "old")

		b.sql("UPDATE messages SET outside = true WHERE role = 'result'")
		card := owner.propose(undo, "a.txt")
		b.wantFile("a.txt", "new")
		owner.press(card, "Confirm")
		b.awaitFile("a.txt", "old")
	})
}

const offering = `call offer_choices {"question":"Which dinner?","choices":["Soup","yes","/undo"]}`

func TestTalkAChoiceIsAnAnswerAndNothingElse(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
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
			if got := b.lastRequest().Last().Text; len(b.model.Requests()) != before+2 || !strings.HasSuffix(got, "]\n"+label) {
				t.Fatalf("after %d model calls, the last message is %q", len(b.model.Requests())-before, got)
			}
		}
		owner.press(question, "Soup")
		owner.sees("no longer open")
		b.wantFile("a.txt", "new")
		b.wantFile("b.txt", "old")
	})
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

func TestTalkAQuestionOfBridgesSwallowsNoOtherMessage(t *testing.T) {
	inChats(t, func(t *testing.T, b *bridge, owner *user) {
		for i, answer := range []func(question fake.Message){
			func(fake.Message) { owner.say("I'm in Berlin.") },
			func(fake.Message) { owner.say("/timezone UTC") },
			func(question fake.Message) { owner.press(question, "London") },
			func(fake.Message) { owner.say(`call set_timezone {"zone":"Asia/Tokyo"}`) },
		} {
			b.sql("UPDATE people SET timezone = ''")
			owner.ask(fmt.Sprint("/remind tomorrow at 9 call the dentist ", i), "Which time zone")
			question := owner.ask(fmt.Sprint("/remind tomorrow at 10 call the vet ", i), "Which time zone")
			owner.ask("What is 15% of 80?", "You said", "15%")
			answer(question)
			eventually(t, "both reminders", func() bool { return int(b.numberOf("SELECT count(*) FROM reminders")) == 2*(i+1) })
			b.settle()
		}

		// A question that takes any text is over once it has been passed over.
		owner.ask("/tasks add", "What is the task?")
		owner.ask("what time is it", "You said", "what time")
		owner.ask("Thanks", "You said", "Thanks")
		owner.ask("/remind move 1", "To when?")
		owner.ask("Write a poem", "You said", "poem")
		owner.ask("/tasks add", "What is the task?")
		owner.say("Buy stamps")
		owner.seesButton("Undo", "Buy stamps")
	}, "BRIDGE_TIMEZONE=")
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

func TestTalkTheDefaultAssistantKnowsTheNameAndTheVariables(t *testing.T) {
	inChats(t, func(t *testing.T, b *bridge, owner *user) {
		owner.ask("What is my name?", "You said")
		want(t, "the prompt", b.lastRequest().System, "The user's name is")
		for _, city := range []string{"Lisbon", "Porto"} {
			owner.press(owner.propose("/workspace var city "+city, city), "Confirm")
			owner.seesButton("Undo", city)
			owner.sync()
			want(t, "the prompt", b.lastRequest().System, `{"city":"`+city+`"}`)
		}
	})
}

func TestTalkInTheConsole(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_TIMEZONE=")
	b.start()
	owner := signIn(t, b.consoleLink())
	owner.say(b.overwriting("a.txt"))
	owner.say("Yes.")
	b.awaitFile("a.txt", "new")
	owner.say("undo that")
	b.awaitFile("a.txt", "old")
	owner.say(b.overwriting("b.txt"))
	want(t, "the chat", owner.say("不用了"), "rejected")
	b.wantNeverAsked("Yes.", "undo that", "不用了")

	buttons := regexp.MustCompile(`value="(/choose [^"]+)"`).FindAllStringSubmatch(owner.say(offering), -1)
	if len(buttons) != 3 {
		t.Fatalf("the buttons are %v", buttons)
	}
	owner.post(http.StatusOK, "/press", "command", buttons[0][1])
	b.model.Wait(t, asked("]\nSoup"))

	want(t, "the chat", owner.say("/remind tomorrow at 9 call the dentist"), "Which time zone")
	owner.say("What is 15% of 80?")
	b.model.Wait(t, asked("15% of 80"))
	owner.say("Berlin")
	eventually(t, "the reminder", func() bool { return b.numberOf("SELECT count(*) FROM reminders") == 1 })
}
