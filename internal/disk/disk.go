// Package disk makes writes durable.
package disk

import (
	"crypto/rand"
	"errors"
	"os"
	"path"
	"strings"
	"syscall"
)

// Sync makes a file's content, or a folder's entries, survive a loss of power.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// A draft is a hidden file that gets its real name once it is whole. Its writer holds a lock on
// it, so one without a lock has been left by a crash.

const (
	draftPrefix = ".bridge-"
	// draftLetters is the alphabet of [rand.Text], and draftLength the length of its result.
	draftLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	draftLength  = 26
)

// NewDraft creates a draft in a folder of root. It must stay open until it has been renamed or removed.
func NewDraft(root *os.Root, folder string) (file *os.File, name string, err error) {
	name = path.Join(folder, draftPrefix+rand.Text()[:draftLength])
	if file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, "", err
	}
	_ = lock(file) // On a file system without locks, RemoveLostDrafts removes nothing.
	return file, name, nil
}

func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

// IsDraft reports whether a file's own name is that of a draft.
func IsDraft(name string) bool {
	random, found := strings.CutPrefix(name, draftPrefix)
	return found && len(random) == draftLength && strings.Trim(random, draftLetters) == ""
}

// RemoveLostDrafts removes, as far as it can, the drafts in a folder that nobody is writing.
func RemoveLostDrafts(root *os.Root, folder string) {
	dir, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if IsDraft(name) {
			removeUnlessLocked(root, path.Join(folder, name))
		}
	}
}

func removeUnlessLocked(root *os.Root, name string) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if lock(file) == nil {
		_ = root.Remove(name)
	}
}
