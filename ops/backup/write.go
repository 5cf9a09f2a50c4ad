package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"bridge/internal/disk"
	"bridge/internal/secrets"
	"bridge/internal/text"
)

type writer struct {
	Job
	manifest
	report
	box   *secrets.Box
	zip   *zip.Writer
	draft fs.FileInfo
	files int
	// added holds the names of the workspaces' entries.
	added map[string]bool
}

// Write makes a backup, and returns what its user should be told. The file appears only once it is whole.
func Write(ctx context.Context, job Job) (_ []string, err error) {
	if _, err := os.Stat(filepath.Join(job.Settings.Home, "postgres")); err != nil && job.Settings.Database.URL == "" {
		return nil, text.Errorf("%s has no database; set BRIDGE_HOME and database.url as they are for the server", job.Settings.Home)
	}
	w := &writer{Job: job, manifest: manifest{Format: format}, added: map[string]bool{}}
	if w.box, err = secrets.OpenExisting(job.Settings.Home); err != nil {
		return nil, err
	}
	if err := w.mayReplace(); err != nil {
		return nil, err
	}
	size, err := w.write(ctx)
	if err != nil {
		return nil, err
	}
	w.addLine("Saved %s (%s): the database, the settings and the workspaces, with %d {file|files}.",
		job.File, humanize.IBytes(uint64(size)), w.files)
	for _, adopted := range w.Adopted {
		w.addLine("The files of the adopted folder %s are NOT in it; back them up yourself.", adopted)
	}
	switch {
	case job.Settings.SecretKey != "":
		w.addLine("The secret key is NOT in it. A restore needs the same BRIDGE_SECRET_KEY, so keep a copy of that.")
	case job.WithoutKey:
		w.addLine("The secret key is NOT in it. A restore needs %s, so keep a copy of that.", filepath.Join(job.Settings.Home, keyFile))
	default:
		w.addLine("The secret key IS in it: whoever has this file can read your tokens and passwords. --without-key leaves the key out.")
	}
	return w.lines, nil
}

// write makes the file from a draft beside it, and removes the drafts that a crash has left there.
func (w *writer) write(ctx context.Context) (size int64, err error) {
	folder, err := os.OpenRoot(filepath.Dir(w.File))
	if err != nil {
		return 0, text.Errorf("%w; give a file in a folder that you can write", err)
	}
	defer folder.Close()
	disk.RemoveLostDrafts(folder, ".")
	draft, name, err := disk.NewDraft(folder, ".")
	if err != nil {
		return 0, text.Errorf("%w; give a file in a folder that you can write", err)
	}
	defer draft.Close()
	defer func() { _ = folder.Remove(name) }() // a rename has taken it already
	if err := errors.Join(w.fill(ctx, draft), draft.Sync()); err != nil {
		return 0, err
	}
	size, err = draft.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if err := folder.Rename(name, filepath.Base(w.File)); err != nil {
		return 0, err
	}
	return size, disk.Sync(folder.Name())
}

// mayReplace refuses to replace another kind of file, or a backup that has what this one would lack.
func (w *writer) mayReplace() error {
	if info, err := os.Stat(w.File); err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	earlier, err := zip.OpenReader(w.File)
	var its manifest
	if err == nil {
		defer earlier.Close()
		its, err = readManifest(&earlier.Reader)
	}
	if err != nil {
		return text.Errorf("%s exists and is not a Bridge backup; give another file name", w.File)
	}
	if _, err := w.box.Unseal(manifestFile, its.KeyProof); err != nil {
		return text.Errorf("%s was made under another secret key, which may be lost with it; give another file name", w.File)
	}
	workspaces := filepath.Join(w.Settings.Home, workspacesDir)
	present, _ := os.ReadDir(workspaces)
	present = slices.DeleteFunc(present, func(e fs.DirEntry) bool { return e.Name() == lostAndFound })
	isFile := func(f *zip.File) bool { return strings.HasPrefix(f.Name, workspacesDir) && !f.Mode().IsDir() }
	if len(present) == 0 && slices.ContainsFunc(earlier.File, isFile) {
		return text.Errorf("%s is empty, but %s has files from it; mount that folder, or give another file name", workspaces, w.File)
	}
	return nil
}

