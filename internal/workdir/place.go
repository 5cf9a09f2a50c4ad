package workdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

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
