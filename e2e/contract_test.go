package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// everywhere runs a test on each platform. User 1 is the owner, 2 a member, and 3 a stranger.
func everywhere(t *testing.T, test func(t *testing.T, b *bridge, owner *user), env ...string) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) fake.Platform{
		"telegram": func(t testing.TB) fake.Platform { return telegram.New(t) },
		"discord":  func(t testing.TB) fake.Platform { return discord.New(t) },
		"email":    func(t testing.TB) fake.Platform { return mail.New(t) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBridge(t)
			p := open(t)
			b.connect(p, 1, 2)
			b.set("BRIDGE_SPEECH_BASE_URL=" + b.speech.URL)
			b.set(env...)
			b.start()
			test(t, b, newUser(t, p, 1))
		})
	}
}

func TestVoiceNoteBecomesACardThatIsConfirmedAndUndone(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		b.write("list.txt", "bread\n")
		b.speech.Hear("make that milk on my list")
		b.model.Script(func(r model.Request) model.Response {
			if asked("make that milk on my list")(r) {
				return model.Response{Calls: []model.Call{{Name: "edit_file", Input: `{"path":"list.txt","old":"bread\n","new":"milk\n"}`}}}
			}
			return obey(r)
		})
		owner.Speak(t, 1, note)
		card := owner.seesButton("Confirm", "Edit file", "list.txt", "replaces or removes text", "can be undone", "Before: bread", "After: milk")
		if got := labels(card); !slices.Equal(got, []string{"Confirm", "Edit", "Reject", "Always in this workspace"}) {
			t.Fatalf("the buttons are %v", got)
		}
		owner.wantOnce("make that milk on my list")
		b.wantFile("list.txt", "bread\n")

		owner.press(card, "Confirm")
		receipt := owner.seesButton("Undo", "✅", "list.txt")
		b.wantFile("list.txt", "milk\n")
		owner.Wait(t, 1, says("Results:", "Saved"))
		owner.wantOnce("✅")

		owner.press(receipt, "Undo")
		owner.sees("Undone:")
		b.wantFile("list.txt", "bread\n")
		owner.sync()
		want(t, "the next request", b.lastRequest().Last().Text, "undone")
	})
}

func TestCardConfirmedAfterAKillRunsOnceHoweverOftenItIsPressed(t *testing.T) {
	everywhere(t, func(_ *testing.T, b *bridge, owner *user) {
		b.write("count.txt", "x")
		card := owner.propose(`call edit_file {"path":"count.txt","old":"x","new":"xx","all":true}`)
		b.kill()
		b.start()
		b.wantFile("count.txt", "x")
		owner.press(card, "Confirm")
		owner.press(card, "Confirm")
		owner.sees("Results:")
		owner.sync()
		b.wantFile("count.txt", "xx")
	})
}

func TestOnlyTheAskerOrTheOwnerDecides(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		member := newUser(t, owner.Platform, 2)
		card := owner.propose(b.overwriting("a.txt"))
		owner.Press(t, 3, card, "Confirm")
		member.press(card, "Confirm")
		member.sync()
		owner.say("/pending")
		owner.press(owner.seesButton("Confirm", "a.txt"), "Reject")
		owner.sees("rejected")
		owner.press(card, "Confirm")
		owner.sync()
		b.wantFile("a.txt", "old")
	})
}

func TestEditRetiresTheOldButtons(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		first := owner.propose(b.overwriting("a.txt"))
		owner.Correct(t, 1, first, "Edit", writing("a.txt", "five"))
		second := owner.seesButton("Confirm", "Revision 2", "After: five")
		want(t, "the correction", b.lastRequest().Last().Text, "corrects a proposal", "write_file")

		owner.press(first, "Confirm")
		owner.ask("/status", "1 card is waiting")
		b.wantFile("a.txt", "old")
		owner.press(second, "Confirm")
		owner.sees("✅")
		b.wantFile("a.txt", "five")
	})
}

func TestStrangersCauseNothingAndRepeatsAreAnsweredOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		owner.Say(t, 3, "let me in")
		owner.Speak(t, 3, note)
		owner.ask("add milk", "add milk")
		owner.Redeliver(t, 1)
		owner.sync()
		owner.wantOnce("add milk")
		owner.ask("/status", "Not let in lately", "not on the allow list")
		if requests, heard, sent := len(b.model.Requests()), b.speech.Transcriptions(), len(owner.Messages(3)); requests != 2 || heard+sent != 0 {
			t.Fatalf("%d model requests, want 2; %d transcriptions and %d replies for the stranger", requests, heard, sent)
		}
		wantNot(t, "the log", b.log.String(), "add milk", "let me in", model.Key)
	})
}

