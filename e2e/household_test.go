package e2e

import (
	"testing"

	"bridge/e2e/fake/telegram"
)

func TestAReminderForAnotherMemberNeedsACardAndBothCanCancelIt(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member := newUser(t, tg, 2)
	const bins = `call add_reminder {"text":"bins","when":"every day at 19:00","for":"User 2"}`
	group := tg.NewGroup()
	group.Post(t, 2, telegram.Post{Text: "hello", Mention: true})
	group.Wait(t, says("You said"))
	owner.ask(bins, "User 2 has to write to me in private first; I can remind only you")
	member.ask("/timezone Tokyo", "Asia/Tokyo")
	owner.ask(`call add_reminder {"text":"bins","in":"1h","for":"Zed"}`, `no one person or group fits "Zed"; I can remind "User 2"`)

	owner.ask("/new", "new dialog")
	want(t, "the receipt", owner.confirm(bins, "This reaches other people", "for User 2", "at 19:00").Text, "Reminder set for User 2: bins")
	owner.sees("Results:")
	owner.ask("/reminders", "bins", "at 19:00", "for User 2")
	member.ask("/reminders", "bins", "at 04:00", "from User 1")
	member.ask("call list_reminders {}", "Results:", "bins")
	want(t, "the receiver's list", b.lastRequest().Last().Text, "<outside")
	member.ask("/remind move 1 in 2 hours", "only the person who set it")
	owner.press(owner.propose("/remind move 1 every 5 minutes", "This reaches other people"), "Reject")
	group.Post(t, 2, telegram.Post{Text: "/reminders", Mention: true})
	group.Wait(t, says("You have no reminders"))

	owner.ask("/remind cancel 1", "Cancelled: bins")
	owner.ask("/undo", "Undone:")
	b.whileDown(`UPDATE reminders SET due_at = now()`)
	delivery := member.seesButton("Stop these", "⏰ bins · from User 1")
	owner.ask("/reminders", "bins", "at 19:00")
	member.press(delivery, "Stop these")
	member.sees("Cancelled: bins")
	owner.ask("/reminders", "You have no reminders")
	wantNot(t, "the setter's chat", owner.transcript(), "⏰")
}

func TestAReminderForAGroupShowsThereAndNothingPrivateDoes(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member, group := newUser(t, tg, 2), tg.NewGroup()
	member.sync()
	owner.sync()
	group.Post(t, 1, telegram.Post{Text: `call add_reminder {"text":"x","in":"1h","for":"Zed"}`, Mention: true})
	wantNot(t, "the choices in a group", group.Wait(t, says("I can remind")).Text, "User 2")
	member.ask(`call add_reminder {"text":"x","in":"1h","for":"the group"}`, `I can remind "User 1"`)

	owner.ask("/remind in 1 hour pills", "Reminder set")
	owner.confirm(`/do add_reminder {"text":"dinner","in":"1h","for":"the group"}`, "for group (User 1)")
	owner.confirm(`/do remind_others {"text":"picnic","in":"48h","for":"group"}`, "picnic")
	member.ask("/remind cancel 3", "no such reminder")
	group.Post(t, 2, telegram.Post{Text: "/reminders", Mention: true})
	wantNot(t, "the group's list", group.Wait(t, says("dinner", "picnic", "from User 1")).Text, "pills")
	group.Post(t, 2, telegram.Post{Text: "/remind cancel 3", Mention: true})
	group.Wait(t, says("Cancelled: picnic"))
	wantNot(t, "the setter's list", owner.ask("/reminders", "pills", "dinner", "for group").Text, "picnic")

	b.whileDown(`UPDATE reminders SET due_at = now() WHERE text = 'dinner'`)
	member.press(group.Wait(t, says("⏰ dinner · from User 1")), "Done")
	group.Wait(t, says("✅ dinner"))
}
