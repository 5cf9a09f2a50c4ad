// Package reminders is the module for reminders and schedules.
package reminders

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/db/work"
	"bridge/internal/text"
	"bridge/modules"
)

var capability = action.Capability{Name: "reminders", Summary: "reminders, and prompts on a schedule"}

// clockKind is the standing work that waits for the next reminder.
const clockKind work.Kind = "reminders"

const (
	maxActive    = 1000
	maxTextBytes = 4000
)

type service struct{ feature.Services }

// New returns the module.
func New(services feature.Services) modules.Module {
	s := service{services}
	if !s.Guest {
		s.Work.Handle(clockKind, work.Options{Standing: true}, s.keepTime)
	}
	return modules.Module{ID: "reminders", Today: today, Feature: feature.Feature{
		Actions: []*action.Action{
			s.adding(db.ReminderKindText, action.Low, "add_reminder", "Set reminder", "Set a new reminder. To correct one, use move_reminder."),
			s.adding(db.ReminderKindPrompt, action.High, "schedule_prompt", "Schedule prompt", "Have the text run as a background job at a time."),
			s.adding(db.ReminderKindBrief, action.Low, "schedule_brief", "Schedule brief", "Have the day's brief sent at a time."),
			changing(s, "move_reminder", "Move reminder", "Change when a reminder or schedule is due.", move),
			changing(s, "cancel_reminder", "Cancel reminder", "Cancel a reminder or schedule.", cancel),
			action.New(action.Spec[struct{}]{ID: "list_reminders", Title: "Reminders", Description: "List reminders and schedules.", Capability: capability, Apply: list}),
		},
		Commands: []command.Command{
			{Name: "remind", Args: "[WHEN TEXT]", Summary: "Set, list and move reminders", Menu: true, Capability: capability, Run: s.remindCommand},
			{Name: "reminded", AtOnce: true, Run: s.remindedCommand},
		},
		Resumed: s.rewind, ZoneChanged: s.followZone, Tidy: s.DB.PruneReminders,
	}}
}

// rewind has the clock look again at which reminder is next, once tx commits.
func (s service) rewind(ctx context.Context, tx *db.Tx) error {
	return s.Work.Interrupt(ctx, tx, clockKind, 0)
}

func (s service) save(ctx context.Context, tx *db.Tx, r db.Reminder) error {
	return cmp.Or(tx.UpdateReminder(ctx, db.UpdateReminderParams{
		ID: r.ID, Text: r.Text, Tainted: r.Tainted, Repeat: r.Repeat, DueAt: r.DueAt, SnoozedUntil: r.SnoozedUntil,
		Sent: r.Sent, Open: r.Open, DialogID: r.DialogID, AskedID: r.AskedID,
	}), s.rewind(ctx, tx))
}

// due works out when an input is first due. A time from now needs no time zone.
func due(env action.Env, when When) (time.Time, error) {
	if when.At != "" || when.Repeat != "" {
		if err := env.NeedZone(); err != nil {
			return time.Time{}, err
		}
	}
	return when.first(time.Now(), env.Zone)
}

// describe states a reminder's absolute time.
func describe(env action.Env, at *time.Time, repeat string) string {
	if at == nil {
		return env.Say.Sprintf("not due again")
	} else if repeat == "" {
		return stamp(*at, env.Zone)
	}
	if following, err := next(repeat, *at, *at, env.Zone); err == nil {
		return env.Say.Sprintf("%s, then %s and so on", stamp(*at, env.Zone), stamp(following, env.Zone))
	}
	return stamp(*at, env.Zone)
}

type addInput struct {
	Text string `json:"text,omitempty"`
	When
}

func (s service) adding(kind db.ReminderKind, risk action.Risk, id, title, description string) *action.Action {
	return action.New(action.Spec[addInput]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: risk, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in addInput) (p action.Preview, err error) {
			if strings.TrimSpace(in.Text) == "" && kind != db.ReminderKindBrief || len(in.Text) > maxTextBytes {
				return p, text.Errorf("it needs a text of up to %d bytes", maxTextBytes)
			}
			at, err := due(env, in.When)
			if err != nil {
				return p, err
			}
			p.Target, p.Detail, p.Undoable = text.Line(in.Text, 80), describe(env, &at, in.Repeat)+"\n"+in.Text, true
			twin, err := twinOf(ctx, env, kind, in, at)
			p.Before, _ = json.Marshal(twin)
			return p, err
		},
		Apply: func(ctx context.Context, env action.Env, in addInput) (action.Outcome, error) {
			return s.add(ctx, env, kind, in)
		},
		Restore: restoring[addInput](s),
	})
}

