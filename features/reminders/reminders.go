// Package reminders is the module for reminders and schedules.
package reminders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/work"
)

var capability = action.Capability{
	Name: "reminders", From: trust.Own, Rank: 1, Summary: "reminders, and prompts on a schedule", Mentions: `remind|напом|提醒`,
}

// dueKind is the work of firing the reminders that are due.
const dueKind work.Kind = "reminders"

const (
	maxActive    = 1000
	maxTextBytes = 4000
)

type service struct{ feature.Services }

// New returns the module.
func New(services feature.Services, settings config.Reminders) feature.Feature {
	if !settings.Enabled {
		why := config.SwitchedOff("modules.reminders.enabled")
		return feature.Feature{Off: []feature.Off{{Capability: capability.Name, Command: "remind", Why: why}}}
	}
	s := service{services}
	if !s.Guest {
		s.Work.Handle(dueKind, work.Options{Every: checkEvery}, s.fireDue)
	}
	return feature.Feature{
		Module: "reminders", Today: today,
		Actions: s.actions(), Finders: []action.Finder{{Capability: capability, Find: find}},
		Commands: []command.Command{
			{
				Name: "remind", Args: "[WHEN TEXT]", Summary: "Set, list and move reminders", Menu: true, Capability: capability, Run: s.remindCommand,
				Answers: command.Answers{"move …": isTime},
			},
			{Name: "reminded", AtOnce: true, Run: s.remindedCommand},
		},
		Resumed: s.reschedule, ZoneChanged: s.followZone, Tidy: s.DB.PruneReminders,
	}
}

func (s service) actions() []*action.Action {
	add := s.adding(db.ReminderKindText, action.Low, "add_reminder", "Set reminder", "Set a new reminder, once or repeating.")
	add.Everyday = &action.Form{Fields: "text when"}
	add.Small = &action.Form{
		Description: "Remind the user at a time.", Fields: "text when", Time: "when", Text: "text",
		Examples: []llm.Example{
			{Says: "remind me on Friday at half past 2 to feed the cat", Input: `{"text":"Feed the cat","when":"Friday at half past 2"}`},
		},
	}
	moving := changing(s, "move_reminder", "Move reminder",
		"Change a reminder's time or text. To change every time of a repeat, give the repeat again.", move)
	moving.Resolve = resolveMove
	moving.Everyday = &action.Form{Description: "Change the time of a reminder.", Fields: "reminder when", Time: "when"}
	cancelling := changing(s, "cancel_reminder", "Cancel reminder", "Cancel a reminder.", cancel)
	cancelling.Resolve, cancelling.Everyday = resolveTarget, &action.Form{Fields: "reminder"}
	moving.Small, cancelling.Small = moving.Everyday, cancelling.Everyday
	return []*action.Action{
		action.New(add),
		action.New(s.adding(db.ReminderKindPrompt, action.High, "schedule_prompt", "Schedule prompt",
			"Have the text run as a background job at a time.")),
		action.New(s.adding(db.ReminderKindBrief, action.Low, "schedule_brief", "Schedule brief", "Have the day's brief sent at a time.")),
		action.New(moving), action.New(cancelling),
		action.New(action.Spec[struct{}]{
			ID: "list_reminders", Title: "Reminders", Description: "List the reminders.",
			Everyday: &action.Form{}, Small: &action.Form{},
			Capability: capability, Apply: list,
		}),
	}
}

// reschedule has [service.fireDue] look again at which reminder is next, once tx commits.
func (s service) reschedule(ctx context.Context, tx *db.Tx) error {
	s.Work.Wake(ctx, tx, dueKind, 0)
	return nil
}

func (s service) save(ctx context.Context, tx *db.Tx, r db.Reminder) error {
	err := tx.UpdateReminder(ctx, db.UpdateReminderParams{
		ID: r.ID, Text: r.Text, Tainted: r.Tainted, Repeat: r.Repeat, StartsAt: r.StartsAt, DueAt: r.DueAt, SnoozedUntil: r.SnoozedUntil,
		Sent: r.Sent, Open: r.Open, DialogID: r.DialogID, AskedID: r.AskedID,
	})
	if err != nil {
		return err
	}
	return s.reschedule(ctx, tx)
}

// describe states a reminder's absolute time.
func describe(env action.Env, r db.Reminder) string {
	if r.DueAt == nil {
		return env.Say.Sprintf("not due again")
	} else if following, err := next(r.Repeat, r.StartsAt, *r.DueAt, env.Zone); err == nil {
		return env.Say.Sprintf("%s, then %s and so on", formatTime(env, *r.DueAt), formatTime(env, following))
	}
	return formatTime(env, *r.DueAt)
}

// visible lists the asker's reminders. A model sees only those of its own workspace.
func visible(ctx context.Context, env action.Env) ([]db.Reminder, error) {
	all, err := env.DB.ListOwnReminders(ctx, env.Person.ID, env.Dialog.GroupID)
	return slices.DeleteFunc(all, func(r db.Reminder) bool { return hidden(env, r) }), err
}

func hidden(env action.Env, r db.Reminder) bool {
	return env.Turn != nil && r.WorkspaceID != env.Workspace.ID
}

func lockOwn(ctx context.Context, env action.Env, id int64) (db.Reminder, error) {
	r, err := env.DB.LockOwnReminder(ctx, env.Person.ID, env.Dialog.GroupID, id)
	if db.Missing(err) || err == nil && hidden(env, r) {
		return r, text.Errorf("you have no such reminder; /remind lists them")
	}
	return r, err
}

func list(ctx context.Context, env action.Env, _ struct{}) (outcome action.Outcome, err error) {
	all, err := visible(ctx, env)
	var lines []string
	for _, r := range all {
		line := fmt.Sprintf("%d %s %q: %s %s", r.ID, r.Kind, r.Text, formatTime(env, nextTime(r)), r.Repeat)
		if env.Small() {
			line = fmt.Sprintf("- %s: %s %s", r.Text, formatTime(env, nextTime(r)), r.Repeat)
		}
		lines = append(lines, line)
		outcome.From = outcome.From.With(trust.OutsideIf(r.Tainted))
	}
	outcome.Text = cmp.Or(strings.Join(lines, "\n"), env.Say.Sprintf("You have no reminders."))
	return outcome, err
}
