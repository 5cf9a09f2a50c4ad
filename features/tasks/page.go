package tasks

import (
	"context"
	_ "embed"
	"errors"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

//go:embed page.html
var boardTemplate string

// columnSize is how many tasks a column shows. A search finds the rest.
const columnSize = 30

type boardPage struct {
	Words    string
	Total    int
	Columns  []column
	Warnings []string
	// Open is the task whose text is shown.
	Open *task.Task
}

type column struct {
	Status task.Status
	Tasks  []*task.Task
	Total  int
}

func (s *Service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/tasks", Title: text.Key("Tasks"), Order: 50, Capability: Capability.Name, Template: boardTemplate, Show: feature.Showing(s.board),
	}}
}

func (s *Service) board(ctx context.Context, env action.Env, query url.Values) (b boardPage, err error) {
	if id := query.Get("task"); id != "" {
		open, _, err := s.Get(ctx, env, id)
		if refusal, ok := errors.AsType[Refusal](err); ok {
			return b, action.Refusal(text.Explain(env.Say, refusal))
		} else if err != nil {
			return b, err
		}
		b.Open = &open
	}
	b.Words = query.Get("q")
	all, err := s.all(ctx, env, Query{Text: b.Words})
	b.Total, b.Warnings = all.Total, warnings(env, all)
	for _, status := range task.Statuses {
		c := column{Status: status}
		for _, t := range all.Tasks {
			if t.Status != status {
				continue
			}
			if c.Total++; c.Total <= columnSize {
				c.Tasks = append(c.Tasks, t)
			}
		}
		b.Columns = append(b.Columns, c)
	}
	return b, err
}
