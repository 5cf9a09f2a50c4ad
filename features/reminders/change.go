package reminders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

// schedule gives a reminder a new first time. One from now needs no time zone.
func schedule(env action.Env, r *db.Reminder, when When) (err error) {
	if when.needsZone(time.Now().In(env.Zone)) {
		if err := env.NeedZone(); err != nil {
			return err
		}
	}
	var repeat string
	r.StartsAt, repeat, err = when.first(time.Now(), env.Zone)
	r.DueAt, r.SnoozedUntil, r.Repeat = new(r.StartsAt), nil, cmp.Or(repeat, r.Repeat)
	return err
}

type addInput struct {
	Text string `json:"text,omitempty"`
	When
}

var errText = text.Errorf("it needs a text of up to %d bytes", maxTextBytes)

func (s service) adding(kind db.ReminderKind, risk action.Risk, id, title, description string) action.Spec[addInput] {
	return action.Spec[addInput]{
		Resolve: resolveAdd,
		ID:      id, Title: title, Description: description, Capability: capability,
		Risk: risk, OwnRows: true, Restore: action.Restoring[addInput](s.restore),
		Preview: func(ctx context.Context, env action.Env, in addInput) (p action.Preview, _ error) {
			if kind == db.ReminderKindBrief {
				in.Text = "/today"
			} else if strings.TrimSpace(in.Text) == "" || len(in.Text) > maxTextBytes {
				return p, errText
			}
			asked, err := env.Asked(ctx)
			if err != nil {
				return p, err
			}
			r := db.Reminder{Kind: kind, Text: in.Text, Tainted: env.InView().IsOutside(), AskedSource: asked.Source, AskedID: asked.ID}
			if err := schedule(env, &r, in.When); err != nil {
				return p, err
			}
			existing, err := findExisting(ctx, env, r)
			p.Preview = db.Preview{Target: text.Line(r.Text, 80), Detail: describe(env, r) + "\n" + r.Text, Undoable: true}
			p.Before = action.Keep(existing)
			p.Apply = func() (action.Outcome, error) {
				if existing == nil {
					return s.create(ctx, env, r)
				}
				r.ID, r.DialogID, r.Sent, r.Open, r.SnoozedUntil = existing.ID, existing.DialogID, existing.Sent, existing.Open, existing.SnoozedUntil
				return receipt(env, r), s.save(ctx, env.Tx, r)
			}
			return p, err
		},
	}
}

// findExisting returns the reminder that a fresh one would only repeat or correct: the same again, or
// one that an earlier version of the same message has set. It is nil if there is none.
func findExisting(ctx context.Context, env action.Env, fresh db.Reminder) (*db.Reminder, error) {
	all, err := visible(ctx, env)
	if len(all) >= maxActive {
		return nil, text.Errorf("the limit of %d reminders has been reached; cancel some", maxActive)
	}
	i := slices.IndexFunc(all, func(r db.Reminder) bool {
		same := strings.EqualFold(r.Text, fresh.Text) && r.Repeat == fresh.Repeat && r.DueAt != nil && r.DueAt.Equal(*fresh.DueAt)
		return r.Kind == fresh.Kind && (same || fresh.AskedID != 0 && r.AskedSource == fresh.AskedSource && r.AskedID != fresh.AskedID)
	})
	if i < 0 {
		return nil, err
	}
	return &all[i], nil
}

func (s service) create(ctx context.Context, env action.Env, r db.Reminder) (action.Outcome, error) {
	chat, err := env.DB.FindReachableChat(ctx, env.Chat.ID)
	if err != nil {
		return action.Outcome{}, err
	}
	r.ID, err = env.DB.CreateReminder(ctx, db.CreateReminderParams{
		PersonID: env.Person.ID, ChatID: chat.ID, WorkspaceID: env.Workspace.ID, DialogID: &env.Dialog.ID, Kind: r.Kind,
		Text: r.Text, Tainted: r.Tainted, AskedSource: r.AskedSource, AskedID: r.AskedID, Repeat: r.Repeat, StartsAt: r.StartsAt,
	})
	if err != nil {
		return action.Outcome{}, err
	}
	return receipt(env, r), s.reschedule(ctx, env.Tx)
}

