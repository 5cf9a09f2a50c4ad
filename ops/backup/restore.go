package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"bridge/internal/disk"
	"bridge/internal/secrets"
	"bridge/internal/text"
)

const (
	// stageDir is where files are unpacked. It is among the workspaces, which may be a volume of their own.
	stageDir     = ".restoring"
	lostAndFound = "lost+found"
)

type restorer struct {
	Job
	archive
	report
	// placed lists what has been put into the home, to be taken away after a failure.
	placed []string
}

// Restore brings a backup into an empty home and database, and returns what its user should be
// told. A failure leaves no rows and no files. The next start migrates an older schema.
func Restore(ctx context.Context, job Job) ([]string, error) {
	file, err := os.Open(job.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &restorer{Job: job}
	if r.archive, err = readArchive(file, job.Progress); err != nil {
		return nil, err
	}
	r.addLine("Restored the backup of %s into %s.", text.Local().Time(r.Taken, "Mon 2 Jan 2006 15:04 MST"), job.Settings.Home)
	if err := r.restore(ctx); err != nil {
		for _, path := range r.placed {
			err = errors.Join(err, os.RemoveAll(path))
		}
		return nil, err
	}
	for _, adopted := range r.Adopted {
		r.addLine("The adopted folder %s is not in the backup; see that it is at that path.", adopted)
	}
	r.addLine("Stop the Bridge that the backup came from, then start this one with the same BRIDGE_ variables for its settings.")
	return r.lines, nil
}

func (r *restorer) path(names ...string) string {
	return filepath.Join(r.Settings.Home, filepath.Join(names...))
}

func (r *restorer) restore(ctx context.Context) error {
	present, err := os.ReadDir(r.path(workspacesDir))
	if slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() != stageDir && e.Name() != lostAndFound }) {
		return text.Errorf("%s already holds data; restore into a new BRIDGE_HOME", r.path(workspacesDir))
	} else if ignoreMissing(err) != nil {
		return err
	}
	return r.withDatabase(ctx, r.load)
}

// load fills the empty database and home.
func (r *restorer) load(ctx context.Context, pool *pgxpool.Pool, conn *pgx.Conn) error {
	if err := r.makeTables(ctx, pool, conn); err != nil {
		return err
	}
	if err := r.placeKey(); err != nil {
		return err
	}
	stage := r.path(workspacesDir, stageDir)
	defer os.RemoveAll(stage)
	// A signal must not leave the commit's outcome unknown.
	return pgx.BeginFunc(context.WithoutCancel(ctx), conn, func(tx pgx.Tx) error {
		// These run side by side, since one waits for PostgreSQL and the other for the disk.
		var both errgroup.Group
		both.Go(func() error { return r.loadTables(ctx, tx) })
		both.Go(func() error { return r.unpackWorkspaces(ctx, stage) })
		if err := both.Wait(); err != nil {
			return err
		}
		if err := r.placeWorkspaces(stage); err != nil {
			return err
		}
		if err := r.placeSettings(); err != nil {
			return err
		}
		return disk.Sync(r.path())
	})
}

// place writes a new file in the home.
func (r *restorer) place(name string, content []byte) error {
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	r.placed = append(r.placed, file.Name())
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// placeKey never replaces a key, and makes sure that the one in force is the backup's.
func (r *restorer) placeKey() error {
	if _, err := os.Lstat(r.path(keyFile)); err != nil && r.Settings.SecretKey == "" {
		if key, err := fs.ReadFile(r, keyFile); err != nil {
			r.placed = append(r.placed, r.path(keyFile)) // opening the box makes one
		} else if err := r.place(keyFile, key); err != nil {
			return err
		}
	}
	box, err := secrets.Open(r.Settings.Home)
	if err != nil {
		return err
	}
	_, wrong := box.Unseal(manifestFile, r.KeyProof)
	switch _, absent := fs.Stat(r, keyFile); {
	case wrong == nil:
		r.addLine("The secret key is the backup's, so stored secrets and Undo work.")
	case r.WithoutKey:
		r.addLine("The secret key is not the backup's: old receipts cannot be undone, " +
			"and the first start names the secrets to enter again.")
	case absent == nil:
		return text.Errorf("the backup has its own secret key, and this home has another; "+
			"unset BRIDGE_SECRET_KEY and move %s away", r.path(keyFile))
	default:
		return text.Errorf("the backup needs the secret key that it was made with; "+
			"set BRIDGE_SECRET_KEY or copy the key to %s. If it is lost, add --without-key", r.path(keyFile))
	}
	return nil
}

// placeSettings keeps a file that is there, and does not let Bridge go back to the old database.
func (r *restorer) placeSettings() error {
	content, err := fs.ReadFile(r, settingsFile)
	if err != nil {
		return ignoreMissing(err)
	}
	if _, err := os.Lstat(r.path(settingsFile)); err == nil {
		r.addLine("This home's %s is kept. The backup's is beside it, as %[1]s.restored; "+
			"copy over what you need before you start.", settingsFile)
		return r.place(settingsFile+".restored", content)
	}
	databaseLine := regexp.MustCompile(`(?im)^\x{feff}?([ \t]*(url|database\.url|database)[ \t]*=.*postgres(ql)?://.*)$`)
	url := r.Settings.Database.URL
	if line := databaseLine.Find(content); line != nil && (url == "" || !bytes.Contains(line, []byte(`"`+url+`"`))) {
		r.addLine("In %s, database.url named the old database, and is commented out.", settingsFile)
		content = databaseLine.ReplaceAll(content, []byte("# $1"))
	}
	return r.place(settingsFile, content)
}

func (r *restorer) unpackWorkspaces(ctx context.Context, stage string) error {
	if err := errors.Join(os.RemoveAll(stage), os.MkdirAll(stage, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(stage)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range r.Reader.File {
		if name, ok := strings.CutPrefix(entry.Name, workspacesDir); ok {
			if err := errors.Join(ctx.Err(), unpack(root, filepath.Clean(name), entry)); err != nil {
				return text.Errorf("unpack %q: %w", entry.Name, err)
			}
		}
	}
	return nil
}

func (r *restorer) placeWorkspaces(stage string) error {
	workspaces, err := os.ReadDir(stage)
	for _, workspace := range workspaces {
		if workspace.Type() == fs.ModeSymlink {
			return text.Errorf("the backup's workspace %q is a link, which could lead anywhere; use another copy", workspace.Name())
		}
		place := r.path(workspacesDir, workspace.Name())
		if err := os.Rename(filepath.Join(stage, workspace.Name()), place); err != nil {
			return err
		}
		r.placed = append(r.placed, place)
	}
	return errors.Join(err, disk.Sync(r.path(workspacesDir)))
}

// unpack relies on root to refuse a name or a link that leads outside.
func unpack(root *os.Root, name string, entry *zip.File) error {
	mode := entry.Mode()
	if mode.IsDir() {
		return errors.Join(root.Mkdir(name, 0o700), root.Chmod(name, mode.Perm()|0o700))
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, 1<<16))
		return errors.Join(err, root.Symlink(string(target), name))
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	modified, timeErr := time.Parse(time.RFC3339Nano, entry.Comment)
	_, err = io.Copy(file, content)
	return errors.Join(err, timeErr, file.Chmod(mode.Perm()), root.Chtimes(name, modified, modified), file.Sync(), file.Close())
}
