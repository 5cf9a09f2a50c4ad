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

// scheduling makes the action that sets a schedule.
func (s service) scheduling(kind db.ReminderKind, id, title, description string) action.Spec[addInput] {
	return action.Spec[addInput]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Low, Hazard: action.Harmless,
		OwnRows: true, Resolve: resolveAdd, Restore: action.Restoring[addInput](s.restore),
		Preview: func(ctx context.Context, env action.Env, in addInput) (action.Preview, error) {
			return s.planAdd(ctx, env, kind, in, nil)
		},
	}
}

// reminding makes an action that sets a reminder.
func (s service) reminding(id, title, description string) action.Spec[reminderInput] {
	return action.Spec[reminderInput]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Low, Hazard: action.Harmless,
		OwnRows: true, Resolve: resolveReminder(id), Restore: action.Restoring[reminderInput](s.restore),
		Preview: func(ctx context.Context, env action.Env, in reminderInput) (p action.Preview, err error) {
			var to *receiver
			if id == remindOthersID {
				if to, err = findReceiver(ctx, env, in.For); err != nil {
					return p, err
				}
			}
			return s.planAdd(ctx, env, db.ReminderKindText, in.addInput, to)
		},
	}
}

// planAdd works out a new reminder or schedule. to is nil for the asker's own.
func (s service) planAdd(ctx context.Context, env action.Env, kind db.ReminderKind, in addInput, to *receiver) (p action.Preview, _ error) {
	if kind == db.ReminderKindBrief {
		in.Text = "/today"
	} else if strings.TrimSpace(in.Text) == "" || len(in.Text) > maxTextBytes {
		return p, errText
	}
	asked, err := env.Asked(ctx)
	if err != nil {
		return p, err
	}
	r := db.Reminder{
		PersonID: env.Person.ID, Kind: kind, Text: in.Text, Tainted: env.InView().IsOutside(), AskedSource: asked.Source, AskedID: asked.ID,
	}
	if err := schedule(env, &r, in.When); err != nil {
		return p, err
	}
	p.Preview = db.Preview{Target: title(env, r), Detail: describe(env, r, plainTime), Undoable: true}
	var name string
	if to != nil {
		name, r.ChatID, r.SetIn = to.name, to.chat, &env.Chat.ID
		p.Detail, p.Stamp = env.Say.Sprintf("for %[1]s", name)+"\n"+p.Detail, fmt.Sprint(to.person, to.group)
	}
	if kind != db.ReminderKindBrief && strings.TrimRight(r.Text, ".。") != p.Target {
		p.Detail += "\n" + r.Text
	}
	existing, err := findExisting(ctx, env, r)
	p.Before = action.Keep(existing)
	p.Apply = func() (_ action.Outcome, err error) {
		if existing == nil {
			r.ID, err = s.create(ctx, env, r)
			return outcome(env, r, addedReceipt(env, r, name)), err
		}
		now := *existing
		now.Text, now.Tainted, now.AskedID, now.Repeat, now.StartsAt, now.DueAt = r.Text, r.Tainted, r.AskedID, r.Repeat, r.StartsAt, r.DueAt
		receipt := changedReceipt(env, *existing, now)
		if state(now) == state(*existing) {
			receipt = addedReceipt(env, now, name)
		}
		return outcome(env, now, receipt), s.save(ctx, env.Tx, now)
	}
	if existing != nil {
		// The receipt quotes it.
		p.From = trust.OutsideIf(existing.Tainted)
	}
	return p, err
}

// findExisting returns the reminder that a fresh one would only repeat or correct: the same again, or
// one that an earlier version of the same message has set. It is nil if there is none.
func findExisting(ctx context.Context, env action.Env, fresh db.Reminder) (*db.Reminder, error) {
	all, err := visible(ctx, env)
	all = slices.DeleteFunc(all, func(r db.Reminder) bool { return r.PersonID != fresh.PersonID })
	if len(all) >= maxActive {
		return nil, text.Errorf("the limit of %d reminders has been reached; cancel some", maxActive)
	}
	i := slices.IndexFunc(all, func(r db.Reminder) bool {
		sameReceiver := r.SetIn == nil && fresh.SetIn == nil || r.SetIn != nil && r.ChatID == fresh.ChatID
		same := strings.EqualFold(r.Text, fresh.Text) && r.Repeat == fresh.Repeat && r.DueAt != nil && r.DueAt.Equal(*fresh.DueAt)
		corrected := fresh.AskedID != 0 && r.AskedSource == fresh.AskedSource && r.AskedID != fresh.AskedID
		return r.Kind == fresh.Kind && sameReceiver && (same || corrected)
	})
	if i < 0 {
		return nil, err
	}
	return &all[i], nil
}

func (s service) create(ctx context.Context, env action.Env, r db.Reminder) (int64, error) {
	fresh := db.CreateReminderParams{
		PersonID: r.PersonID, ChatID: r.ChatID, SetIn: r.SetIn, Kind: r.Kind,
		Text: r.Text, Tainted: r.Tainted, AskedSource: r.AskedSource, AskedID: r.AskedID, Repeat: r.Repeat, StartsAt: r.StartsAt,
	}
	if r.SetIn == nil {
		chat, err := env.DB.FindReachableChat(ctx, env.Chat.ID)
		if err != nil {
			return 0, err
		}
		fresh.ChatID, fresh.WorkspaceID, fresh.DialogID = chat.ID, env.Workspace.ID, &env.Dialog.ID
	} else {
		to, err := env.DB.GetReceiver(ctx, r.ChatID)
		if err != nil {
			return 0, err
		}
		fresh.WorkspaceID = to.WorkspaceID
	}
	id, err := env.DB.CreateReminder(ctx, fresh)
	if err != nil {
		return 0, err
	}
	return id, s.reschedule(ctx, env.Tx)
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
	case r.PersonID != env.Person.ID:
		return text.Errorf("only the person who set it can change it; you can cancel it")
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
	s service, id, heading, description string, change func(action.Env, In, *db.Reminder) error,
) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: heading, Description: description, Capability: capability,
		Risk: action.Low, Hazard: action.Harmless, OwnRows: true, Restore: action.Restoring[In](s.restore),
		Preview: func(ctx context.Context, env action.Env, in In) (p action.Preview, _ error) {
			was, err := lockOwn(ctx, env, in.reminder())
			if err != nil {
				return p, err
			}
			now := was
			err = change(env, in, &now)
			p.Target, p.From = title(env, now), markOf(was)
			p.Undoable, p.Stamp, p.Before = true, state(was), action.Keep(was)
			p.Detail = describe(env, was, plainTime) + " → " + describe(env, now, plainTime)
			if now.Text != was.Text {
				p.Detail += "\n" + now.Text
			}
			switch cancels := now.DueAt == nil && now.SnoozedUntil == nil; {
			case cancels:
			case now.SetIn != nil:
				p.AlwaysAsks, p.Why = true, reachesOthers
			case now.Kind == db.ReminderKindPrompt:
				p.Hazard = action.Instructs
			}
			p.Apply = func() (action.Outcome, error) {
				return outcome(env, now, changedReceipt(env, was, now)), s.save(ctx, env.Tx, now)
			}
			return p, err
		},
	}
}
