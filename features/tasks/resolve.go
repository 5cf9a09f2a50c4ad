package tasks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/tasks/task"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/internal/when"
)

const kindWords = "task todo задача 任务 待办"

type nameInput struct {
	Name string `json:"task" jsonschema:"its words, or id"`
}

// resolveDue fixes the day that words such as "by Friday" mean.
func resolveDue(_ context.Context, env action.Env, c task.Change) (task.Change, error) {
	if c.Due == nil {
		return c, nil
	}
	if _, err := task.ParseDate(*c.Due); err == nil {
		return c, nil
	}
	phrase, err := when.Read(*c.Due, time.Now().In(env.Zone))
	if err != nil {
		return c, err
	}
	day, err := phrase.Day()
	c.Due = new(day.Format(time.DateOnly))
	return c, err
}

// named returns the id of the task that words name. An open task comes before a finished one.
func (s *Service) named(ctx context.Context, env action.Env, name string) (string, error) {
	if _, err := s.local(env, name); err == nil || s.trackerOf(name) != nil {
		return name, nil
	}
	page, err := s.all(ctx, env, Query{})
	if err != nil {
		return "", err
	}
	title := func(t *task.Task) string { return t.Title }
	open := slices.DeleteFunc(slices.Clone(page.Tasks), func(t *task.Task) bool { return !t.Status.Open() })
	picked, choices := match.Pick(name, open, title, kindWords)
	if picked == nil && len(open) < len(page.Tasks) {
		picked, _ = match.Pick(name, page.Tasks, title, kindWords)
	}
	if picked != nil {
		return (*picked).ID, nil
	}
	err = text.Errorf("no one task fits %.80q; the nearest are %s", name, match.Quoted(choices, func(t *task.Task) string {
		return t.ID + ": " + text.Line(t.Title, 80)
	}))
	return "", trust.OutsideIf(slices.ContainsFunc(choices, func(t *task.Task) bool { return t.Outside })).Wrap(err)
}

func (s *Service) resolveUpdate(ctx context.Context, env action.Env, u Update) (_ Update, err error) {
	if env.Small() && u.Due != nil && *u.Due == "" {
		return u, errors.New("no day was given; ask the user when") // an empty one would clear it
	}
	// A model may put a task's words where its id belongs.
	if name := cmp.Or(u.ID, u.Name); u.ID == "" || env.Turn != nil {
		if u.ID, err = s.named(ctx, env, name); err != nil {
			return u, err
		}
	}
	u.Name = ""
	u.Change, err = resolveDue(ctx, env, u.Change)
	return u, err
}

func (s *Service) resolveFinish(ctx context.Context, env action.Env, in nameInput) (nameInput, error) {
	id, err := s.named(ctx, env, in.Name)
	switch {
	case err != nil:
		return in, err
	case s.trackerOf(id) != nil:
		return in, action.Instead("complete_tracker_task", Ref{id})
	}
	return in, action.Instead("update_task", Update{ID: id, Change: task.Change{Status: new(string(task.Done))}})
}

func (s *Service) find(ctx context.Context, env action.Env, search *action.Search) error {
	q := Query{Status: "open", Source: task.Local}
	if search.Thorough {
		q.Source = ""
	}
	page, err := s.all(ctx, env, q)
	for _, t := range page.Tasks {
		found := action.Found{Kind: "a task", Text: text.Line(t.Title, 160), From: trust.OutsideIf(t.Outside)}
		if search.Thorough {
			found.Name = search.Words.NamesIn(found.Text)
			if t.Due != "" {
				found.Place = "due " + t.Due
			}
		}
		search.Add(found)
	}
	return err
}
