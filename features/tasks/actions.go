package tasks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/llm"
)

// titleBytes is how much of a title heads a card.
const titleBytes = 100

// Ref is the input of an action on one task.
type Ref struct {
	ID string `json:"id"`
}

// Update is the input of update_task.
type Update struct {
	ID string `json:"id,omitempty"`
	// Name is replaced by ID before anything is done.
	Name    string `json:"task,omitempty" jsonschema:"its words, or id"`
	Version string `json:"version,omitempty" jsonschema:"as read; refuses if stale"`
	task.Change
}

func (s *Service) actions() []*action.Action {
	add := editing(s, "add_task", "Add task", "Add a task to the to-do list.", planAdd)
	add.Resolve = resolveDue
	add.Everyday = &action.Form{Fields: "title due?"}
	add.Small = &action.Form{
		Fields: "title due?", Time: "due", Text: "title",
		Examples: []llm.Example{
			{Says: "Запиши в дела: отвезти шины", Input: `{"title":"Отвезти шины"}`},
			{
				Says:  "add a task to paint the fence, and what are my plans for Monday?",
				Input: `{"title":"Paint the fence"}`, And: `list_events {"when":"Monday"}`,
			},
		},
	}
	update := editing(s, "update_task", "Update task", "Change a local task. An empty value clears a field.", s.planChange)
	update.Resolve = s.resolveUpdate
	update.Everyday = &action.Form{Description: "Finish or change a task.", Fields: "task status? due? title?"}
	update.Small = &action.Form{Name: "move_task", Description: "Change when a task is due.", Fields: "task due", Time: "due"}
	delegate := s.delegateAction()
	delegate.Preview, delegate.Apply = marked(delegate.Preview), marked(delegate.Apply)
	all := []*action.Action{
		action.New(add),
		action.New(action.Spec[nameInput]{
			ID: "finish_task", Title: "Update task", Description: "Mark a task as done.", Capability: Capability, Risk: action.Low,
			Hazard: action.InWorkspace,
			Small: &action.Form{
				Name: "mark_task_done", Fields: "task",
				Examples: []llm.Example{
					{Says: "刷墙的任务做完了", Input: `{"task":"刷墙"}`},
					{Says: "the gutter is cleaned\n[The user has a task \"Clean the gutter\".]", Input: `{"task":"Clean the gutter"}`},
				},
			},
			Resolve: s.resolveFinish,
		}),
		action.New(update),
		action.New(action.Spec[Query]{
			ID: "list_tasks", Title: "List tasks", Description: "List tasks, soonest due first.", Capability: Capability, Apply: s.listAction,
			Everyday: &action.Form{Description: "Show the to-do list.", Fields: "cursor?"},
			Small:    &action.Form{Description: "Show the to-do list."},
		}),
		action.New(action.Spec[Ref]{
			ID: "read_task", Title: "Read task", Description: "Read a task with its text.", Capability: Capability, Apply: s.readAction,
		}),
		delegate,
	}
	if len(s.trackers) > 0 {
		all = append(all, action.New(action.Spec[Ref]{
			ID: "complete_tracker_task", Title: "Complete in the tracker", Description: "Mark a task done in YouTrack or Bitrix24.",
			Capability: trackers, Risk: action.High, Why: "Other people see this in the tracker.", Hazard: action.Publishes,
			Preview: s.previewComplete, Apply: s.complete,
		}))
	}
	return all
}

func (s *Service) listAction(ctx context.Context, env action.Env, q Query) (action.Outcome, error) {
	q.Limit = cmp.Or(q.Limit, 20)
	if env.Small() {
		q.Status = cmp.Or(q.Status, "open")
	}
	page, err := s.List(ctx, env, q)
	lines := slices.Concat([]string{env.Say.Sprintf("Tasks: %d", page.Total)}, warnings(env, page))
	from := trust.OutsideIf(slices.ContainsFunc(page.Sources, func(source Source) bool { return source.Error != "" }))
	from = from.With(trust.OutsideIf(page.markedProblem))
	for _, t := range page.Tasks {
		bullet := t.ID + ":"
		if env.Small() {
			bullet = "-" // it names a task by its title
		}
		lines = append(lines, fmt.Sprintf("%s %s (%s)", bullet, t.Title, details(env, t)))
		from = from.With(trust.OutsideIf(t.Outside))
	}
	if page.Next != "" {
		lines = append(lines, "For more, give the cursor "+page.Next)
	}
	return action.Outcome{Text: strings.Join(lines, "\n"), From: from}, err
}

func (s *Service) readAction(ctx context.Context, env action.Env, in Ref) (action.Outcome, error) {
	t, sources, err := s.Get(ctx, env, in.ID)
	lines := append(warnings(env, TaskPage{Sources: sources}), fmt.Sprintf("%s: %s (%s)", t.ID, t.Title, details(env, &t)))
	if t.Link != nil {
		lines = append(lines, t.Link.ID()+" "+t.Link.URL)
	}
	if t.Version != "" {
		lines = append(lines, "version "+t.Version)
	}
	return action.Outcome{Text: strings.Join(append(lines, "", t.Body), "\n"), From: trust.OutsideIf(t.Outside)}, err
}

// edit is a task's file before and after a change. A new task has no Content before.
type edit struct {
	path          string
	change        task.Change
	before, after task.File
}

func (e edit) isNew() bool { return e.before.Content == nil }

func planAdd(_ action.Env, root workdir.Root, c task.Change) (edit, error) {
	c.Title = cmp.Or(c.Title, new(""))
	return planFile(root, *c.Title, c)
}

