package tasks

import (
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/channels/markup"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

var priorityLabels = map[task.Priority]string{task.Urgent: "urgent priority", task.High: "high priority", task.Low: "low priority"}

// details describes a task's fields, as plain text.
func details(env action.Env, t *task.Task) string {
	parts := []string{env.Say.Sprintf(string(t.Status))}
	if priority, unusual := priorityLabels[t.Priority]; unusual {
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
			age := env.Say.Duration(time.Since(*from.FetchedAt))
			lines = append(lines, env.Say.Sprintf("%s is down (%s). Its tasks are as they were %s ago.", from.Name, from.Error, age))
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
