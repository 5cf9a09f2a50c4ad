// Package local runs the private PostgreSQL of a home folder, shared by every Bridge process
// that uses that home.
//
// Three file locks coordinate the processes. The kernel frees a lock when its holder dies, so
// none of them can go stale:
//
//   - control.lock is held while a process starts or stops the server.
//   - clients.lock is shared by the attached processes.
//   - server.lock is inherited by every PostgreSQL process, so it is free only when all are gone.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bridge/internal/backoff"
)

const (
	// startStopLimit bounds a start or a stop, which may have a crash to recover from or a cache to flush.
	startStopLimit = 2 * time.Minute
	watchInterval  = 250 * time.Millisecond
)

// Server is one attachment to the PostgreSQL of a home.
type Server struct {
	cluster *cluster
	clients *os.File
	close   func() error
}

// Attach returns once the home's PostgreSQL accepts connections, creating and starting it if
// need be. Until Close, a server that dies is started again at the same URL. The context bounds
// only the call.
func Attach(ctx context.Context, home string) (*Server, error) {
	s, err := attach(ctx, home, systemPrograms())
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; run Bridge as the user who owns %s, or set BRIDGE_HOME to a folder of your own", err, home)
	}
	if err != nil {
		return nil, fmt.Errorf("start Bridge's own PostgreSQL: %w", err)
	}
	return s, nil
}

func attach(ctx context.Context, home string, programs programs) (*Server, error) {
	c, err := openCluster(home, programs)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: c}
	err = c.control(ctx, func() (err error) {
		if s.clients, err = waitLock(ctx, c.path(clientsLock), unix.LOCK_SH); err != nil {
			return err
		}
		if err := c.ensureRunning(ctx); err != nil {
			return errors.Join(err, s.leave(ctx))
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, c.close())
	}

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	s.close = sync.OnceValue(func() error {
		stopWatching()
		watcher.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), startStopLimit)
		defer cancel()
		return errors.Join(c.control(ctx, func() error { return s.leave(ctx) }), c.close())
	})
	return s, nil
}

// URL is the connection string of Bridge's database. It holds a password, and works until Close.
func (s *Server) URL() string { return s.cluster.url }

// Close detaches, and stops the server if no other process is attached.
func (s *Server) Close() error { return s.close() }

// leave detaches this process, and stops the server if it was the last. It needs the control lock.
func (s *Server) leave(ctx context.Context) error {
	unlock(s.clients)
	last, err := tryLock(s.cluster.path(clientsLock), unix.LOCK_EX)
	if last == nil {
		return err
	}
	defer unlock(last)
	return s.cluster.stop(context.WithoutCancel(ctx))
}

// watch starts the server again when it dies. It looks at the process, since a connection would cost a new one.
func (s *Server) watch(ctx context.Context) {
	c := s.cluster
	for failures := 0; backoff.Sleep(ctx, max(watchInterval, backoff.Delay(failures))) == nil; {
		if state := c.readPIDFile(); state.status == statusReady && c.isPostmaster(state.pid) {
			failures = 0
			continue
		}
		err := c.control(ctx, func() error { return c.ensureRunning(ctx) })
		if err != nil && ctx.Err() == nil {
			failures++
			slog.Error("PostgreSQL stopped and did not start again", "error", err)
		}
	}
}
