package files

import (
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

type deleteInput struct {
	Path string `json:"path"`
}

func deleteAction() *action.Action {
	return action.New(action.Spec[deleteInput]{
		ID: "delete_file", Title: "Delete", Description: "Delete a file, or a folder with all in it.",
		Capability: capability, Risk: action.Destructive,
		Everyday: &action.Form{Fields: "path"}, Small: &action.Form{Description: "Delete a whole file.", Fields: "path"},
		Resolve: withRoot(resolveDelete), Preview: withRoot(previewDelete), Apply: withRoot(applyDelete), Restore: restoring(restoreDelete),
	})
}

// deleted is the stamp that a deletion leaves.
const deleted = "deleted"

func previewDelete(ctx context.Context, _ action.Env, root workdir.Root, in deleteInput) (action.Preview, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Preview{}, err
	}
	preview := action.Preview{Preview: db.Preview{Target: t.top}, Stamp: t.stamp(root), Leaves: deleted}
	preview.Before, preview.Undoable = t.pack(root)
	if t.entries[0].info.Mode().IsRegular() && t.bytes <= hashedBytes {
		if content, err := root.Read(t.top); err == nil && textedit.IsText(content) {
			preview.Detail, preview.Diff = textedit.Diff(t.top, content, nil), true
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

func applyDelete(ctx context.Context, env action.Env, root workdir.Root, in deleteInput) (action.Outcome, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(t.stamp(root)); err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: env.Say.Sprintf("Deleted."), Stamp: deleted}, t.remove(root)
}

func restoreDelete(ctx context.Context, root workdir.Root, in deleteInput, saved action.Saved) error {
	name, err := root.ResolveEntry(in.Path)
	if err != nil {
		return err
	}
	return unpack(ctx, root, name, saved.Before)
}
