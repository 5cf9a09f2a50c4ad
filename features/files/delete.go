package files

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/disk"
	"bridge/internal/text"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

func deleteAction() *action.Action {
	return action.New(action.Spec[pathInput]{
		ID: "delete_file", Title: "Delete", Description: "Delete a file, or a folder with all in it.",
		Capability: capability, Risk: action.Destructive, Why: "This deletes it.",
		Everyday: &action.Form{Fields: "path"}, Small: &action.Form{Description: "Delete a whole file.", Fields: "path"},
		Resolve: withRoot(resolvePath), Preview: withRoot(previewDelete), Apply: withRoot(applyDelete), Restore: restoring(restoreDelete),
	})
}

// deleted is the stamp that a deletion leaves.
const deleted = "deleted"

func previewDelete(ctx context.Context, _ action.Env, root workdir.Root, in pathInput) (action.Preview, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Preview{}, err
	}
	preview := action.Preview{Preview: db.Preview{Target: t.top}, Stamp: t.stamp(root), Leaves: deleted}
	preview.Before, preview.Undoable = t.pack(root)
	preview.From = trust.OutsideIf(root.Marks.IsOutside(t.top) ||
		slices.ContainsFunc(t.entries, func(e entry) bool { return root.Marks.NameIsOutside(e.name) }))
	if content, isText := t.text(root); isText {
		preview.Detail, preview.Diff = textedit.Diff(t.top, content, nil), true
	} else {
		preview.Detail = t.show()
	}
	return preview, nil
}

// text returns the content of a tree that is one small text file.
func (t tree) text(root workdir.Root) (content []byte, isText bool) {
	if !t.entries[0].info.Mode().IsRegular() || t.bytes > hashedBytes {
		return nil, false
	}
	content, err := root.Read(t.top)
	return content, err == nil && textedit.IsText(content)
}

// show lists a tree's entries.
func (t tree) show() string {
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
	return listing.String()
}

func applyDelete(ctx context.Context, env action.Env, root workdir.Root, in pathInput) (action.Outcome, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(t.stamp(root)); err != nil {
		return action.Outcome{}, err
	}
	receipt := env.Say.Sprintf("Deleted %s.", action.Stress(t.top))
	return action.Outcome{Text: env.Say.Sprintf("Deleted."), Receipt: receipt, Stamp: deleted}, t.remove(root)
}

func restoreDelete(ctx context.Context, root workdir.Root, in pathInput, saved action.Saved) error {
	name, err := root.ResolveEntry(in.Path)
	if err != nil {
		return err
	}
	return unpack(ctx, root, name, saved.Before)
}

// entriesOf yields the headers of an archive that [tree.pack] has made, each with its content.
func entriesOf(archive []byte) iter.Seq2[*tar.Header, io.Reader] {
	return func(yield func(*tar.Header, io.Reader) bool) {
		r := tar.NewReader(bytes.NewReader(archive))
		// The archive has been sealed since it was written, so the only error is its end.
		for header, err := r.Next(); err == nil && yield(header, r); {
			header, err = r.Next()
		}
	}
}

// unpack brings a deleted tree back. Some of it may be there, after a crash in the deleting or in
// an earlier unpacking, but nothing else may be.
func unpack(ctx context.Context, root workdir.Root, top string, archive []byte) error {
	present, err := remainsOf(ctx, root, top, archive)
	if err != nil {
		return err
	}
	var folders []*tar.Header
	for header, content := range entriesOf(archive) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			folders = append(folders, header)
		}
		if err := unpackEntry(root, header, content, present[header.Name]); err != nil {
			return err
		}
	}
	for _, folder := range slices.Backward(folders) {
		if err := root.Chmod(folder.Name, folder.FileInfo().Mode().Perm()); err != nil {
			return workdir.Explain(folder.Name, err)
		}
	}
	return workdir.Explain(top, root.SyncDir(path.Dir(top)))
}

func unpackEntry(root workdir.Root, header *tar.Header, content io.Reader, present bool) error {
	name, mode := header.Name, header.FileInfo().Mode().Perm()
	switch {
	case header.Typeflag == tar.TypeDir:
		return workdir.Explain(name, root.MkdirAll(name, mode|0o700))
	case header.Typeflag == tar.TypeSymlink && present:
		return nil
	case header.Typeflag == tar.TypeSymlink:
		return workdir.Explain(name, errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.Symlink(header.Linkname, name)))
	case !present:
		if err := root.Create(name, content, mode); err != nil {
			return err
		}
	}
	return workdir.Explain(name, root.Chtimes(name, header.ModTime, header.ModTime))
}

// remainsOf returns the archive's entries that are in place, and fails if anything else is.
func remainsOf(ctx context.Context, root workdir.Root, top string, archive []byte) (present map[string]bool, err error) {
	disk.RemoveLostDrafts(root.Root, path.Dir(top))
	if !root.Exists(top) {
		return present, nil
	}
	t, err := scan(ctx, root, top)
	if err != nil {
		return nil, err
	}
	others := map[string]entry{}
	for _, e := range t.entries {
		if e.info.IsDir() {
			disk.RemoveLostDrafts(root.Root, e.name)
		}
		if !disk.IsDraft(e.info.Name()) {
			others[e.name] = e
		}
	}
	present = map[string]bool{}
	for header, content := range entriesOf(archive) {
		if e, found := others[header.Name]; found && e.equals(root, header, content) {
			present[header.Name] = true
			delete(others, header.Name)
		}
	}
	if len(others) > 0 {
		return nil, text.Errorf("there is a new %q, which undoing would overwrite", top)
	}
	return present, nil
}

func (e entry) equals(root workdir.Root, header *tar.Header, content io.Reader) bool {
	if e.info.Mode().Type() != header.FileInfo().Mode().Type() || e.link != header.Linkname {
		return false
	}
	if e.info.Mode().Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
		return true
	}
	now, err := root.Read(e.name)
	before, _ := io.ReadAll(content) // it is in memory
	return err == nil && bytes.Equal(now, before)
}
