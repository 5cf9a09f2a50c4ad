package e2e

import (
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake/telegram"
)

func TestAMessageThatAQuestionTookByMistakeReachesTheModel(t *testing.T) {
	b, _, owner := onTelegram(t, atMidday())

	// A plain order or question is no answer.
	owner.ask("/tasks add", "What is the task?")
	owner.ask("Remind me at 6 to call mum", "You said", "call mum")
	owner.ask("/memory add", "What shall I remember?")
	owner.ask("What is 15% of 80?", "You said", "15%")

	// What may be either is taken, and one tap mends that.
	owner.ask("/tasks add", "What is the task?")
	owner.say("Write a poem\nabout herons")
	receipt := owner.seesButton("Not my answer", "Write a poem")
	owner.press(receipt, "Not my answer")
	owner.sees("You said", "about herons")
	want(t, "the message", b.lastRequest().Last().Text, "Write a poem\nabout herons")
	b.settle()
	owner.ask("/tasks", "No tasks found.")

	// A card that waits is rejected.
	owner.ask("/assistant new poet", "What are its instructions?")
	owner.say("Tell me a joke")
	owner.press(owner.seesButton("Not my answer", "poet"), "Not my answer")
	owner.sees("You said", "Tell me a joke")
	b.settle()
	owner.ask("/pending", "No cards are waiting.")

	// The words that are kept for that tap are forgotten with their fact.
	owner.ask("/memory add", "What shall I remember?")
	owner.ask("Allergic to walnuts", "✅", "walnuts")
	owner.ask("/memory forget 1", "Forgot the fact")
	b.settle()
	if n := b.numberOf("SELECT count(*) FROM calls WHERE preview ->> 'answer' LIKE '%walnuts%'"); n != 0 {
		t.Errorf("%v calls still hold the forgotten answer", n)
	}

	// A whole command answers no question.
	owner.say("/tasks add Buy stamps")
	receipt = owner.seesButton("Undo", "Buy stamps")
	if got := labels(receipt); !slices.Equal(got, []string{"Undo"}) {
		t.Errorf("a command's receipt has the buttons %q", got)
	}

	// The day's changes are worded as their receipts were.
	owner.ask("/changes", strings.TrimPrefix(receipt.Text, "✅ "))
}

func TestOnlyWhoAnsweredCanSayThatItWasNotTheirAnswerAndMayTypeThat(t *testing.T) {
	_, tg, owner := onTelegram(t)
	member := newUser(t, tg, 2)
	member.ask("/tasks add", "What is the task?")
	member.say("Write a poem")
	receipt := member.seesButton("Not my answer", "Write a poem")

	// The owner may decide anyone's card, but gets no one's words.
	owner.ask(receipt.Buttons[1].Data, "not made from an answer of yours")
	wantNot(t, "the owner's chat", owner.transcript(), "poem")

	tg.Private(2).Post(t, 2, telegram.Post{Text: "Mistaken.", ReplyTo: &receipt})
	member.sees("You said", "Write a poem")
	member.ask(receipt.Buttons[1].Data, "not made from an answer of yours")

	// Words stay in the dialog that they were said in.
	member.ask("/tasks add", "What is the task?")
	member.say("Write to my doctor")
	receipt = member.seesButton("Not my answer", "doctor")
	member.ask("/new", "dialog")
	member.ask(receipt.Buttons[1].Data, "another dialog")
}
