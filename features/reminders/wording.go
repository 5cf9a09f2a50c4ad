package reminders

import (
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/text"
)

// exactTime writes a time for the model and the command line.
func exactTime(env action.Env, t time.Time) string {
	return env.Say.Time(t.In(env.Zone), "Mon 2 Jan 2006 15:04 MST")
}

// plainTime writes a time for a person. It names the zone if that is only a guess.
func plainTime(env action.Env, t time.Time) string {
	said := env.Say.Moment(t.In(env.Zone), time.Now())
	if !env.ZoneKnown {
		said += t.In(env.Zone).Format(" MST")
	}
	return said
}

// describe says when a reminder is due. A repeat follows its setter's zone, so others get only the next time.
func describe(env action.Env, r db.Reminder, format func(action.Env, time.Time) string) string {
	if r.DueAt == nil && r.SnoozedUntil != nil && r.SetIn == nil {
		return format(env, *r.SnoozedUntil)
	} else if r.DueAt == nil {
		return env.Say.Sprintf("not due again")
	} else if following, err := next(r.Repeat, r.StartsAt, *r.DueAt, env.Zone); err == nil && r.PersonID == env.Person.ID {
		return env.Say.Sprintf("%s, then %s and so on", format(env, *r.DueAt), format(env, following))
	}
	return format(env, *r.DueAt)
}

// title is what a person calls a reminder or a schedule.
func title(env action.Env, r db.Reminder) string {
	if r.Kind == db.ReminderKindBrief {
		return env.Say.Sprintf("The daily brief")
	}
	return strings.TrimRight(text.Line(r.Text, 80), ".。")
}

// outcome has the id for the model and for scripts, and leaves it out of the receipt.
func outcome(env action.Env, r db.Reminder, receipt string) action.Outcome {
	told := env.Say.Sprintf("Reminder %d: %s.", r.ID, describe(env, r, exactTime))
	if r.Kind != db.ReminderKindText {
		told = env.Say.Sprintf("Schedule %d: %s.", r.ID, describe(env, r, exactTime))
	}
	return action.Outcome{Text: told, Receipt: receipt, Stamp: state(r)}
}

func addedReceipt(env action.Env, r db.Reminder, receiver string) string {
	what, due := action.Stress(title(env, r)), describe(env, r, plainTime)
	switch {
	case r.Kind != db.ReminderKindText:
		return env.Say.Sprintf("Scheduled: %s, %s.", what, due)
	case r.SetIn != nil:
		return env.Say.Sprintf("Reminder set for %s: %s, %s.", action.Stress(receiver), what, due)
	}
	return env.Say.Sprintf("Reminder set: %s, %s.", what, due)
}

func changedReceipt(env action.Env, was, now db.Reminder) string {
	what, before, after := action.Stress(title(env, was)), describe(env, was, plainTime), describe(env, now, plainTime)
	switch {
	case now.DueAt == nil && now.SnoozedUntil == nil && now.Text == was.Text:
		return env.Say.Sprintf("Cancelled: %s (was %s).", what, before)
	case now.Text == was.Text:
		return env.Say.Sprintf("Moved %s to %s (was %s).", what, after, before)
	case before == after:
		return env.Say.Sprintf("Changed %s to %s, %s.", what, action.Stress(title(env, now)), after)
	}
	return env.Say.Sprintf("Changed %s to %s, %s (was %s).", what, action.Stress(title(env, now)), after, before)
}