func (w *writer) fill(ctx context.Context, draft *os.File) (err error) {
	if w.draft, err = draft.Stat(); err != nil {
		return err
	}
	hash := sha256.New()
	w.zip = zip.NewWriter(io.MultiWriter(&countingFile{file: draft, progress: w.Progress}, hash))
	// The rows come first, so that every file that they name is already there.
	if err := w.withDatabase(ctx, w.addTables); err != nil {
		return err
	}
	if err := w.checkNotInAdopted(draft.Name()); err != nil {
		return err
	}
	// A file that is moved to a folder which has been read is found by the next pass.
	for pass, known := 0, -1; pass < maxPasses && known < len(w.added); pass++ {
		known = len(w.added)
		if err := w.addWorkspaces(ctx); err != nil {
			return err
		}
	}
	if err := w.addSettings(); err != nil {
		return err
	}
	entry, err := w.create(manifestFile, 0o600, w.Taken)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(entry).Encode(w.manifest), w.zip.Close()); err != nil {
		return err
	}
	_, err = draft.Write(hash.Sum(nil))
	return err
}

// maxPasses bounds the search for new files in workspaces that keep changing.
const maxPasses = 5

func (w *writer) errInWorkspace() error {
	return text.Errorf("%s is inside a workspace, where the model could read it; give another place", w.File)
}

// checkNotInAdopted refuses a file in an adopted folder. Those are not read, so addEntry would not notice it there.
func (w *writer) checkNotInAdopted(draft string) error {
	at, err := filepath.Abs(draft)
	if err == nil {
		at, err = filepath.EvalSymlinks(at)
	}
	for _, folder := range w.Adopted {
		if inside, err := filepath.Rel(folder, at); err == nil && filepath.IsLocal(inside) {
			return w.errInWorkspace()
		}
	}
	return err
}

func (w *writer) create(name string, mode fs.FileMode, modified time.Time) (io.Writer, error) {
	// ZIP's own time is in seconds, and a card compares its target's to the nanosecond.
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified, Comment: modified.Format(time.RFC3339Nano)}
	header.SetMode(mode)
	return w.zip.CreateHeader(header)
}

func (w *writer) addBytes(name string, mode fs.FileMode, content []byte) error {
	entry, err := w.create(name, mode, w.Taken)
	if err == nil {
		_, err = entry.Write(content)
	}
	return err
}

func (w *writer) addSettings() error {
	w.KeyProof = w.box.Seal(manifestFile, "")
	names := []string{settingsFile}
	if !w.WithoutKey && w.Settings.SecretKey == "" {
		names = append(names, keyFile)
	}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(w.Settings.Home, name))
		if err == nil {
			err = w.addBytes(name, 0o600, content)
		}
		if err := ignoreMissing(err); err != nil {
			return err
		}
	}
	return nil
}

// ignoreMissing returns nil for a file that is not there, since Bridge may delete one at any time.
func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *writer) addWorkspaces(ctx context.Context) error {
	entries, err := os.ReadDir(filepath.Join(w.Settings.Home, workspacesDir))
	for _, entry := range entries {
		if err := ignoreMissing(w.addWorkspace(ctx, entry.Name())); err != nil {
			return err
		}
	}
	return ignoreMissing(err)
}

// addWorkspace follows a link that stands for the whole workspace, as Bridge does, and no other.
func (w *writer) addWorkspace(ctx context.Context, name string) error {
	path := filepath.Join(w.Settings.Home, workspacesDir, name)
	top, err := filepath.EvalSymlinks(path)
	if err != nil {
		if _, gone := os.Lstat(path); gone == nil {
			return text.Errorf("%s is a link that leads nowhere; mount its folder, or remove the link", path)
		}
		return err
	}
	info, err := os.Stat(top)
	if err != nil || name == lostAndFound || name == stageDir {
		return err
	}
	folder := top
	if !info.IsDir() {
		folder = filepath.Dir(top) // a loose file among the workspaces
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if entry := workspacesDir + name + strings.TrimPrefix(path, top); err == nil && !w.added[entry] {
			inside, _ := filepath.Rel(folder, path)
			if err = w.addEntry(root, inside, entry); err == nil {
				w.added[entry] = true
			}
		}
		return errors.Join(ctx.Err(), ignoreMissing(err))
	})
}

// addEntry leaves out sockets, pipes and devices.
func (w *writer) addEntry(root *os.Root, path, name string) error {
	info, err := root.Lstat(path)
	switch {
	case err != nil:
		return err
	case os.SameFile(info, w.draft):
		return w.errInWorkspace()
	case info.IsDir():
		_, err = w.create(name+"/", info.Mode(), info.ModTime())
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(path)
		if err != nil {
			return err
		}
		return w.addBytes(name, info.Mode(), []byte(target))
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	entry, err := w.create(name, info.Mode(), info.ModTime())
	if err == nil {
		w.files++
		_, err = io.Copy(entry, file)
	}
	return err
}