// asker returns the message that has the model act, if a model acts.
func asker(ctx context.Context, env action.Env) (db.LastWrittenRow, error) {
	if env.Turn == nil || env.Dialog.HeadID == nil {
		return db.LastWrittenRow{}, nil
	}
	return env.DB.LastWritten(ctx, *env.Dialog.HeadID)
}

// twinOf returns the reminder that a new one would only repeat or correct: the same again, or
// one that an earlier version of the same message has set. It is nil if there is none.
func twinOf(ctx context.Context, env action.Env, kind db.ReminderKind, in addInput, at time.Time) (*db.Reminder, error) {
	asked, askedErr := asker(ctx, env)
	all, err := visible(ctx, env)
	if len(all) >= maxActive {
		return nil, text.Errorf("the limit of %d reminders has been reached; cancel some", maxActive)
	}
	i := slices.IndexFunc(all, func(r db.Reminder) bool {
		same := strings.EqualFold(r.Text, in.Text) && r.Repeat == in.Repeat && r.DueAt != nil && r.DueAt.Equal(at)
		return r.Kind == kind && (same || asked.ID != 0 && r.AskedSource == asked.Source && r.AskedID != asked.ID)
	})
	if i < 0 {
		return nil, cmp.Or(askedErr, err)
	}
	return &all[i], nil
}

func (s service) add(ctx context.Context, env action.Env, kind db.ReminderKind, in addInput) (action.Outcome, error) {
	at, dueErr := due(env, in.When)
	twin, twinErr := twinOf(ctx, env, kind, in, at)
	asked, askedErr := asker(ctx, env)
	chat, err := env.DB.FindReachableChat(ctx, env.Chat.ID)
	if err := cmp.Or(dueErr, twinErr, askedErr, err); err != nil {
		return action.Outcome{}, err
	}
	r := *cmp.Or(twin, &db.Reminder{})
	r.Text, r.Tainted, r.Repeat, r.DueAt, r.AskedID = in.Text, env.Tainted(), in.Repeat, &at, asked.ID
	if twin != nil {
		return receipt(env, r), s.save(ctx, env.Tx, r)
	}
	r.ID, err = env.DB.CreateReminder(ctx, db.CreateReminderParams{
		PersonID: env.Person.ID, ChatID: chat.ID, WorkspaceID: env.Workspace.ID, DialogID: &env.Dialog.ID, Kind: kind,
		Text: r.Text, Tainted: r.Tainted, AskedSource: asked.Source, AskedID: asked.ID, Repeat: r.Repeat, DueAt: r.DueAt,
	})
	return receipt(env, r), cmp.Or(err, s.rewind(ctx, env.Tx))
}

func receipt(env action.Env, r db.Reminder) action.Outcome {
	return action.Outcome{Text: env.Say.Sprintf("Reminder %s: %s.", fmt.Sprint(r.ID), describe(env, r.DueAt, r.Repeat)), Stamp: state(r)}
}

// state changes with a reminder's plan, but not as a repeating one goes by.
func state(r db.Reminder) string {
	if r.DueAt == nil || r.Repeat != "" {
		return fmt.Sprintf("%d %t %q %q", r.ID, r.DueAt == nil, r.Repeat, r.Text)
	}
	return fmt.Sprintf("%d %d %q", r.ID, r.DueAt.Unix(), r.Text)
}

// restoring puts a reminder back as it was, or cancels one that was new.
func restoring[In any](s service) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
		var id int64
		_, _ = fmt.Sscan(saved.Stamp, &id)
		now, err := own(ctx, env, id)
		if err != nil || state(now) != saved.Stamp {
			return cmp.Or(err, text.Errorf("it has been delivered or changed since"))
		}
		var was *db.Reminder
		if err := json.Unmarshal(saved.Before, &was); err != nil {
			return err
		}
		was = cmp.Or(was, &db.Reminder{Text: now.Text})
		now.Text, now.Tainted, now.Repeat, now.DueAt, now.SnoozedUntil = was.Text, now.Tainted || was.Tainted, was.Repeat, was.DueAt, was.SnoozedUntil
		return s.save(ctx, env.Tx, now)
	}
}

