package files

import (
	"context"
	"fmt"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/workspace"
	"bridge/db"
	"bridge/internal/text"
)

// DeleteInput is the input of [Delete].
type DeleteInput struct {
	Path string `json:"path"`
}

// Delete removes a file or a folder.
var Delete = action.Spec[DeleteInput]{
	ID: "delete_file", Title: "Delete", Description: "Delete a file, or a folder with all in it.",
	Capability: capability, Risk: action.Destructive,
	Preview: rooted(previewDelete), Apply: rooted(applyDelete), Restore: restoring(restoreDelete),
}

func previewDelete(ctx context.Context, _ action.Env, root workspace.Root, in DeleteInput) (action.Preview, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Preview{}, err
	}
	preview := action.Preview{Preview: db.Preview{Target: t.top}, Stamp: t.top + " " + t.fingerprint(root)}
	preview.Before, preview.Undoable = t.pack(root)
	if t.entries[0].info.Mode().IsRegular() && t.bytes <= hashedBytes {
		if content, err := root.Read(t.top); err == nil && isText(content) {
			preview.Detail, preview.Diff = Diff(t.top, content, nil), true
			return preview, nil
		}
	}
	var listing strings.Builder
	for _, e := range t.entries {
		switch {
		case e.info.IsDir():
			fmt.Fprintf(&listing, "%s/\n", e.name)
		case e.link != "":
			fmt.Fprintf(&listing, "%s (only the link to %s)\n", e.name, e.link)
		default:
			fmt.Fprintf(&listing, "%s (%d bytes)\n", e.name, e.info.Size())
		}
	}
	preview.Detail = listing.String()
	return preview, nil
}

func applyDelete(_ context.Context, env action.Env, root workspace.Root, in DeleteInput) (action.Outcome, error) {
	name, err := root.ResolveEntry(in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	if err = root.RemoveAll(name); err == nil {
		err = root.SyncDir(path.Dir(name))
	}
	return action.Outcome{Text: env.Say.Sprintf("Deleted.")}, workspace.Explain(name, err)
}

func restoreDelete(_ context.Context, root workspace.Root, in DeleteInput, saved action.Saved) error {
	name, err := root.ResolveEntry(in.Path)
	if err != nil {
		return err
	}
	if exists(root, name) {
		return text.Errorf("there is a new %q, which undoing would overwrite", name)
	}
	return unpack(root, saved.Before)
}
