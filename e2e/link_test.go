package e2e

import "testing"

func TestAnAccountLinkedByItsFirstMessageSharesItsPersonsWorkspace(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.write("notes.md", "the owner's notes")
	second := newUser(t, tg, 2)
	second.ask(codeCommand.FindString(owner.ask("/link", "/link ").Text), "Linked")
	second.ask(`call read_file {"path":"notes.md"}`, "the owner's notes")
}
