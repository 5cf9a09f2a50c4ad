package e2e

import (
	"regexp"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

var codeCommand = regexp.MustCompile(`/(link|start) [A-Z2-7]{10,}`)

func TestOnePersonAcrossThreeChannels(t *testing.T) {
	b := newBridge(t)
	tg, dc, box := telegram.New(t), discord.New(t), mail.New(t)
	b.connect(tg, 1)
	b.connect(dc)
	b.connect(box, 1)
	b.start()
	phone, desk, letters := newUser(t, tg, 1), newUser(t, dc, 1), newUser(t, box, 1)

	// On Discord they are a stranger, and by mail a separate member, until they link.
	letters.ask("written as a member", "You said")
	link := codeCommand.FindString(phone.ask("/link", "/link ").Text)
	desk.ask(strings.ToLower(link), "Hello")
	letters.ask(link, "wrong, used or expired")
	letters.ask(codeCommand.FindString(desk.ask("/link", "/link ").Text), "Linked")

	phone.ask("the blue proposal", "You said")
	b.write("a.txt", "old")
	phone.propose(writing("a.txt", "x"))
	letters.say("/pending")
	mailed := letters.seesButton("Confirm", "a.txt")
	desk.say("/pending")
	desk.seesButton("Confirm", "a.txt")
	box.Reply(t, 1, mailed, "yes")
	for _, u := range []*user{phone, desk, letters} {
		u.seesButton("Undo", "✅")
	}
	phone.sees("Results:")
	b.wantFile("a.txt", "x")

	dialogs := desk.ask("/dialogs", "the blue proposal")
	desk.press(dialogs, dialogs.Buttons[0].Label)
	desk.sees("Continuing", "the blue proposal")
	desk.sync()
	want(t, "the continued dialog", string(b.lastRequest().Body), "the blue proposal")
	wantNot(t, "the phone", phone.transcript(), "sync1x")

	// What they wrote as a member is in the workspace that they had then.
	merged := desk.ask("/workspace", "main #")
	desk.press(merged, merged.Buttons[0].Label)
	desk.sees("now in")
	desk.ask("/dialogs", "written as a member")
}

func TestGuessingCodesIsLimited(t *testing.T) {
	_, tg, owner := onTelegram(t)
	link := codeCommand.FindString(owner.ask("/link", "/link ").Text)
	for range 5 {
		tg.Say(t, 3, "/link AAAAAAAAAA")
	}
	tg.Say(t, 3, link)
	tg.Say(t, 4, link)
	newUser(t, tg, 4).sees("Hello")
	if got := tg.Messages(3); len(got) > 0 {
		t.Fatalf("the guesser was answered: %v", got)
	}
}

func TestMembersAreInvitedKeptApartAndRemoved(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.write("private.txt", "x")
	b.write("plan.txt", "old")
	owner.propose(writing("plan.txt", "x"))
	guest := newUser(t, tg, 3)
	guest.ask(codeCommand.FindString(owner.ask("/invite", "/start ").Text), "Hello")
	guest.ask("call list_files {}", "The folder is empty")
	guest.ask("/pending", "No cards")
	guest.ask("/dialogs #1", "Which dialog")
	guest.ask("/people", "Only the owner")
	wantNot(t, "the guest's chat", guest.transcript(), "plan.txt", "private.txt")

	list := owner.ask("/people", "owner", tg.UserID(3))
	owner.press(list, list.Buttons[len(list.Buttons)-1].Label)
	owner.press(owner.seesButton("Confirm", "Remove member", "shuts a person out"), "Confirm")
	receipt := owner.seesButton("Undo")
	guest.say("while out")
	owner.sync()
	owner.press(receipt, "Undo")
	owner.sees("Undone:")
	guest.sync()
	wantNot(t, "the guest's chat", guest.transcript(), "while out")
}

func TestTakingAnEntryOffTheListRevokesItAndItsLinks(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member, alias := newUser(t, tg, 2), newUser(t, tg, 3)
	alias.ask(codeCommand.FindString(member.ask("/link", "/link ").Text), "Hello")
	b.stop()
	// The owner was decided once, so the new first entry is only a member.
	b.set(tg.Env(4, 1)...)
	b.start()
	member.say("still here")
	alias.say("still here")
	newUser(t, tg, 4).ask("/invite", "Only the owner")
	owner.ask("/people", "owner")
	wantNot(t, "the revoked chats", member.transcript()+alias.transcript(), "still here")
}

func TestFatalDiscordCloseLeavesTheOtherChannelsRunning(t *testing.T) {
	b := newBridge(t)
	tg, dc := telegram.New(t), discord.New(t)
	b.connect(tg, 1)
	b.connect(dc, 1)
	b.start()
	dc.CloseWith(4014)
	b.log.wait(t, 0, "state=stopped")
	owner := newUser(t, tg, 1)
	owner.sync()
	owner.ask("/status", "discord: stopped", "Message Content", "telegram: connected")
}

func TestDiscordThreadsSlashCommandsAndPrivateRefusals(t *testing.T) {
	b := newBridge(t)
	dc := discord.New(t)
	b.connect(dc, 1, 2)
	b.start()
	thread := dc.NewThread(discord.General, "")
	dc.SayIn(t, 3, thread, "the launch is on Friday")
	dc.Mention(t, 1, thread, "note this @everyone\n"+writing(".a.txt", "@everyone"))
	card := dc.WaitIn(t, thread, func(m fake.Message) bool { return len(m.Buttons) > 2 })
	want(t, "the request", b.lastRequest().Last().Text, `from "User 1"`, `<outside source="earlier, by User 3">`, "the launch is on Friday")

	dc.Press(t, 2, card, "Confirm")
	dc.WaitNote(t, 2, says("Only the person who asked"))
	dc.Press(t, 3, card, "Confirm")
	dc.WaitNote(t, 3, says("not been let in"))
	dc.WaitSeen(t, func(seen discord.Seen) bool { return len(seen.Commands) > 0 })
	dc.Slash(t, 1, thread, "/status")
	dc.WaitIn(t, thread, says("1 card is waiting"))

	// After a change, only an answer too long to repeat its receipt is shown as it grows.
	hold := make(chan struct{})
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "The first half" + strings.Repeat(", and more", 80) + ", the second half", Hold: hold}
	})
	dc.LoseResponses(1)
	dc.Press(t, 1, card, "Confirm")
	dc.WaitIn(t, thread, says("✅"))
	dc.WaitIn(t, thread, says("The first"))
	close(hold)
	dc.WaitIn(t, thread, says("second half"))
	if seen := dc.WaitSeen(t, func(seen discord.Seen) bool { return seen.Thinking == 0 }); len(seen.Pings) > 0 {
		t.Fatalf("pinged: %v", seen.Pings)
	}
}

