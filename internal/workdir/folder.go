// Package workdir is the folder that a dialog works in. Nothing here reaches outside it,
// by a path or by a link.
package workdir

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"bridge/internal/disk"
	"bridge/internal/text"
)

// Folder is a workspace's place on disk.
type Folder struct {
	// Dir is absolute. It is created when first opened.
	Dir string
	// MaxFile is the size in bytes of the largest file that is read or written.
	MaxFile int64
	// Marks is nil until they have been read.
	Marks Marks
}

// Root is an open Folder. Its paths come from [Root.Resolve].
type Root struct {
	*os.Root
	MaxFile int64
	Marks   Marks
}

// Open opens the folder, which the caller must close. Its error can be shown.
func (f Folder) Open() (Root, error) {
	root, err := os.OpenRoot(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(f.Dir, 0o700); err == nil {
			root, err = os.OpenRoot(f.Dir)
		}
	}
	if err != nil {
		return Root{}, text.Errorf("the workspace's folder cannot be opened: %w", cause(err))
	}
	return Root{root, f.MaxFile, f.Marks}, nil
}

// With calls fn with the folder open.
func With[T any](f Folder, fn func(Root) (T, error)) (result T, err error) {
	root, err := f.Open()
	if err != nil {
		return result, err
	}
	defer root.Close()
	return fn(root)
}

// FS is like that of [os.Root], but also takes names that are not UTF-8.
func (r Root) FS() fs.FS { return anyNames{r.Root} }

type anyNames struct{ root *os.Root }

func (a anyNames) Stat(name string) (fs.FileInfo, error) { return a.root.Stat(name) }

func (a anyNames) Open(name string) (fs.File, error) {
	file, err := a.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Resolve returns the canonical form of a path that a person or model wrote: clean, and
// with every link followed. The file need not exist.
func (r Root) Resolve(name string) (string, error) {
	clean := path.Clean(name)
	if !filepath.IsLocal(clean) {
		return "", text.Errorf("%q is outside the workspace; give a path inside it, such as notes/today.md", name)
	}
	_, err := r.Stat(clean)
	if errors.Is(err, fs.ErrNotExist) && clean != "." {
		if _, err := r.Lstat(clean); err == nil {
			return "", text.Errorf("%q is a link to something that does not exist", name)
		}
		return r.ResolveEntry(clean)
	} else if err != nil {
		return "", Explain(name, err)
	}
	top, topErr := filepath.EvalSymlinks(r.Name())
	target, err := filepath.EvalSymlinks(filepath.Join(r.Name(), clean))
	if err := errors.Join(topErr, err); err != nil {
		return "", Explain(name, err)
	}
	return filepath.Rel(top, target)
}

// ResolveEntry is Resolve, except that a link at the end stands for itself.
func (r Root) ResolveEntry(name string) (string, error) {
	clean := path.Clean(name)
	if !filepath.IsLocal(clean) || clean == "." {
		return r.Resolve(name)
	}
	dir, err := r.Resolve(path.Dir(clean))
	return path.Join(dir, path.Base(clean)), err
}

// OpenRegular opens a file for reading, and refuses anything else, such as a pipe that would
// block for ever.
func (r Root) OpenRegular(name string) (*os.File, fs.FileInfo, error) {
	file, err := r.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, Explain(name, err)
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = text.Errorf("it is a folder, not a file")
	} else if err == nil && !info.Mode().IsRegular() {
		err = text.Errorf("it is not an ordinary file")
	}
	if err != nil {
		file.Close()
		return nil, nil, Explain(name, err)
	}
	return file, info, nil
}

// Read returns a whole file, up to the size limit.
func (r Root) Read(name string) ([]byte, error) {
	file, info, err := r.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := r.CheckSize(name, info.Size()); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, r.MaxFile))
	return content.Bytes(), Explain(name, err)
}

// CheckSize refuses a size past the limit.
func (r Root) CheckSize(name string, size int64) error {
	if size > r.MaxFile {
		return text.Errorf("%q is larger than the limit of %d MiB (limits.file_mib)", name, r.MaxFile>>20)
	}
	return nil
}

// Write replaces a file all at once, keeping its permissions, and creates its folders. The
// content is on disk when it returns.
func (r Root) Write(name string, content io.Reader) error {
	mode := fs.FileMode(0o644)
	if info, err := r.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	disk.RemoveLostDrafts(r.Root, path.Dir(name))
	return r.writeDraft(name, content, mode, r.Rename)
}

// Create is Write for a file that must not exist yet.
func (r Root) Create(name string, content io.Reader, mode fs.FileMode) error {
	return r.writeDraft(name, content, mode, r.Link)
}

func (r Root) writeDraft(name string, content io.Reader, mode fs.FileMode, publish func(from, to string) error) (err error) {
	defer func() { err = Explain(name, err) }()
	dir := path.Dir(name)
	if err := r.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, temporary, err := disk.NewDraft(r.Root, dir)
	if err != nil {
		return err
	}
	defer file.Close()                         // after Sync, it has nothing left to report
	defer func() { _ = r.Remove(temporary) }() // it is already gone after a rename
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Chmod(mode), file.Sync()); err != nil {
		return err
	}
	if err := publish(temporary, name); err != nil {
		return err
	}
	return r.SyncDir(dir)
}

// SyncDir makes the entries of a folder survive a power cut.
func (r Root) SyncDir(dir string) error {
	folder, err := r.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// MirrorDir is where a workspace's dialogs are mirrored. They may quote anything, so it is in
// the inbox, which a model reads only as outside text and with consent.
const MirrorDir = "inbox/.history"

// Path returns the absolute path of a workspace's folder. An adopted folder has one already, and
// any other is inside base.
func Path(base, folder string) string {
	if filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(base, folder)
}

// RemoveIn removes a file or a folder from the workspace at [Path], if it is there.
func RemoveIn(base, folder, name string) error {
	root, err := os.OpenRoot(Path(base, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return Explain(folder, err)
	}
	defer root.Close()
	if _, err := root.Lstat(name); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil // What cannot be reached from the root was not written through it.
	}
	return Explain(name, root.RemoveAll(name))
}
