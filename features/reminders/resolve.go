package reminders

import (
	"context"
	"fmt"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/match"
	"bridge/internal/text"
)

const kindWords = "reminder remind напоминание 提醒"

// resolveAdd fixes the time that words mean, so that "tomorrow" is the same when its card is confirmed.
func resolveAdd(_ context.Context, env action.Env, in addInput) (addInput, error) {
	if in.Phrase == "" {
		return in, nil
	}
	var r db.Reminder
	err := schedule(env, &r, in.When)
	in.When = When{At: r.StartsAt.Format(time.RFC3339Nano), Repeat: r.Repeat}
	return in, err
}

// resolveTarget finds the reminder that words name.
func resolveTarget(ctx context.Context, env action.Env, t target) (target, error) {
	if t.ID != 0 || t.Name == "" {
		return target{ID: t.ID}, nil
	}
	if first, rest := command.FirstWord(t.Name); command.Number(first) != 0 && (rest == "" || first[0] == '#') {
		return target{ID: command.Number(first)}, nil
	}
	all, err := visible(ctx, env)
	if err != nil {
		return t, err
	}
	picked, choices := match.Pick(t.Name, all, func(r db.Reminder) string { return r.Text }, kindWords)
	if picked != nil {
		return target{ID: picked.ID}, nil
	}
	err = text.Errorf("no one reminder fits %.80q; the nearest are %s", t.Name, match.Quoted(choices, func(r db.Reminder) string {
		return fmt.Sprintf("#%d %s, %s", r.ID, text.Line(r.Text, 80), exactTime(env, nextTime(r)))
	}))
	return t, trust.OutsideIf(slices.ContainsFunc(choices, func(r db.Reminder) bool { return markOf(r).IsOutside() })).Wrap(err)
}

// resolveMove keeps what the words leave out: "at 4" keeps the day, and "on Friday" the hour.
func resolveMove(ctx context.Context, env action.Env, in moveInput) (_ moveInput, err error) {
	if in.target, err = resolveTarget(ctx, env, in.target); err != nil || in.Phrase == "" {
		return in, err
	}
	r, err := lockOwn(ctx, env, in.ID)
	if err != nil {
		return in, err
	}
	now := time.Now().In(env.Zone)
	phrase, err := in.phrase(now)
	if err != nil || phrase == nil || r.DueAt == nil || in.Repeat != "" || phrase.Repeat() != "" {
		return in, err
	}
	moved, err := phrase.Move(r.DueAt.In(env.Zone))
	if err == nil && moved.After(now) && (env.ZoneKnown || !phrase.NeedsZone()) {
		in.When = When{At: moved.Format(time.RFC3339Nano)}
	}
	return in, err
}

func find(ctx context.Context, env action.Env, search *action.Search) error {
	all, err := visible(ctx, env)
	for _, r := range all {
		search.Add(action.Found{Kind: "a reminder", Text: text.Line(r.Text, 160), From: markOf(r)})
	}
	return err
}
