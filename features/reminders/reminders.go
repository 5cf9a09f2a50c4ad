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
	Name: "reminders", From: trust.Own, Rank: 1, Summary: "reminders; watches, and prompts on a schedule", Mentions: `remind|напом|提醒`,
}

// dueKind is the work of firing the reminders that are due.
const dueKind work.Kind = "reminders"

const (
	maxActive    = 1000
	maxTextBytes = 4000
)

var reachesOthers = text.Key("This reaches other people.")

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
			{Name: "reminders", Summary: "List reminders and schedules", Capability: capability, Run: listCommand},
			{Name: "reminded", AtOnce: true, Run: s.remindedCommand},
		},
		Resumed: s.reschedule, ZoneChanged: s.followZone, Tidy: s.DB.PruneReminders, JobEnded: s.runEnded,
	}
}

func (s service) actions() []*action.Action {
	add := s.reminding("add_reminder", "Set reminder", "Set a new reminder, once or repeating.")
	add.Everyday = &action.Form{Description: "Set a new reminder, once or repeating. for: another person or group.", Fields: "text when for?"}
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
	others := s.reminding(remindOthersID, "Remind someone else", "Set a reminder for another member or a group.")
	others.Risk, others.Hazard, others.Why = action.High, action.Publishes, reachesOthers
	prompt := s.scheduling(db.ReminderKindPrompt, "schedule_prompt", "Schedule prompt",
		"Have the text run as a background job at a time. To watch something, give a repeat, and say in the text what to check, "+
			"at which address, and when to tell the user. A run knows what the last one saw, and can stay silent.")
	prompt.Risk, prompt.Hazard, prompt.Why = action.High, action.Instructs, text.Key("I will do this by myself each time that it is due.")
	return []*action.Action{
		action.New(add), action.New(others), action.New(prompt),
		action.New(s.scheduling(db.ReminderKindBrief, "schedule_brief", "Schedule brief", "Have the day's brief sent at a time.")),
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
		Sent: r.Sent, Open: r.Open, DialogID: r.DialogID, AskedID: r.AskedID, RanAt: r.RanAt,
	})
	if err != nil {
		return err
	}
	return s.reschedule(ctx, tx)
}

// visible lists the reminders that the asker has set or will get. Of their own, a model sees only those of its workspace.
func visible(ctx context.Context, env action.Env) ([]db.Reminder, error) {
	all, err := env.DB.ListOwnReminders(ctx, env.Person.ID, env.Dialog.GroupID)
	for i, r := range all {
		// When its receiver has snoozed it to is their own business.
		if r.SetIn != nil && r.PersonID == env.Person.ID && r.DueAt != nil {
			all[i].SnoozedUntil = nil
		}
	}
	return slices.DeleteFunc(all, func(r db.Reminder) bool { return hidden(env, r) }), err
}

func hidden(env action.Env, r db.Reminder) bool {
	return env.Turn != nil && r.SetIn == nil && r.WorkspaceID != env.Workspace.ID
}

func lockOwn(ctx context.Context, env action.Env, id int64) (db.Reminder, error) {
	r, err := env.DB.LockOwnReminder(ctx, env.Person.ID, env.Dialog.GroupID, id)
	if db.Missing(err) || err == nil && hidden(env, r) {
		return r, text.Errorf("you have no such reminder; /remind lists them")
	}
	return r, err
}

func list(ctx context.Context, env action.Env, _ struct{}) (listing action.Outcome, err error) {
	all, err := visible(ctx, env)
	var lines []string
	for _, r := range all {
		line := fmt.Sprintf("%d %s %q: %s %s", r.ID, r.Kind, r.Text, exactTime(env, nextTime(r)), r.Repeat)
		if env.Small() {
			line = fmt.Sprintf("- %s: %s %s", r.Text, exactTime(env, nextTime(r)), r.Repeat)
		}
		more, err := particulars(ctx, env, r)
		if err != nil {
			return listing, err
		}
		lines = append(lines, line+more)
		listing.From = listing.From.With(markOf(r))
	}
	listing.Text = cmp.Or(strings.Join(lines, "\n"), env.Say.Sprintf("You have no reminders."))
	return listing, err
}

// particulars ends a line of a list with when a schedule last ran, or who else a reminder concerns.
func particulars(ctx context.Context, env action.Env, r db.Reminder) (string, error) {
	if r.RanAt != nil {
		return " · " + env.Say.Sprintf("last ran %s", plainTime(env, *r.RanAt)), nil
	}
	party, err := otherParty(ctx, env, r)
	if party == "" {
		return "", err
	}
	return " · " + party, err
}
