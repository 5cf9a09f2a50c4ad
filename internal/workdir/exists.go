package workdir

import (
	"errors"
	"io/fs"
	"path"
)

// Exists reports whether a name is taken, if only by a broken link.
func (r Root) Exists(name string) bool {
	_, err := r.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// FirstMissing returns the shortest start of a path that does not exist yet.
func (r Root) FirstMissing(name string) string {
	for dir := path.Dir(name); dir != "." && !r.Exists(dir); dir = path.Dir(name) {
		name = dir
	}
	return name
}
