package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

// dueBy lists the open tasks that are due on a day or before it, if env may see tasks.
func (s *Service) dueBy(ctx context.Context, env action.Env, day time.Time) (page TaskPage, err error) {
	if env.May(Capability) {
		page, err = s.all(ctx, env, Query{Status: "open"})
	}
	last := day.In(env.Zone).Format(time.DateOnly)
	page.Tasks = slices.DeleteFunc(page.Tasks, func(t *task.Task) bool { return t.Due == "" || t.Due > last })
	return page, err
}

func (s *Service) today(ctx context.Context, env action.Env, day time.Time) (string, error) {
	page, err := s.dueBy(ctx, env, day)
	if err != nil || len(page.Tasks)+len(warnings(env, page)) == 0 {
		return "", err
	}
	// The latest come first, so that old tasks do not push out today's.
	slices.SortStableFunc(page.Tasks, func(a, b *task.Task) int { return strings.Compare(b.Due, a.Due) })
	lines := []string{env.Say.Sprintf("**Tasks**")}
	for i, t := range page.Tasks {
		if i == chatPage {
			lines = append(lines, "- "+env.Say.Sprintf("%d more in /tasks", len(page.Tasks)-i))
			break
		} else if t.Due < day.Format(time.DateOnly) {
			lines = append(lines, "- "+env.Say.Sprintf("Overdue: %s", line(env, t)))
		} else {
			lines = append(lines, "- "+line(env, t))
		}
	}
	return withWarnings(env, lines, page), nil
}

func (s *Service) hints(ctx context.Context, env action.Env, now time.Time) (hints []feature.Hint, _ error) {
	page, err := s.dueBy(ctx, env, now.In(env.Zone).AddDate(0, 0, -1))
	// Only the latest few are offered, so that a neglected board does not flood the chat.
	for i, t := range page.Tasks {
		hint := feature.Hint{
			Key: fmt.Sprint("overdue ", shortID(env, t), " ", t.Due), Priority: feature.Normal, From: trust.OutsideIf(t.Outside),
			Text: env.Say.Sprintf("The task %q was due on %s.", text.Line(t.Title, 120), t.Due), Spare: i < len(page.Tasks)-5,
		}
		if t.Priority == task.Urgent {
			hint.Priority = feature.Urgent
		}
		if t.Source == task.Local {
			done := Update{ID: shortID(env, t), Change: task.Change{Status: new("done")}}
			hint.Accept = &db.PreparedCall{Action: "update_task", Input: string(action.Keep(done))}
			hint.Offer = env.Say.Sprintf("Mark done")
		}
		hints = append(hints, hint)
	}
	for _, from := range page.Sources {
		if from.Error != "" {
			err = fmt.Errorf("%s is down: %s", from.Name, from.Error)
		}
	}
	return hints, err
}
