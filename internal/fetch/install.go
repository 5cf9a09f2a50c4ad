package fetch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"bridge/internal/disk"
)

// Installed reports whether [Install] has made the folder.
func Installed(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

// Install makes folder, unless it is there. build fills out, which is then renamed to folder. What build leaves in downloads is
// kept for the next try, until one succeeds. If another caller, in any process, is already building, Install calls waiting and
// waits for it.
func Install(ctx context.Context, folder string, waiting func(), build func(downloads, out string) error) error {
	if Installed(folder) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	lock := flock.New(folder + ".lock")
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		waiting()
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	if Installed(folder) {
		return nil
	}
	downloads, out := folder+".downloads", folder+".new"
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755), os.MkdirAll(downloads, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(out)
	if err := build(downloads, out); err != nil {
		return err
	}
	if err := syncFiles(out); err != nil {
		return err
	}
	if err := os.Rename(out, folder); err != nil {
		return err
	}
	return os.RemoveAll(downloads)
}

func syncFiles(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := disk.Sync(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
