package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"bridge/internal/backoff"
)

const (
	controlLock = "control.lock"
	clientsLock = "clients.lock"
	serverLock  = "server.lock"

	pollInterval = 4 * time.Millisecond
)

// tryLock returns the locked file, or nil if the lock is taken.
func tryLock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how|unix.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, nil
		}
		return nil, fmt.Errorf("lock %s: %w; keep Bridge's home on a local disk", path, err)
	}
	return file, nil
}

func waitLock(ctx context.Context, path string, how int) (*os.File, error) {
	for {
		if file, err := tryLock(path, how); file != nil || err != nil {
			return file, err
		}
		if err := backoff.Sleep(ctx, pollInterval); err != nil {
			return nil, fmt.Errorf("wait for %s: %w", path, err)
		}
	}
}

// unlock frees the lock even if a child, between its fork and its exec, has a copy of the file.
func unlock(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	file.Close()
}

// control runs do while no other process starts or stops the server.
func (c *cluster) control(ctx context.Context, do func() error) error {
	lock, err := waitLock(ctx, c.path(controlLock), unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer unlock(lock)
	return do()
}
