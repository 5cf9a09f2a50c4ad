package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels/markup"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

// details words a task's fields, as plain text.
func details(env action.Env, t *task.Task) string {
	parts := []string{env.Say.Sprintf(string(t.Status))}
	if priority, unusual := map[task.Priority]string{task.Urgent: "urgent priority", task.High: "high priority", task.Low: "low priority"}[t.Priority]; unusual {
		parts = append(parts, env.Say.Sprintf(priority))
	}
	if t.Due != "" {
		parts = append(parts, env.Say.Sprintf("due %s", t.Due))
	}
	if t.Assignee != "" {
		parts = append(parts, env.Say.Sprintf("for %s", t.Assignee))
	}
	for _, label := range t.Labels {
		parts = append(parts, "#"+label)
	}
	return text.Line(strings.Join(parts, ", "), 300)
}

// line is a task in a list, as Markdown.
func line(env action.Env, t *task.Task) string {
	words := markup.Escape(text.Line(t.Title, 120) + " – " + details(env, t))
	if t.Source != task.Local {
		words += " " + markup.Code(t.ID)
	}
	return words
}

// warnings say, as plain text, what a page lacks.
func warnings(env action.Env, page TaskPage) (lines []string) {
	for _, from := range page.Sources {
		if from.Error != "" && from.FetchedAt == nil {
			lines = append(lines, env.Say.Sprintf("%s is down (%s), so its tasks are missing.", from.Name, from.Error))
		} else if from.Error != "" {
			lines = append(lines, env.Say.Sprintf("%s is down (%s). Its tasks are as they were %s ago.", from.Name, from.Error, env.Say.Duration(time.Since(*from.FetchedAt))))
		}
	}
	for _, problem := range page.Problems {
		lines = append(lines, env.Say.Sprintf("Not read: %s", problem))
	}
	return lines
}

func withWarnings(env action.Env, lines []string, page TaskPage) string {
	for _, warning := range warnings(env, page) {
		lines = append(lines, "\n⚠️ "+markup.Escape(warning))
	}
	return strings.Join(lines, "\n")
}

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
	// Only the latest few, so that a neglected board is no flood.
	for _, t := range page.Tasks[max(len(page.Tasks)-5, 0):] {
		hint := feature.Hint{
			Key: fmt.Sprint("overdue ", shortID(env, t), " ", t.Due), Priority: feature.Normal, From: trust.OutsideIf(t.Outside),
			Text: env.Say.Sprintf("The task %q was due on %s.", text.Line(t.Title, 120), t.Due),
		}
		if t.Priority == task.Urgent {
			hint.Priority = feature.Urgent
		}
		if done, err := command.Do("update_task", Update{ID: shortID(env, t), Change: task.Change{Status: new("done")}}); err == nil && t.Source == task.Local {
			hint.Accept, hint.Offer = done.Do, env.Say.Sprintf("Mark done")
		}
		hints = append(hints, hint)
	}
	return hints, err
}
