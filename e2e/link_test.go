package e2e

import (
	"testing"

	"bridge/e2e/fake/telegram"
)

func TestAnAccountLinkedByItsFirstMessageSharesItsPersonsWorkspace(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.write("notes.md", "the owner's notes")
	second := newUser(t, tg, 2)
	second.ask(codeCommand.FindString(owner.ask("/link", "/link ").Text), "Linked")
	second.ask(`call read_file {"path":"notes.md"}`, "the owner's notes")
}

func TestALinkBringsNoVisitorIntoThePersonsWorkspace(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, 1, 2, 3)
	b.start()
	owner, second, visitor := newUser(t, tg, 1), newUser(t, tg, 2), newUser(t, tg, 3)
	b.write("private.md", "the owner's notes")
	visitor.sync()
	second.confirm("/workspace share 3")
	visitor.press(visitor.ask("/workspace", "main (from User 2)"), "main (from User 2)")
	visitor.sees("now in")
	b.sql("DELETE FROM cards WHERE person_id = 2; DELETE FROM turns WHERE person_id = 2") // as erasing their dialog does
	second.ask(codeCommand.FindString(owner.ask("/link", "/link ").Text), "Linked")
	wantNot(t, "the visitor's folder", visitor.ask("call list_files {}", "Results:").Text, "private.md")
}
