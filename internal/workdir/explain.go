package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"bridge/internal/text"
)

// Explain rewords a file system error for a person, without the folder's own location.
func Explain(name string, err error) error {
	switch {
	case err == nil:
		return nil
	// os.Root exports no error for this.
	case strings.Contains(cause(err).Error(), "escapes from parent"):
		return text.Errorf("%q is a link to somewhere outside the workspace", name)
	}
	return fmt.Errorf("%q: %w", name, cause(err))
}

// cause strips the paths off an error, and makes the commonest errors translatable.
func cause(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return cause(wrapped.Err)
	} else if wrapped, ok := errors.AsType[*os.LinkError](err); ok {
		return cause(wrapped.Err)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return reworded{text.Errorf("file does not exist"), err}
	case errors.Is(err, fs.ErrPermission):
		return reworded{text.Errorf("permission denied"), err}
	case errors.Is(err, syscall.ENOSPC):
		return reworded{text.Errorf("the disk is full; free some space, then try again"), err}
	}
	return err
}

// reworded is an error with a new message. [errors.Is] still matches the original.
type reworded struct{ words, original error }

func (e reworded) Error() string        { return e.words.Error() }
func (e reworded) Unwrap() error        { return e.words }
func (e reworded) Is(target error) bool { return errors.Is(e.original, target) }