func planFile(root workdir.Root, name string, c task.Change) (edit, error) {
	file, err := task.New(task.FreeID(root, name)).Edit(c)
	return edit{path: task.Path(file.ID), change: c, after: file}, err
}

// planNew and planUpdate plan the changes of a delegation.
func planNew(env action.Env, root workdir.Root, name string, c task.Change) (edit, error) {
	return planFile(root, name, withMark(env, c))
}

func (s *Service) planUpdate(env action.Env, root workdir.Root, u Update) (edit, error) {
	u.Change = withMark(env, u.Change)
	return s.planChange(env, root, u)
}

func (s *Service) planChange(env action.Env, root workdir.Root, u Update) (e edit, _ error) {
	if s.trackerOf(u.ID) != nil {
		return e, text.Errorf("a tracker's task cannot be edited here; delegate it, complete it, or edit it in the tracker")
	}
	env.Folder.Marks = root.Marks
	entry, err := s.local(env, u.ID)
	if err != nil {
		return e, err
	}
	e.path, e.change = entry.Path, u.Change
	e.before, err = task.Read(root, e.path)
	e.before.Outside = e.before.Outside || entry.Task.Outside
	if err != nil {
		return e, err
	} else if u.Version != "" && u.Version != e.before.Version {
		return e, errStale
	}
	e.after, err = e.before.Edit(u.Change)
	e.after.Outside = e.after.Outside || e.before.Outside
	return e, err
}

// stamp is a task's state, with its path for callers that need its id.
func (e edit) stamp(state task.File) string { return state.Version + " " + e.path }

// stampBefore is empty for a new task, whose path is only settled when it is saved.
func (e edit) stampBefore() string {
	if e.isNew() {
		return ""
	}
	return e.stamp(e.before)
}

// idOf returns the id of the local task that a call of one of the actions has left behind.
func idOf(call db.Call) string {
	_, name, _ := strings.Cut(call.Stamp, " "+task.Dir+"/")
	return name[:max(len(name)-len(".md"), 0)]
}

func editing[In any](s *Service, id, title, description string, plan func(action.Env, workdir.Root, In) (edit, error)) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: Capability, Risk: action.Low, Hazard: action.InWorkspace,
		Preview: marked(func(_ context.Context, env action.Env, in In) (action.Preview, error) {
			e, err := workdir.With(env.Folder, func(root workdir.Root) (edit, error) { return plan(env, root, in) })
			return action.Preview{
				Preview: db.Preview{Target: text.Line(e.after.Title, titleBytes), Detail: e.shown(env), Effect: "sets fields", Undoable: true},
				Stamp:   e.stampBefore(), Leaves: e.stamp(e.after), Before: e.before.Content, From: trust.OutsideIf(e.before.Outside),
			}, err
		}),
		Apply: func(ctx context.Context, env action.Env, in In) (action.Outcome, error) {
			e, err := s.save(ctx, env, func(env action.Env, root workdir.Root) (edit, error) { return plan(env, root, in) })
			if err != nil {
				return action.Outcome{}, err
			}
			return action.Outcome{Text: e.after.ID + ": " + details(env, &e.after.Task), Receipt: e.receipt(env), Stamp: e.stamp(e.after)}, nil
		},
		Restore: func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
			return s.locked(ctx, env, func(_ action.Env, root workdir.Root) error { return restore(root, saved) })
		},
	}
}

func restore(root workdir.Root, saved action.Saved) error {
	versions, file, _ := strings.Cut(saved.Stamp, " "+task.Dir+"/")
	name := task.Dir + "/" + file
	now, err := task.Read(root, name)
	switch {
	case bytes.Equal(now.Content, saved.Before) && (err == nil || errors.Is(err, fs.ErrNotExist)):
		return nil // it is back already
	case err != nil || !strings.HasSuffix(versions, now.Version):
		return text.Errorf("the task has changed since, and undoing would lose that change")
	case len(saved.Before) == 0:
		return workdir.Explain(name, root.Remove(name))
	}
	return task.Save(root, name, saved.Before)
}

func (s *Service) previewComplete(ctx context.Context, env action.Env, in Ref) (action.Preview, error) {
	if s.trackerOf(in.ID) == nil {
		return action.Preview{}, text.Errorf("%.80q is not a tracker's id, such as youtrack:AB-1; "+
			"a local task is completed with update_task", in.ID)
	}
	t, _, err := s.Get(ctx, env, in.ID)
	if err != nil {
		return action.Preview{}, err
	}
	return action.Preview{Preview: db.Preview{Target: t.ID, Detail: t.Title + "\n" + t.Link.URL}, Stamp: t.Title + string(t.Status)}, nil
}

func (s *Service) complete(ctx context.Context, env action.Env, in Ref) (action.Outcome, error) {
	from := s.trackerOf(in.ID)
	t, _, _ := s.Get(ctx, env, in.ID) // The receipt can do without its title.
	state, err := from.Complete(ctx, strings.TrimPrefix(in.ID, from.Name()+":"))
	_ = env.DB.OutdateTaskSnapshot(ctx, from.Account()) // else it is renewed within seconds
	if err != nil {
		return action.Outcome{}, trust.Outside.Wrap(text.Errorf("%s did not confirm it: %w", from.Name(), err))
	}
	said := env.Say.Sprintf("Its state is now %q.", text.Line(state, 60))
	receipt := env.Say.Sprintf("Completed %s in %s.", action.Stress(cmp.Or(t.Title, in.ID)), from.Name()) + " " + said
	return action.Outcome{Text: said, Receipt: receipt, From: trust.Outside}, nil
}
