package tasks

import (
	"context"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/tasks/task"
	"bridge/internal/workdir"
)

// A task is a file, so it has the workspace's mark for that file, besides any in its front matter.

// withMarks returns env with its folder's marks. Without them, every task counts as outside text.
func withMarks(ctx context.Context, env action.Env) (_ action.Env, err error) {
	env.Folder, err = env.MarkedFolder(ctx)
	return env, err
}

// marked gives an action's Preview or Apply the folder's marks.
func marked[In, Out any](fn func(context.Context, action.Env, In) (Out, error)) func(context.Context, action.Env, In) (Out, error) {
	return func(ctx context.Context, env action.Env, in In) (out Out, err error) {
		if env, err = withMarks(ctx, env); err != nil {
			return out, err
		}
		return fn(ctx, env, in)
	}
}

func isMarked(marks workdir.Marks, entry *task.Entry) bool {
	return marks.IsOutside(entry.Path) || entry.Target != "" && marks.IsOutside(entry.Target)
}

// scan returns the workspace's task files, each with its mark.
func (s *Service) scan(env action.Env) ([]*task.Entry, error) {
	entries, err := workdir.With(env.Folder, func(root workdir.Root) ([]*task.Entry, error) { return s.index.Scan(root), nil })
	for i, entry := range entries {
		if isMarked(env.Folder.Marks, entry) {
			entries[i] = new(*entry) // The index's own must not change.
			entries[i].Task.Outside = true
		}
	}
	return entries, err
}

// setsText reports whether a change has words of its writer's. A status, a priority and a day have none.
func setsText(c task.Change) bool {
	return c.Title != nil || c.Assignee != nil || c.Labels != nil || c.Note != ""
}

// save writes the task that plan returns. If that gains any text, it keeps the mark of what is in view.
// The mark is committed first, which gives up the lock, so the edit is then planned again.
func (s *Service) save(ctx context.Context, env action.Env, plan func(action.Env, workdir.Root) (edit, error)) (e edit, err error) {
	markedPath, saved := "", false
	for err == nil && !saved {
		err = s.locked(ctx, env, func(env action.Env, root workdir.Root) (err error) {
			if e, err = plan(env, root); err != nil {
				return err
			}
			if setsText(e.change) && e.path != markedPath {
				return e.mark(ctx, env, root)
			}
			saved = true
			return task.Save(root, e.path, e.after.Content)
		})
		markedPath = e.path
	}
	return e, err
}

func (e edit) mark(ctx context.Context, env action.Env, root workdir.Root) error {
	target, err := root.Resolve(e.path)
	if err != nil {
		return err
	}
	return env.MarkFile(ctx, target, trust.Own, e.isNew())
}

// withMark has a delegation's note marked in the front matter, if a model wrote it with outside text in view.
func withMark(env action.Env, c task.Change) task.Change {
	c.Outside = c.Outside || env.InView().IsOutside() && setsText(c)
	return c
}
