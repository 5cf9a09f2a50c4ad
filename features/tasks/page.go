package tasks

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/features/tasks/task"
	"bridge/internal/paging"
	"bridge/internal/text"
)

//go:embed page.html
var boardTemplate string

// columnSize is how many tasks a column shows at first, and how many more each time.
const columnSize = 30

type boardPage struct {
	Words    string
	Total    int
	Columns  []column
	Warnings []string
	// Open is the task whose text is shown.
	Open *task.Task
	// Working says that a job is at work on it.
	Working bool
}

// Priorities lists those that a task can be given.
func (boardPage) Priorities() []task.Priority {
	return []task.Priority{task.Urgent, task.High, task.Normal, task.Low}
}

type column struct {
	Status task.Status
	Tasks  []*task.Task
	Total  int
	// More is the query of the page that shows more of it.
	More string
}

func (s *Service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/tasks", Title: text.Key("Tasks"), Icon: "M4 4h16v16H4zm4 8 3 3 5-6", Order: 50, Capability: Capability.Name,
		Template: boardTemplate, Show: feature.Showing(s.board),
	}}
}

func (s *Service) board(ctx context.Context, env action.Env, query url.Values) (b boardPage, err error) {
	if id := query.Get("task"); id != "" {
		open, _, err := s.Get(ctx, env, id)
		if refusal, ok := errors.AsType[Refusal](err); ok {
			// The board is still shown, as after the Undo of a new task.
			b.Warnings = []string{text.Explain(env.Say, refusal)}
		} else if err != nil {
			return b, err
		} else if b.Working, err = env.DB.IsTaskRunning(ctx, jobPrefix+open.ID, env.Dialog.WorkspaceID); err != nil {
			return b, err
		} else {
			b.Open = &open
		}
	}
	b.Words = query.Get("q")
	all, err := s.all(ctx, env, Query{Text: b.Words})
	b.Total, b.Warnings = all.Total, append(b.Warnings, warnings(env, all)...)
	for _, status := range task.Statuses {
		most := max(paging.Number(query, string(status), 0), columnSize)
		more := maps.Clone(query)
		more.Del("card")
		more.Set(string(status), fmt.Sprint(most+columnSize))
		c := column{Status: status, More: "?" + more.Encode()}
		for _, t := range all.Tasks {
			if t.Status != status {
				continue
			}
			if c.Total++; int64(c.Total) <= most {
				c.Tasks = append(c.Tasks, t)
			}
		}
		b.Columns = append(b.Columns, c)
	}
	return b, err
}
