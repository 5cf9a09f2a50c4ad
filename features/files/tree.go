package files

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// tree is a file, a link, or a folder with all that is in it.
type tree struct {
	top     string
	entries []entry // each folder before what it holds
	bytes   int64
}

const (
	maxEntries = 200_000
	// entryBytes is the most that an archive takes for an entry, beside its name and content.
	entryBytes = 2560
	// headerRoom is how far those may take an archive past the size of the largest file.
	headerRoom = 48 << 20
)

type entry struct {
	name string
	info fs.FileInfo
	link string
}

// scan reads the tree at a path as a person wrote it. It follows no link at or below it.
func scan(ctx context.Context, root workdir.Root, name string) (tree, error) {
	top, err := root.ResolveEntry(name)
	if err != nil {
		return tree{}, err
	}
	if top == "." {
		return tree{}, text.Errorf("that is the workspace itself; name a file or folder in it")
	}
	t := tree{top: top}
	err = t.add(ctx, root, top)
	return t, workdir.Explain(top, err)
}

func (t *tree) add(ctx context.Context, root workdir.Root, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if len(t.entries) == maxEntries {
		return text.Errorf("it holds more than the limit of %d files and folders; take a part at a time", maxEntries)
	}
	e := entry{name: name, info: info}
	var children []fs.DirEntry
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		e.link, err = root.Readlink(name)
	case fs.ModeDir:
		children, err = fs.ReadDir(root.FS(), name)
	default:
		t.bytes += info.Size()
	}
	t.entries = append(t.entries, e)
	for _, child := range children {
		if err := t.add(ctx, root, path.Join(name, child.Name())); err != nil {
			return err
		}
	}
	return err
}

// hashedBytes is the largest file that a fingerprint reads; of a larger one it takes the time.
const hashedBytes = 1 << 20

// fingerprint changes when anything in the tree does, but not when the tree is moved.
func (t tree) fingerprint(root workdir.Root) string {
	sum := sha256.New()
	for _, e := range t.entries {
		fmt.Fprintf(sum, "%q %v %q\n", strings.TrimPrefix(e.name, t.top), e.info.Mode().Type(), e.link)
		if !e.info.Mode().IsRegular() {
			continue
		}
		if e.info.Size() <= hashedBytes {
			if content, err := root.Read(e.name); err == nil {
				fmt.Fprintf(sum, "%x\n", sha256.Sum256(content))
				continue
			}
		}
		fmt.Fprintln(sum, e.info.Size(), e.info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// pack returns the tree as a tar archive. It reports false if unpacking could not bring it back.
func (t tree) pack(root workdir.Root) ([]byte, bool) {
	size := t.bytes + int64(len(t.entries)+1)*entryBytes
	if t.bytes > root.MaxFile || size > root.MaxFile+headerRoom {
		return nil, false
	}
	var archive bytes.Buffer
	archive.Grow(int(size))
	w := tar.NewWriter(&archive)
	for _, e := range t.entries {
		header, err := tar.FileInfoHeader(e.info, e.link)
		if err != nil || e.info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return nil, false
		}
		var content []byte
		if e.info.Mode().IsRegular() {
			content, err = root.Read(e.name)
		}
		header.Name, header.Size, header.Format = e.name, int64(len(content)), tar.FormatPAX
		if err != nil || w.WriteHeader(header) != nil {
			return nil, false
		}
		_, _ = w.Write(content) // the size is as in the header, and a buffer takes all
	}
	err := w.Close()
	return archive.Bytes(), err == nil
}

// remove deletes the tree's entries, and so nothing that has come since it was read.
func (t tree) remove(root workdir.Root) error {
	for i, e := range slices.Backward(t.entries) {
		if err := root.Remove(e.name); err != nil && i == len(t.entries)-1 {
			return workdir.Explain(e.name, err)
		} else if err != nil {
			return action.Partly(workdir.Explain(e.name, err))
		}
	}
	return action.Partly(workdir.Explain(t.top, root.SyncDir(path.Dir(t.top))))
}

// stamp is the tree's state in its place.
func (t tree) stamp(root workdir.Root) string { return t.top + " " + t.fingerprint(root) }
