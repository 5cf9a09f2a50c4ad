package e2e

import (
	"testing"

	"bridge/e2e/fake/telegram"
)

func TestStartOffersTheOwnerOneCardWithNoModel(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_LLM_")
	b.connect(tg, 1, 2)
	b.start()
	owner, member := newUser(t, tg, 1), newUser(t, tg, 2)
	member.ask("/start", "Hello")
	member.ask("/pending", "No cards")

	receipt := owner.confirm("/start", "welcome.md", "# Welcome", "for practice")
	owner.sees("Hello", "No model", "Try it")
	want(t, "the note", b.run("", "do", "read_file", `{"path":"welcome.md"}`).stdout, "# Welcome")
	owner.press(receipt, "Undo")
	owner.sees("Undone:")
	b.wantFile("welcome.md", absent)

	owner.ask("/start", "Hello")
	owner.ask("/pending", "No cards")
	owner.wantOnce("Try it")
}

func TestTheWelcomeNoteReplacesNoFile(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("welcome.md", "mine")
	wantNot(t, "the greeting", owner.ask("/start", "Hello").Text, "Try it")

	b.run("", "do", "delete_file", `{"path":"welcome.md"}`, "--yes")
	card := owner.propose("/start", "welcome.md")
	b.write("welcome.md", "mine again")
	owner.press(card, "Confirm")
	owner.sees("left as it is")
	b.wantFile("welcome.md", "mine again")
}
