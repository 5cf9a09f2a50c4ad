package tasks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/features/tasks/tracker"
	"bridge/internal/match"
	"bridge/internal/text"
)

const (
	defaultLimit, maxLimit = 50, 1000
	// partSize is how many tasks one row of a frozen list holds.
	partSize = 200
	// maxProblems is how many broken files a list names.
	maxProblems = 20
)

// Query picks tasks. With a Cursor, the filters are those of the first page.
type Query struct {
	Status   string `json:"status,omitempty" query:"status" jsonschema:"comma-separated; open means unfinished" doc:"Statuses with commas between them. \"open\" is all but done and cancelled."` //nolint:lll // A tag cannot be split.
	Source   string `json:"source,omitempty" query:"source" jsonschema:"local|youtrack|bitrix24"`
	Assignee string `json:"assignee,omitempty" query:"assignee"`
	Label    string `json:"label,omitempty" query:"label"`
	Text     string `json:"text,omitempty" query:"text"`
	Limit    int    `json:"limit,omitempty" query:"limit" doc:"50 by default, and 1000 at most."`
	Cursor   string `json:"cursor,omitempty" query:"cursor"`
}

// TaskPage is a part of a list.
type TaskPage struct {
	Tasks    []*task.Task `json:"tasks" nullable:"false"`
	Next     string       `json:"next" doc:"The cursor of the next page; empty on the last."`
	Total    int          `json:"total"`
	Sources  []Source     `json:"sources,omitempty"`
	Problems []string     `json:"problems,omitempty" doc:"Why files cannot be read. On the first page only."`
	// Offset is how many tasks come before these.
	Offset int `json:"-"`
	// markedProblem says that one of the Problems quotes outside text.
	markedProblem bool
}

// List returns a page of the workspace's tasks and, where they are permitted, the trackers'.
// The first page freezes the list for two minutes.
func (s *Service) List(ctx context.Context, env action.Env, q Query) (TaskPage, error) {
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	if q.Limit < 1 || q.Limit > maxLimit {
		return TaskPage{}, Refusal{invalid, text.Errorf("limit must be from 1 to %d", maxLimit)}
	} else if q.Cursor != "" {
		return s.laterPage(ctx, env, q)
	}
	all, err := s.all(ctx, env, q)
	if err != nil || all.Total <= q.Limit {
		return all, err
	}
	list, parts := rand.Text()[:16], [][]byte{}
	for tasks := range slices.Chunk(all.Tasks, partSize) {
		part, err := json.Marshal(TaskPage{Tasks: tasks, Total: all.Total, Sources: all.Sources})
		if err != nil {
			return TaskPage{}, err
		}
		parts = append(parts, part)
	}
	all.Tasks, all.Next = all.Tasks[:q.Limit], cursor(list, q.Limit)
	return all, env.DB.FreezeTaskList(ctx, list, env.Dialog.WorkspaceID, parts)
}

func cursor(list string, offset int) string { return list + "-" + strconv.Itoa(offset) }

func (s *Service) laterPage(ctx context.Context, env action.Env, q Query) (page TaskPage, _ error) {
	list, number, _ := strings.Cut(q.Cursor, "-")
	parsed, err := strconv.ParseUint(number, 10, 30)
	if err != nil {
		return page, Refusal{invalid, text.Errorf("that is not a cursor; give the next of the page before")}
	}
	offset := int(parsed)
	parts, err := env.DB.ReadTaskList(ctx, db.ReadTaskListParams{
		ID: list, WorkspaceID: env.Dialog.WorkspaceID, FirstPart: int32(offset / partSize), LastPart: int32((offset + q.Limit - 1) / partSize),
	})
	var tasks []*task.Task
	for _, part := range parts {
		page.Tasks = nil
		err = errors.Join(err, json.Unmarshal(part, &page))
		tasks = append(tasks, page.Tasks...)
	}
	if err != nil {
		return TaskPage{}, err
	} else if offset >= page.Total || len(page.Sources) > len(s.trackersFor(env)) {
		why := text.Errorf("the cursor has expired, since a list is kept for two minutes; start again from the first page")
		return TaskPage{}, Refusal{expired, why}
	}
	tasks = tasks[offset%partSize:]
	page.Tasks, page.Offset = tasks[:min(q.Limit, len(tasks))], offset
	if offset+q.Limit < page.Total {
		page.Next = cursor(list, offset+q.Limit)
	}
	return page, nil
}

// all is List as one page of any length, which is not frozen.
func (s *Service) all(ctx context.Context, env action.Env, q Query) (page TaskPage, err error) {
	matches, err := q.matcher()
	if err != nil {
		return page, err
	}
	source := task.Fold(q.Source)
	asked := slices.DeleteFunc(s.trackersFor(env), func(t tracker.Tracker) bool { return source != "" && source != t.Name() })
	if source != "" && source != task.Local && len(asked) == 0 {
		return page, Refusal{invalid, text.Errorf("%.40q is not a source that is set up and permitted here", q.Source)}
	}
	outside, sources, err := s.fromTrackers(ctx, env, asked)
	if err != nil {
		return page, err
	}
	page = TaskPage{Tasks: []*task.Task{}, Sources: sources}
	add := func(t *task.Task) {
		if matches(t) {
			listed := *t
			listed.Body = ""
			page.Tasks = append(page.Tasks, &listed)
		}
	}
	for i := range outside {
		add(&outside[i])
	}
	var entries []*task.Entry
	if source == "" || source == task.Local {
		if env, err = withMarks(ctx, env); err != nil {
			return page, err
		}
		entries, err = s.scan(env)
	}
	for _, entry := range entries {
		if entry.Err != nil {
			page.Problems = append(page.Problems, text.Explain(env.Say, entry.Err))
			page.markedProblem = page.markedProblem || entry.Task.Outside
		} else {
			add(&entry.Task)
		}
	}
	if slices.Sort(page.Problems); len(page.Problems) > maxProblems {
		page.Problems = append(page.Problems[:maxProblems], env.Say.Sprintf("and %d more", len(page.Problems)-maxProblems))
	}
	slices.SortFunc(page.Tasks, task.Compare)
	page.Total = len(page.Tasks)
	return page, err
}

func (q Query) matcher() (func(*task.Task) bool, error) {
	var statuses []task.Status
	for word := range strings.SplitSeq(q.Status, ",") {
		switch status, err := task.ParseStatus(word); {
		case err != nil:
			return nil, Refusal{invalid, err}
		case task.Fold(word) == "open":
			statuses = append(statuses, task.Backlog, task.Todo, task.InProgress, task.Review)
		case task.Fold(word) != "":
			statuses = append(statuses, status)
		}
	}
	assignee, label, words := match.Fold(q.Assignee), match.Fold(q.Label), strings.Fields(match.Fold(q.Text))
	return func(t *task.Task) bool {
		var all string
		if len(words) > 0 {
			all = match.Fold(t.ID + " " + t.Title + " " + t.Assignee + " #" + strings.Join(t.Labels, " #") + " " + t.Body)
		}
		return (statuses == nil || slices.Contains(statuses, t.Status)) &&
			(assignee == "" || strings.Contains(match.Fold(t.Assignee), assignee)) &&
			(label == "" || slices.ContainsFunc(t.Labels, func(own string) bool { return match.Fold(own) == label })) &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
	}, nil
}
