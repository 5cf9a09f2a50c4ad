// Package disk makes writes durable.
package disk

import (
	"errors"
	"os"
)

// Sync makes a file's content, or a folder's entries, survive a loss of power.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
