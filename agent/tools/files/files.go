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
)

var capability = action.Capability{Name: "files"}

// Actions returns the actions, in the order in which the model sees them.
func Actions(redactor *redact.Redactor) []*action.Action {
	r := reader{redactor}
	return []*action.Action{
		reading("list_files", "List files", "List a folder of the workspace.", list),
		reading("search_files", "Search files", "Find literal text in file names and contents, in any case.", r.search),
		reading("read_file", "Read file", "Read a text file.", r.read),
		action.New(Write), action.New(edit), action.New(Move), action.New(Delete),
	}
}

// inRoot is a step of an action, with the workspace open.
type inRoot[In, Out any] = func(context.Context, action.Env, workspace.Root, In) (Out, error)

func reading[In any](id, title, description string, apply inRoot[In, action.Outcome]) *action.Action {
	return action.New(action.Spec[In]{ID: id, Title: title, Description: description, Capability: capability, Apply: rooted(apply)})
}

// rooted opens the workspace for the time of one call.
func rooted[In, Out any](fn inRoot[In, Out]) func(context.Context, action.Env, In) (Out, error) {
	return func(ctx context.Context, env action.Env, in In) (Out, error) {
		return workspace.With(env.Folder, func(root workspace.Root) (Out, error) { return fn(ctx, env, root, in) })
	}
}

// restoring is rooted for a Restore.
func restoring[In any](fn func(context.Context, workspace.Root, In, action.Saved) error) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, in In, saved action.Saved) error {
		_, err := workspace.With(env.Folder, func(root workspace.Root) (struct{}, error) { return struct{}{}, fn(ctx, root, in, saved) })
		return err
	}
}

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
