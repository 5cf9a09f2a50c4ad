package reminders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/civil"
	"bridge/internal/text"
	"bridge/work"
)

const (
	// checkEvery is how often the reminders are looked at even if none has changed.
	checkEvery = time.Minute
	// horizon is how soon a reminder must be due to get a timed job. A later check finds the others.
	horizon    = 30 * time.Minute
	lateAfter  = time.Minute
	retryEvery = 5 * time.Second
	// notedBytes is how much of a delivered reminder the model is told.
	notedBytes = 200
)

// fireDue is the handler for dueKind. It fires the reminders that are due, and asks to be woken for
// the next. A reminder that fails holds up no other, and stays due.
func (s service) fireDue(ctx context.Context, claim *work.Claim) error {
	wakeAt := func(at time.Time) error {
		return claim.Commit(ctx, func(tx *db.Tx) error { return s.Work.WakeAt(ctx, tx, dueKind, 0, at) })
	}
	failed := []int64{}
	for {
		first, err := s.DB.NextReminder(ctx, failed)
		switch {
		case db.Missing(err):
			return nil
		case err != nil || time.Until(first.At) > horizon:
			return err
		case time.Until(first.At) > 0:
			return wakeAt(first.At)
		}
		err = action.Safely(func() error {
			return claim.Commit(ctx, func(tx *db.Tx) error { return s.fire(ctx, tx, first.ID) })
		})
		if errors.Is(err, work.ErrLost) || ctx.Err() != nil {
			return err
		} else if err != nil {
			slog.Error("a reminder failed and will be tried again", "id", first.ID, "error", err)
			failed = append(failed, first.ID)
			// The time is rounded, so that all failures within it share one job.
			if err := wakeAt(time.Now().Truncate(retryEvery).Add(retryEvery)); err != nil {
				return err
			}
		}
	}
}

// followZone keeps the time of day of a person's repeats when they move to another zone.
func (s service) followZone(ctx context.Context, env action.Env, to *time.Location) error {
	moved := func(t time.Time) time.Time { return civil.At(civil.Wall(t.In(env.Zone)), to) }
	repeats, err := env.DB.LockRepeats(ctx, env.Person.ID)
	for _, r := range repeats {
		if err == nil && readInterval(r.Repeat).elapsed == 0 {
			r.StartsAt = moved(r.StartsAt)
			r.DueAt = new(moved(*r.DueAt))
			err = s.save(ctx, env.Tx, r)
		}
	}
	return err
}

func nextTime(r db.Reminder) time.Time {
	if r.SnoozedUntil != nil && (r.DueAt == nil || r.SnoozedUntil.Before(*r.DueAt)) {
		return *r.SnoozedUntil
	}
	return *r.DueAt
}

// fire delivers a reminder and moves it on, in one transaction. Times missed in between are not
// made up.
func (s service) fire(ctx context.Context, tx *db.Tx, id int64) error {
	r, err := tx.LockReminder(ctx, id)
	now := time.Now()
	if err != nil || r.DueAt == nil && r.SnoozedUntil == nil || nextTime(r).After(now) {
		return err
	}
	setter, env, err := s.parties(ctx, tx, r)
	if err != nil {
		return err
	}
	var late string
	if at := nextTime(r); now.Sub(at) > lateAfter {
		late = "\n" + env.Say.Sprintf("(Late: this was due %s.)", plainTime(env, at))
	}
	r.SnoozedUntil = nil
	if r.DueAt != nil && !r.DueAt.After(now) {
		following, err := next(r.Repeat, r.StartsAt, now, setter.Zone)
		r.DueAt = &following
		if err != nil {
			r.DueAt = nil // It does not repeat.
		}
	}
	switch {
	case !env.Policy.LetIn || !setter.Policy.LetIn:
	case r.Kind == db.ReminderKindText:
		err = s.remind(ctx, env.In(tx), &r, late)
	case r.Kind == db.ReminderKindBrief:
		r.RanAt = &now
		err = s.Core.Submit(ctx, tx, r.ChatID, r.PersonID, "/today")
	default:
		err = s.runPrompt(ctx, env.In(tx), &r)
	}
	if err != nil {
		return err
	}
	return s.save(ctx, tx, r)
}

