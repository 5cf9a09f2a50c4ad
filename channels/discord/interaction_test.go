package discord

import (
	"strings"
	"testing"
	"time"

	"bridge/channels"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
	"bridge/e2e/fake/inbox"
)

var (
	confirm = channels.Button{Label: "Confirm", Command: "/confirm 7 1", Style: channels.Positive}
	edit    = channels.Button{Label: "Edit", Command: "/edit 7 1", Asks: "What should change?"}
	menu    = []channels.Command{{Name: "new", Summary: "Begin"}, {Name: "do", Args: "ACTION JSON", Summary: "Do it"}}
)

func containing(text string) func(fake.Message) bool {
	return func(m fake.Message) bool { return strings.Contains(m.Text, text) }
}

func TestPressHasTheSameSenderAndAddressAsText(t *testing.T) {
	for _, name := range []string{"direct", "channel", "thread"} {
		t.Run(name, func(t *testing.T) {
			w := connected(t)
			w.Mention(t, 1, map[string]string{"channel": far.General, "thread": w.NewThread(far.General, "")}[name], "hello")
			said := w.waitText("hello")
			card := w.send(said.Address, part("Send it?", confirm))
			w.whileDown(func() {})
			w.Press(t, 1, card, "Confirm")
			press := w.waitText(confirm.Command)
			equal(t, press.From.ID, said.From.ID)
			equal(t, press.Address, said.Address)
			equal(t, press.Group, said.Group)
			equal(t, press.Pressed, true)
			w.must(w.bot.Acknowledge(t.Context(), press.Ack, ""))
			equal(t, len(w.Notes(1)), 0)
		})
	}
}

func TestRefusalOfAPressIsPrivateAndPlain(t *testing.T) {
	w := connected(t)
	card := w.send(channels.Address{Chat: far.General}, part("Send it?", confirm))
	w.Press(t, 2, card, "Confirm")
	const note = "Only *Ann_B* may decide.\n@everyone https://example.com/a"
	w.must(w.bot.Acknowledge(t.Context(), w.waitText(confirm.Command).Ack, note))
	equal(t, w.Notes(2)[0].Text, note)
	equal(t, len(w.Notes(1)), 0)
	equal(t, len(w.MessagesIn(far.General)), 1)
	equal(t, append(w.Seen().Pings, w.Seen().Embeds...), nil)
}

func TestButtonThatAsksOpensAModal(t *testing.T) {
	w := connected(t)
	long := channels.Button{Label: strings.Repeat("Правка ", 20), Command: "/" + strings.Repeat("x", 63), Asks: strings.Repeat("Что 🙂", 40)}
	card := w.send(w.direct(), part("Send it?", edit, long))
	w.whileDown(func() {})
	w.Correct(t, 1, card, "Edit", "make it\nshorter")
	w.Correct(t, 1, card, card.Buttons[1].Label, "да")
	w.expectTexts("/edit 7 1 make it\nshorter", long.Command+" да")
	submitted := w.in.State().Messages[0]
	equal(t, submitted.Pressed, true)
	w.must(w.bot.Acknowledge(t.Context(), submitted.Ack, "Noted."))
	equal(t, w.Notes(1)[0].Text, "Noted.")
}

func TestSlashCommandLeavesNoThinkingState(t *testing.T) {
	w := connected(t)
	w.must(w.bot.SetCommands(t.Context(), menu))
	equal(t, w.Seen().Commands, []far.Command{
		{Type: 1, Name: "new", Description: "Begin"},
		{Type: 1, Name: "do", Description: "Do it", Options: []far.Command{{Type: 3, Name: "args", Description: "ACTION JSON"}}},
	})
	w.Slash(t, 1, "", "/new")
	w.Slash(t, 1, far.General, `/do recall {"query":"milk"}`)
	w.expectTexts("/new", `/do recall {"query":"milk"}`)
	commands := w.in.State().Messages
	equal(t, commands[0].Pressed, false)
	equal(t, w.Seen().Thinking, 2)

	w.Throttle(time.Hour) // The global limit does not cover interactions.
	throttledFor(t, w.bot.Typing(t.Context(), w.direct()))
	w.must(w.bot.Acknowledge(t.Context(), commands[0].Ack, ""))
	w.must(w.bot.Acknowledge(t.Context(), commands[1].Ack, "Not here."))
	equal(t, w.Seen().Thinking, 0)
	equal(t, len(w.Notes(1)), 1)
	equal(t, w.Notes(1)[0].Text, "Not here.")
}

func TestMenuIsInTheLanguageOfEachClient(t *testing.T) {
	w := newWorld(t)
	w.must(w.bot.SetCommands(t.Context(), []channels.Command{{Name: "confirm", Summary: "Confirm"}}))
	localized := w.Seen().Commands[0].Localized
	equal(t, []string{localized["ru"], localized["zh-CN"]}, []string{"Подтвердить", "确认"})
}

func TestInteractionsAreAnsweredInTimeAndKeepTheirOrderWhileTheDatabaseHangs(t *testing.T) {
	w := connected(t)
	w.must(w.bot.SetCommands(t.Context(), menu))
	card := w.send(w.direct(), part("Send it?", confirm, edit))
	w.in.Set(inbox.Hangs)
	w.Press(t, 1, card, "Confirm")
	w.Correct(t, 1, card, "Edit", "no")
	w.Slash(t, 1, "", "/new")
	w.Say(t, 1, "hello")
	w.in.Set(inbox.Works)
	w.expectTexts(confirm.Command, "/edit 7 1 no", "/new", "hello")
}

func TestPressDoesNotWaitForTheCatchUp(t *testing.T) {
	w := newWorld(t)
	w.FailHistory(w.Direct(1))
	w.start()
	w.Press(t, 1, w.send(w.direct(), part("Send it?", confirm)), "Confirm")
	w.expectTexts(confirm.Command)
}

func TestInteractionThatCannotBeStoredIsOwnedUpTo(t *testing.T) {
	for name, fault := range map[string]inbox.Fault{"fails": inbox.Fails, "hangs": inbox.Hangs} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.bot.timing.storing = 300 * time.Millisecond
			w.start()
			w.must(w.bot.SetCommands(t.Context(), menu))
			w.in.Set(fault)
			w.Press(t, 1, w.send(w.direct(), part("Send it?", confirm)), "Confirm")
			w.Slash(t, 2, "", "/new")
			w.WaitNote(t, 1, containing("try again"))
			w.WaitNote(t, 2, containing("try again"))
			equal(t, w.Seen().Thinking, 0)
		})
	}
}

func TestShutdownOwnsUpToAnInteractionNotYetStored(t *testing.T) {
	w := connected(t)
	w.in.Set(inbox.Hangs)
	w.Press(t, 1, w.send(w.direct(), part("Send it?", confirm)), "Confirm")
	w.stop()
	equal(t, len(w.Notes(1)), 1)
}

func TestInteractionTokenStaysOutOfErrors(t *testing.T) {
	w := newWorld(t)
	w.SetOffline(true)
	err := w.bot.rest.callWithoutBody(t.Context(), "DELETE", "webhooks/1/s3cret/messages/@original")
	passing(t, err)
	equal(t, strings.Contains(err.Error(), "s3cret"), false)
}