func receipt(env action.Env, r db.Reminder) action.Outcome {
	return action.Outcome{Text: env.Say.Sprintf("Reminder %d: %s.", r.ID, describe(env, r)), Stamp: state(r)}
}

// state changes when a reminder is edited, but not when a repeating one is delivered.
func state(r db.Reminder) string {
	if r.DueAt == nil || r.Repeat != "" {
		return fmt.Sprintf("%d %t %q %q", r.ID, r.DueAt == nil, r.Repeat, r.Text)
	}
	return fmt.Sprintf("%d %d %q", r.ID, r.DueAt.Unix(), r.Text)
}

// restore puts a reminder back as it was, or cancels one that was new.
func (s service) restore(ctx context.Context, env action.Env, was *db.Reminder, stamp string) error {
	var id int64
	_, _ = fmt.Sscan(stamp, &id)
	now, err := lockOwn(ctx, env, id)
	if err != nil {
		return err
	} else if state(now) != stamp {
		return text.Errorf("it has been delivered or changed since")
	}
	was = cmp.Or(was, &db.Reminder{Text: now.Text, StartsAt: now.StartsAt})
	now.Text, now.Tainted, now.Repeat = was.Text, now.Tainted || was.Tainted, was.Repeat
	now.StartsAt, now.DueAt, now.SnoozedUntil = was.StartsAt, was.DueAt, was.SnoozedUntil
	return s.save(ctx, env.Tx, now)
}

// target names a reminder in an action's input.
type target struct {
	ID int64 `json:"id,omitempty" jsonschema:"the latest if omitted"`
	// Name is replaced by ID before anything is done.
	Name string `json:"reminder,omitempty" jsonschema:"its words, or id"`
}

func (t target) reminder() int64 { return t.ID }

type moveInput struct {
	target
	When
	Text string `json:"text,omitempty"`
}

func move(env action.Env, in moveInput, r *db.Reminder) error {
	switch {
	case len(in.Text) > maxTextBytes:
		return errText
	case r.Kind == db.ReminderKindPrompt && (r.DueAt == nil || env.Job != nil || in.changesRepeat(r.Repeat, env.Zone) || in.Text != ""):
		return text.Errorf("that would run more than was confirmed; cancel the schedule, and make it anew")
	}
	r.Text, r.Tainted = cmp.Or(in.Text, r.Text), r.Tainted || in.Text != "" && env.InView().IsOutside()
	if in.Text != "" && in.When == (When{}) {
		return nil
	}
	return schedule(env, r, in.When)
}

func cancel(_ action.Env, _ target, r *db.Reminder) error {
	r.DueAt, r.SnoozedUntil = nil, nil
	return nil
}

// changing makes an action of a change to one reminder.
func changing[In interface{ reminder() int64 }](
	s service, id, title, description string, change func(action.Env, In, *db.Reminder) error,
) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability,
		Risk: action.Low, OwnRows: true, Restore: action.Restoring[In](s.restore),
		Preview: func(ctx context.Context, env action.Env, in In) (p action.Preview, _ error) {
			was, err := lockOwn(ctx, env, in.reminder())
			if err != nil {
				return p, err
			}
			now := was
			err = change(env, in, &now)
			p.Target, p.From = text.Line(now.Text, 80), trust.OutsideIf(was.Tainted)
			p.Undoable, p.Stamp, p.Before = true, state(was), action.Keep(was)
			p.Detail = describe(env, was) + " → " + describe(env, now)
			p.Apply = func() (action.Outcome, error) { return receipt(env, now), s.save(ctx, env.Tx, now) }
			return p, err
		},
	}
}
