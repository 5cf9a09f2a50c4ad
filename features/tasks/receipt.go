package tasks

import (
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/features/tasks/task"
)

// day words a due date for people.
func day(env action.Env, due string) string {
	t, err := time.ParseInLocation(time.DateOnly, due, env.Zone)
	if err != nil {
		return due
	}
	return env.Say.Day(t, time.Now())
}

// fields has a sentence for each field that an edit sets, except a new task's title.
func (e edit) fields(env action.Env) (said []string) {
	say, before, after := env.Say, e.before.Task, e.after.Task
	if e.isNew() {
		before = task.Task{Title: after.Title, Status: task.Todo, Priority: task.Normal}
	}
	switch {
	case after.Due == before.Due:
	case after.Due == "":
		said = append(said, say.Sprintf("No longer due %s.", day(env, before.Due)))
	case before.Due == "":
		said = append(said, say.Sprintf("Due %s.", day(env, after.Due)))
	default:
		said = append(said, say.Sprintf("Due %s, was %s.", day(env, after.Due), day(env, before.Due)))
	}
	field := func(name, was, now string) {
		switch {
		case now == was:
		case now == "":
			said = append(said, say.Sprintf("%s: none, was %s.", name, was))
		case was == "" || e.isNew():
			said = append(said, name+": "+now+".")
		default:
			said = append(said, say.Sprintf("%s: %s, was %s.", name, now, was))
		}
	}
	field(say.Sprintf("Title"), before.Title, after.Title)
	field(say.Sprintf("Status"), say.Sprintf(string(before.Status)), say.Sprintf(string(after.Status)))
	field(say.Sprintf("Priority"), say.Sprintf(string(before.Priority)), say.Sprintf(string(after.Priority)))
	field(say.Sprintf("Assignee"), before.Assignee, after.Assignee)
	field(say.Sprintf("Labels"), strings.Join(before.Labels, ", "), strings.Join(after.Labels, ", "))
	return said
}

// shown is an edit as its card shows it, below the start of the title.
func (e edit) shown(env action.Env) string {
	lines := e.fields(env)
	if e.isNew() && len(e.after.Title) > titleBytes {
		lines = slices.Insert(lines, 0, *e.change.Title)
	}
	return strings.TrimSpace(strings.Join(append(lines, "", e.change.Note), "\n"))
}

func (e edit) receipt(env action.Env) string {
	say, title, fields := env.Say, action.Stress(e.after.Title), e.fields(env)
	if note := strings.TrimSpace(e.change.Note); note != "" {
		fields = append(fields, say.Sprintf("Added the note %s.", action.Stress(note)))
	}
	var first string
	switch {
	case e.isNew() && e.after.Due != "":
		first, fields = say.Sprintf("Added the task %s, due %s.", title, day(env, e.after.Due)), fields[1:]
	case e.isNew():
		first = say.Sprintf("Added the task %s.", title)
	case len(fields) == 0:
		first = say.Sprintf("The task %s already says that.", title)
	case len(fields) == 1 && e.after.Status == task.Done && e.before.Status != task.Done:
		first, fields = say.Sprintf("Marked the task %s as done.", title), nil
	default:
		first = say.Sprintf("Changed the task %s.", title)
	}
	return strings.Join(slices.Insert(fields, 0, first), " ")
}