func TestMailGetsOneReplyATurnAndOnlyTypedAuthenticWordsDecide(t *testing.T) {
	b := newBridge(t)
	box := mail.New(t)
	b.connect(box, 1)
	b.start()
	owner := newUser(t, box, 1)
	b.write("a.txt", "old")
	b.speech.Hear(writing("a.txt", "one"))
	owner.Speak(t, 1, note)
	first := owner.seesButton("Confirm", "🎤", "After: one")

	forged := box.ReplyTo(t, first, "yes")
	forged.Forged = true
	box.Write(t, 1, forged)
	box.Reply(t, 1, first, "yes, but not that\n"+writing("a.txt", "two"))
	second := owner.seesButton("Confirm", "Revision 2", "After: two")
	box.Reply(t, 1, first, "yes")
	owner.sees("replaced")
	b.wantFile("a.txt", "old")

	box.Reply(t, 1, second, "Yes.")
	receipt := owner.seesButton("Undo", "✅", "Results:")
	b.wantFile("a.txt", "two")
	box.Reply(t, 1, receipt, "undo")
	owner.sees("Undone:")
	b.wantFile("a.txt", "old")
	if n := len(owner.Messages(1)); n != 5 {
		t.Fatalf("%d mails, want 5:\n%s", n, owner.transcript())
	}

	box.NewThread(t, 1, "Another matter", "a fresh start")
	owner.sees("a fresh start")
	wantNot(t, "the new thread", string(b.lastRequest().Body), "yes, but not that")
	owner.ask("/status", box.Address(1), "DMARC")
}