// parties returns the settings of who has set a reminder, and of who gets it.
func (s service) parties(ctx context.Context, tx *db.Tx, r db.Reminder) (setter, receiver action.Env, err error) {
	setter, err = s.Core.EnvIn(ctx, tx.Queries, *cmp.Or(r.SetIn, &r.ChatID), r.PersonID)
	if err != nil || r.SetIn == nil {
		return setter, setter, err
	}
	chat, err := tx.GetChat(ctx, r.ChatID)
	if err == nil {
		receiver, err = s.Core.EnvIn(ctx, tx.Queries, chat.ID, *cmp.Or(chat.PersonID, &r.PersonID))
	}
	return setter, receiver, err
}

// delivered returns a reminder's text for its receiver, with who has set it.
func delivered(ctx context.Context, env action.Env, r db.Reminder) (string, error) {
	more, err := particulars(ctx, env, r)
	return markup.Escape(r.Text + more), err
}

func topic(r db.Reminder) string { return fmt.Sprintf("reminder:%d.%d", r.ID, r.Open) }

func (s service) remind(ctx context.Context, env action.Env, r *db.Reminder, late string) error {
	r.Sent++
	r.Open = r.Sent
	button := func(label, answer string, words ...string) channels.Button {
		return command.Button(label, fmt.Sprintf("/reminded %d %d %s", r.ID, r.Open, answer), words...)
	}
	if env.Workspace.ID == r.WorkspaceID || r.SetIn != nil {
		subject := fmt.Sprint("Reminder ", r.ID)
		note := db.ReplaceNoteParams{
			DialogID: env.Dialog.ID, Subject: subject, Outside: markOf(*r).IsOutside(),
			Text: fmt.Sprintf("%s has been delivered: %q", subject, text.Line(r.Text, notedBytes)),
		}
		if err := env.DB.ReplaceNote(ctx, note); err != nil {
			return err
		}
	}
	buttons := []channels.Button{
		button(env.Say.Sprintf("Done"), "done", env.Say.Words("done")...),
		button(env.Say.Sprintf("Snooze 10 min"), "10m", "snooze"),
		button(env.Say.Sprintf("1 hour"), "1h", "1 hour"),
		button(env.Say.Sprintf("Tomorrow"), "24h", "tomorrow"),
	}
	if r.SetIn != nil && r.DueAt != nil {
		buttons = append(buttons, command.Button(env.Say.Sprintf("Stop these"), fmt.Sprint("/remind cancel ", r.ID), "stop these"))
	}
	said, err := delivered(ctx, env, *r)
	if err != nil {
		return err
	}
	reply := channels.Reply{Markdown: "⏰ " + said + late, Topic: topic(*r), Buttons: buttons}
	return s.Outbox.Post(ctx, env.Tx, r.ChatID, reply)
}

// runPrompt starts a job in the workspace where the schedule was made, wherever its chat is now.
func (s service) runPrompt(ctx context.Context, here action.Env, r *db.Reminder) (err error) {
	if r.DialogID == nil {
		dialog := db.CreateDialogParams{WorkspaceID: r.WorkspaceID, PersonID: here.Chat.PersonID, GroupID: here.Chat.GroupID}
		id, err := here.DB.CreateDialog(ctx, dialog)
		if err != nil {
			return err
		}
		r.DialogID = &id
	}
	env, err := s.Core.Env(ctx, here.DB, *r.DialogID, r.ChatID, r.PersonID)
	if err != nil {
		return err
	}
	if env.Dialog.DeletedAt != nil {
		r.DialogID = nil
		return s.runPrompt(ctx, here, r)
	}
	refusal := env.Permits(capability)
	if refusal == nil {
		var job db.Job
		if job, refusal = s.Core.StartJob(ctx, here.Tx, env, runJob(*r)); refusal == nil {
			r.RanAt = new(time.Now())
			// As a note, it has a mark of its own, and the prompt stays the person's words.
			return here.DB.PassRunNote(ctx, job.DialogID, "The last run left this note: ", r.ID)
		} else if !errors.Is(refusal, feature.ErrJobLimit) {
			return refusal
		}
	}
	notice := env.Say.Sprintf("**%s** was not run: %s.", markup.Escape(title(env, *r)), markup.Escape(text.Explain(env.Say, refusal)))
	return s.Outbox.Post(ctx, here.Tx, r.ChatID, channels.Reply{Markdown: notice})
}