// visible lists the asker's reminders. A model sees only those of its own workspace.
func visible(ctx context.Context, env action.Env) ([]db.Reminder, error) {
	all, err := env.DB.ListOwnReminders(ctx, env.Person.ID, env.Dialog.GroupID)
	return slices.DeleteFunc(all, func(r db.Reminder) bool { return hidden(env, r) }), err
}

func hidden(env action.Env, r db.Reminder) bool {
	return env.Turn != nil && r.WorkspaceID != env.Workspace.ID
}

func own(ctx context.Context, env action.Env, id int64) (db.Reminder, error) {
	r, err := env.DB.LockOwnReminder(ctx, env.Person.ID, env.Dialog.GroupID, id)
	if db.Missing(err) || err == nil && hidden(env, r) {
		return r, text.Errorf("you have no such reminder; /remind lists them")
	}
	return r, err
}

func list(ctx context.Context, env action.Env, _ struct{}) (outcome action.Outcome, err error) {
	all, err := visible(ctx, env)
	for _, r := range all {
		outcome.Text += fmt.Sprintf("%d %s %q: %s %s\n", r.ID, r.Kind, r.Text, stamp(nextTime(r), env.Zone), r.Repeat)
		outcome.Outside = outcome.Outside || r.Tainted
	}
	outcome.Text = cmp.Or(outcome.Text, "There are none.")
	return outcome, err
}

// target names a reminder in an action's input.
type target struct {
	ID int64 `json:"id,omitempty" jsonschema:"the latest if omitted"`
}

func (t target) reminder() int64 { return t.ID }

type moveInput struct {
	target
	When
	Text string `json:"text,omitempty"`
}

func move(env action.Env, in moveInput, r *db.Reminder) error {
	at, err := due(env, in.When)
	switch {
	case len(in.Text) > maxTextBytes:
		return text.Errorf("the text is longer than %d bytes", maxTextBytes)
	case r.Kind == db.ReminderKindPrompt && (r.DueAt == nil || env.Job != nil || cmp.Or(in.Repeat, r.Repeat) != r.Repeat || in.Text != ""):
		return text.Errorf("that would run more than was confirmed; cancel the schedule, and make it anew")
	}
	r.DueAt, r.SnoozedUntil, r.Repeat = &at, nil, cmp.Or(in.Repeat, r.Repeat)
	r.Text, r.Tainted = cmp.Or(in.Text, r.Text), r.Tainted || in.Text != "" && env.Tainted()
	return err
}

func cancel(_ action.Env, _ target, r *db.Reminder) error {
	r.DueAt, r.SnoozedUntil = nil, nil
	return nil
}

// changing makes an action of a change to one reminder.
func changing[In interface{ reminder() int64 }](s service, id, title, description string, change func(action.Env, In, *db.Reminder) error) *action.Action {
	plan := func(ctx context.Context, env action.Env, in In) (was, now db.Reminder, err error) {
		if was, err = own(ctx, env, in.reminder()); err == nil {
			now = was
			err = change(env, in, &now)
		}
		return was, now, err
	}
	return action.New(action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Low, OwnRows: true, Restore: restoring[In](s),
		Preview: func(ctx context.Context, env action.Env, in In) (p action.Preview, err error) {
			was, now, err := plan(ctx, env, in)
			p.Target, p.Outside, p.Undoable, p.Stamp = text.Line(was.Text, 80), was.Tainted, true, state(was)
			p.Detail = describe(env, was.DueAt, was.Repeat) + " → " + describe(env, now.DueAt, now.Repeat)
			p.Before, _ = json.Marshal(was)
			return p, err
		},
		Apply: func(ctx context.Context, env action.Env, in In) (action.Outcome, error) {
			_, now, err := plan(ctx, env, in)
			if err != nil {
				return action.Outcome{}, err
			}
			return receipt(env, now), s.save(ctx, env.Tx, now)
		},
	})
}
