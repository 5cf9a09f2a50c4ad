// Package files holds the actions on a workspace's files.
package files

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"bridge/agent/action"
	"bridge/agent/workspace"
	"bridge/internal/redact"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "files"}

// Actions returns the actions, in the order in which the model sees them.
func Actions(redactor *redact.Redactor) []*action.Action {
	r := reader{redactor}
	return []*action.Action{listFiles(), r.searchFiles(), r.readFile(), action.New(Write), action.New(edit), action.New(Move), action.New(Delete)}
}

// rooted opens the workspace for the time of one call.
func rooted[In, Out any](fn func(context.Context, action.Env, workspace.Root, In) (Out, error)) func(context.Context, action.Env, In) (Out, error) {
	return func(ctx context.Context, env action.Env, in In) (out Out, err error) {
		root, err := env.Folder.Open()
		if err != nil {
			return out, workspace.Explain("the workspace", err)
		}
		defer root.Close()
		return fn(ctx, env, root, in)
	}
}

// restoring is rooted for a Restore.
func restoring[In any](fn func(context.Context, workspace.Root, In, action.Saved) error) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, in In, saved action.Saved) error {
		_, err := rooted(func(ctx context.Context, _ action.Env, root workspace.Root, in In) (struct{}, error) {
			return struct{}{}, fn(ctx, root, in, saved)
		})(ctx, env, in)
		return err
	}
}

var errChangedSince = text.Errorf("it has changed since, and undoing would lose that change")

func exists(root workspace.Root, name string) bool {
	_, err := root.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// firstMissing returns the shortest start of a path that does not exist yet.
func firstMissing(root workspace.Root, name string) string {
	for dir := path.Dir(name); dir != "." && !exists(root, dir); dir = path.Dir(name) {
		name = dir
	}
	return name
}

// pruneFolders removes the folders above name, up to top, that are empty.
func pruneFolders(root workspace.Root, name, top string) {
	for name != top && name != "." {
		if name = path.Dir(name); root.Remove(name) != nil {
			return
		}
	}
}
