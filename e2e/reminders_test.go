package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// whileDown stops Bridge, runs statements that let time pass, and starts it again.
func (b *bridge) whileDown(statements string) {
	b.t.Helper()
	b.stop()
	b.sql(statements)
	b.start()
}

func TestReminderAsksForTheZoneOnceAndArrivesOnceWithoutAModel(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_TIMEZONE=")
	// Neither 16:00 nor midnight may come in the chosen city during the test.
	city := "Moscow"
	if hour := time.Now().UTC().Hour(); hour == 12 || hour == 20 {
		city = "London"
	}
	owner.press(owner.ask("/remind every day at 4pm water the fern", "Which time zone"), city)
	owner.seesButton("Undo", "water the fern", "at 16:00, then")
	owner.ask("/remind tea tomorrow at 4", "Reminder set: tea, tomorrow, ", "at 16:00.")
	tg.EditLast(t, 1, "/remind tea tomorrow at 5")
	owner.sees("Moved tea to tomorrow, ", "at 17:00 (was tomorrow, ", "at 16:00).")
	newUser(t, tg, 2).ask("/remind cancel 2", "no such reminder")

	b.whileDown(`UPDATE reminders SET due_at = due_at - interval '3 days'`)
	fern := owner.seesButton("Done", "⏰ water the fern", "Late")
	tea := owner.seesButton("Done", "⏰ tea", "Late")
	owner.press(fern, "Done")
	owner.press(tea, "Snooze 10 min")
	owner.sees("Snoozed until")
	owner.press(tea, "Tomorrow")
	b.whileDown(`UPDATE reminders SET snoozed_until = now() WHERE snoozed_until < now() + interval '11 minutes'`)
	wantNot(t, "a snoozed reminder", owner.seesButton("Done", "⏰ tea").Text, "Late")
	wantNot(t, "the list", owner.ask("/remind", "water the fern", "🔁").Text, "tea")
	if n := strings.Count(owner.transcript(), "⏰"); n != 1 || len(b.model.Requests()) > 0 {
		t.Fatalf("%d reminders are open, after %d model requests:\n%s", n, len(b.model.Requests()), owner.transcript())
	}
}

func TestCorrectionMovesAReminderAndAScheduledPromptNeedsACard(t *testing.T) {
	b, tg, owner := onTelegram(t)
	adding := `call add_reminder {"text":"call Ann","at":"2099-01-02T%s"}`
	owner.ask(fmt.Sprintf(adding, "16:00"), "Results:", "Reminder 1: Fri 2 Jan 2099 16:00 UTC")
	tg.EditLast(t, 1, fmt.Sprintf(adding, "17:00"))
	owner.sees("Results:", "Reminder 1:", "17:00")
	owner.ask(`call move_reminder {"at":"2099-01-02T18:00"}`, "Results:", "Reminder 1:", "18:00")
	owner.ask("/undo", "Undone:")
	if list := owner.ask("/remind", "call Ann", "17:00").Text; strings.Count(list, "call Ann") != 1 {
		t.Fatalf("a second reminder:\n%s", list)
	}
	owner.ask("/remind on the next full moon howl", "You said", "full moon")
	if tools := b.lastRequest().Tools; !slices.Contains(tools, "add_reminder") || slices.Contains(tools, "write_file") {
		t.Errorf("the command should narrow the model to reminders: %v", tools)
	}

	owner.confirm(`call schedule_prompt {"text":"count the herons","at":"2099-01-02T08:00","repeat":"0 8 * * *"}`,
		"by myself each time", "count the herons")
	owner.sees("Results:")
	owner.ask("/pause", "Paused")
	b.whileDown(`UPDATE reminders SET due_at = now() WHERE kind = 'prompt'`)
	owner.ask("/status", "Paused")
	if n := b.count("jobs"); n > 0 {
		t.Fatalf("%d jobs have started while paused", n)
	}
	b.model.Script(func(model.Request) model.Response { return model.Response{Text: "Seven herons."} })
	owner.say("/resume")
	wantNot(t, "the report", owner.sees("Seven herons").Text, "Finished")
	want(t, "the run", b.lastRequest().Last().Text, "count the herons")
}

func TestReminderThatFailsHoldsUpNoOtherAndIsNotLost(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask("/remind in 1 hour tea", "Reminder set")
	owner.ask("/remind in 2 hours cake", "Reminder set")
	b.whileDown(`UPDATE reminders SET due_at = due_at - interval '1 day'; ALTER TABLE reminders ADD CONSTRAINT broken CHECK (id <> 1 OR sent = 0)`)
	owner.sees("⏰ cake")
	b.sql(`ALTER TABLE reminders DROP CONSTRAINT broken`)
	owner.sees("⏰ tea")
	owner.wantOnce("⏰ cake")
}

func TestReminderSetWithNoServerArrivesOnceFromTwoInstances(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.sync()
	b.stop()
	b.ends(0, []string{"do", "add_reminder", `{"text":"tea","in":"3s"}`}, "Reminder 1")
	b.join()
	b.join()
	b.awaitCount("reminders WHERE sent = 1 AND due_at IS NULL", 1)
	owner.sync()
	if n := b.count("outbox WHERE topic LIKE 'reminder:%'"); n != 1 {
		t.Fatalf("it was sent %d times", n)
	}
}

func TestRepeatsFollowTheirPersonToAnotherZone(t *testing.T) {
	_, _, owner := onTelegram(t)
	owner.ask("/remind every 2 weeks on 2099-01-02 at 9 bins", "Reminder set")
	owner.ask("/remind on 2099-01-02 at 9 call", "Reminder set")
	owner.ask("/timezone Tokyo", "Asia/Tokyo")
	owner.ask("/remind", "bins · 2 January 2099 at 9:00", "call · 2 January 2099 at 18:00")
}

