// Package files holds the actions on a workspace's files.
package files

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/internal/redact"
	"bridge/internal/workdir"
	"bridge/llm"
)

var capability = action.Capability{Name: "files", Rank: 4, From: trust.Own}

// New returns the feature. Its actions are in the order in which the model sees them.
// unpackedMiB is limits.unpacked_mib.
func New(redactor *redact.Redactor, unpackedMiB int) feature.Feature {
	r, w := reader{redactor}, writer{redactor, unpackedMiB, new(lastMade)}
	read := reading("read_file", "Read file", "Read a list, note or document.", "path offset?", r.read)
	read.Resolve = withRoot(resolveRead)
	read.Small = &action.Form{
		Name: "open_file", Fields: "path",
		Examples: []llm.Example{
			{Says: "礼物清单里有什么？", Input: `{"path":"礼物.md"}`},
		},
	}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(read), addAction(w), removeAction(w), writeAction(w), editAction(w),
			action.New(reading("list_files", "List files", "List a folder.", "path?", list)),
			action.New(reading("search_files", "Search files", "Find exact text in files.", "query path?", r.search)),
			moveAction(), deleteAction(), trustAction(), saveAction(w), uploadAction(),
		},
		Pages: r.pages(), Downloads: []feature.Download{{Name: "file", Open: download}},
		Mentions: mentions,
		Commands: []command.Command{{
			Name: "trust", Args: "PATH", Summary: "Count a file as your own text", Capability: capability, Run: trustCommand,
		}},
		Finders:  []action.Finder{{Capability: capability, Find: r.find}},
		Snapshot: listing,
	}
}

// inRoot is a step of an action, with the workspace open.
type inRoot[In, Out any] = func(context.Context, action.Env, workdir.Root, In) (Out, error)

func reading[In any](id, title, description, fields string, apply inRoot[In, action.Outcome]) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Everyday: &action.Form{Fields: fields},
		Capability: capability, Apply: withRoot(apply),
	}
}

// withRoot opens the workspace for the time of one call.
func withRoot[In, Out any](fn inRoot[In, Out]) func(context.Context, action.Env, In) (Out, error) {
	return func(ctx context.Context, env action.Env, in In) (Out, error) {
		return action.InFolder(ctx, env, func(root workdir.Root) (Out, error) { return fn(ctx, env, root, in) })
	}
}

// restoring is withRoot for a Restore.
func restoring[In any](
	fn func(context.Context, workdir.Root, In, action.Saved) error,
) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, in In, saved action.Saved) error {
		_, err := workdir.With(env.Folder, func(root workdir.Root) (struct{}, error) { return struct{}{}, fn(ctx, root, in, saved) })
		return err
	}
}

// pruneFolders removes the folders above name, up to top, that are empty.
func pruneFolders(root workdir.Root, name, top string) {
	for name != top && name != "." {
		name = path.Dir(name)
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