func TestAMessageOfAnErasedDialogIsStillARepeat(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		owner.Correct(t, 1, owner.propose(b.overwriting("a.txt")), "Edit", "add milk")
		owner.sees("You said", "add milk")
		b.ends(0, []string{"do", "forget_dialog", `{"dialog":` + fmt.Sprint(b.numberOf("SELECT min(dialog_id) FROM turns")) + `}`, "--yes"})
		b.awaitErasure()
		if blank := b.numberOf("SELECT count(*) FROM inbox WHERE digest = '' AND channel <> ''"); blank != 2 {
			t.Errorf("%d of the 2 messages have kept their key and lost the hash of their text", blank)
		}
		owner.Redeliver(t, 1)
		owner.sync()
		owner.wantOnce("add milk")
	})
}

func TestLongAnswerArrivesWholeThroughFailingSends(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		var answer strings.Builder
		var pieces []string
		for i := range 150 {
			pieces = append(pieces, fmt.Sprintf("a<b && 你好😀 w%03d", i))
			if i == 50 || i == 120 {
				answer.WriteString("\n```\n")
			}
			answer.WriteString(pieces[i] + " and some more words\n")
		}
		b.model.Script(func(model.Request) model.Response {
			return model.Response{Text: answer.String() + "\n**Ann <ann@example.com>** @everyone"}
		})
		owner.FailSends(3)
		owner.ask("tell me everything", "Ann <ann@example.com>")
		rest := owner.transcript()
		for _, piece := range pieces {
			owner.wantOnce(piece)
			want(t, "the answer, in order", rest, piece)
			_, rest, _ = strings.Cut(rest, piece)
		}
	})
}

func TestKillWithMessagesInFlightLosesNone(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		member := newUser(t, owner.Platform, 2)
		b.model.Script(hang)
		owner.say("first one")
		member.say("the member's")
		b.model.Wait(t, asked("first one"))
		b.model.Wait(t, asked("the member's"))
		owner.say("second one")
		b.kill()
		owner.say("while down")
		b.model.Script(obey)
		b.start()
		owner.sees("while down")
		member.sees("the member's")
		owner.sync()
		for _, text := range []string{"first one", "second one", "while down"} {
			owner.wantOnce(text)
		}
	})
}

func TestFilesAreSavedAndSpeechIsAnsweredWithSpeech(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		owner.Attach(t, 1, "report.txt", []byte("the heron"), "keep this")
		owner.sees("inbox/report.txt", "keep this")
		b.wantFile("inbox/report.txt", "the heron")

		owner.Speak(t, 1, note)
		owner.sees("I heard nothing")
		if n := len(b.model.Requests()); n != 1 {
			t.Fatalf("silence started a turn: %d requests", n)
		}

		owner.ask("/voice auto", "also spoken")
		owner.ask("in writing", "in writing")
		b.speech.Hear("out loud")
		owner.Speak(t, 1, note)
		owner.await(func(m fake.Message) bool { return len(m.Files) == 1 && m.Files[0].Voice })
		if spoken := b.speech.Spoken(); len(spoken) != 1 || !strings.Contains(spoken[0], "out loud") {
			t.Fatalf("read aloud: %q", spoken)
		}
	})
}

func TestFailureOffersRetryWhichKeepsCompletedSteps(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		b.write("count.txt", "x")
		card := owner.propose(`call edit_file {"path":"count.txt","old":"x","new":"xx","all":true}`)
		b.model.Script(func(model.Request) model.Response {
			return model.Response{Status: 401, ErrorBody: `{"error":{"message":"bad key ` + model.Key + `"}}`}
		})
		owner.press(card, "Confirm")
		failure := owner.seesButton("Retry", "refused the API key")
		b.model.Script(obey)
		owner.press(failure, "Retry")
		owner.sees("Results:", "Saved")
		b.wantFile("count.txt", "xx")
		wantNot(t, "the chat and the log", owner.transcript()+b.log.String(), model.Key)
	})
}