func TestScheduledJobCannotBringItsOwnScheduleForward(t *testing.T) {
	b, _, owner := onTelegram(t, atMidday())
	owner.confirm(`/do schedule_prompt {"text":"call move_reminder {\"in\":\"1s\"}","repeat":"0 8 * * *"}`)
	b.whileDown(`UPDATE reminders SET due_at = now()`)
	owner.sees("more than was confirmed")
}

func TestDisabledRemindersLeaveNoTraceAndComeBackWhole(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask("/remind in 1 hour tea", "Reminder set")
	b.set("BRIDGE_MODULES_REMINDERS_ENABLED=false")
	b.whileDown(`UPDATE reminders SET due_at = now()`)
	owner.ask("/remind", "no command /remind")
	owner.ask("call list_reminders {}", "no action")
	wantNot(t, "the chat and the prompt", owner.transcript()+b.lastRequest().System, "⏰", "- reminders")
	b.stop()
	b.unset("BRIDGE_MODULES_REMINDERS")
	b.start()
	owner.sees("⏰ tea")
}

func TestScheduledMailsHaveTheirOwnSubjects(t *testing.T) {
	b := newBridge(t)
	box := mail.New(t)
	b.connect(box, 1)
	b.start()
	owner := newUser(t, box, 1)
	owner.ask("/remind in 1 second the fern", "Reminder set")
	reminder := owner.seesButton("Done", "⏰ the fern")
	raw := box.Raw(1)
	wantNot(t, "the reminder's mail", string(raw[len(raw)-1]), "Subject: Re:", "In-Reply-To")
	box.Reply(t, 1, reminder, "done")
	owner.sees("✅ the fern")
}

func overdue(b *bridge, names ...string) {
	for _, name := range names {
		b.write("tasks/"+name+".md", "---\ntitle: "+name+"\nstatus: todo\ndue: 2020-01-01\n---\n")
	}
}

func TestTodayGathersEveryModuleWithNoModelAndCanBeScheduled(t *testing.T) {
	zone := middayZone()
	b, _, owner := onTelegram(t, zoneSetting(zone))
	overdue(b, "Rent")
	owner.ask("/remind in 1 hour tea", "Reminder set")
	b.sql(fmt.Sprintf(`UPDATE reminders SET due_at = date_trunc('day', now(), '%s') + interval '1 day' - interval '1 millisecond'`,
		zone))
	owner.propose(`/do schedule_prompt {"text":"count the herons","in":"48h"}`)
	owner.press(owner.ask("/today", "Rent", "23:59 tea", "1 card is waiting"), "Every morning at 8")
	owner.sees("Scheduled: The daily brief", "at 8:00")
	b.whileDown(`UPDATE reminders SET due_at = now() WHERE kind = 'brief'`)
	owner.sees("Rent", "1 card is waiting")
	wantNot(t, "a member's brief", newUser(t, owner.Platform, 2).ask("/today", "Nothing is planned").Text, "Rent")
	if n := len(b.model.Requests()); n > 0 {
		t.Fatalf("%d model requests", n)
	}
}

func TestHintsKeepToTheirThresholdQuietHoursPauseAndCooldownAndNeverRepeat(t *testing.T) {
	b, _, owner := onTelegram(t)
	overdue(b, "Rent", "Tax", "Visa")
	hour := time.Now().UTC().Hour()
	owner.ask("/hints", "Hints are off")
	owner.ask("/hints on priority urgent quiet none", "Hints are on", "urgent")
	owner.ask(fmt.Sprintf("/hints priority minor quiet %d-%d", hour, (hour+2)%24), "Quiet from")
	owner.ask("/hints quiet none pause 1h", "Paused until")
	b.whileDown(`SELECT 1`)
	owner.ask("/hints", "Paused until", "To tune")
	wantNot(t, "the chat", owner.transcript(), "💡")

	owner.say("/hints pause 0")
	first := owner.seesButton("Dismiss", "💡")
	b.whileDown(`SELECT 1`)
	owner.press(first, "Move into chat")
	owner.sees("What shall we do")
	owner.wantOnce("💡")
	if n := len(b.model.Requests()); n > 0 {
		t.Fatalf("%d model requests", n)
	}
	owner.ask("well?", "You said", "talk about this hint")

	b.whileDown(`UPDATE hints SET shown_at = shown_at - interval '31 minutes'`)
	second := owner.seesButton("Dismiss", "💡")
	owner.press(second, second.Buttons[0].Label)
	owner.seesButton("Undo", "✅")
	owner.say("/hints cooldown 0m")
	third := owner.seesButton("Dismiss", "💡")
	owner.press(third, "Dismiss")
	if first.Text == second.Text || second.Text == third.Text || first.Text == third.Text {
		t.Fatalf("a hint came twice: %q, %q, %q", first.Text, second.Text, third.Text)
	}
	owner.ask("/timeline", "Hint: ", "Moved into chat: ", "Accepted: ", "Dismissed: ")
}

// BenchmarkReminderDelay reports how long after its time a reminder reaches the platform.
func BenchmarkReminderDelay(t *testing.B) {
	b := newBridge(t)
	tg := telegram.New(t)
	b.connect(tg, 1)
	b.start()
	owner := newUser(t, tg, 1)
	var worst time.Duration
	for i := 0; t.Loop(); i++ {
		due := time.Now().Add(3 * time.Second).Truncate(time.Second)
		owner.say(fmt.Sprintf(`/do add_reminder {"text":"n%dx","at":%q}`, i, due.Format(time.RFC3339)))
		owner.sees(fmt.Sprintf("⏰ n%dx", i))
		worst = max(worst, time.Since(due))
	}
	t.ReportMetric(float64(worst.Microseconds())/1000, "worst-ms-late")
}
