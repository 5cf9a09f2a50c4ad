package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"

	"bridge/internal/backoff"
)

// settings go on the command line, so that they apply to a cluster of any age.
var settings = []string{
	"listen_addresses=", "unix_socket_directories=.", "unix_socket_permissions=0700", "port=" + port,
	"fsync=on", "synchronous_commit=on", "full_page_writes=on",

	"max_connections=150", "shared_buffers=16MB", "min_wal_size=32MB", "max_wal_size=128MB",
	"wal_level=minimal", "max_wal_senders=0", "max_logical_replication_workers=0",
	"max_worker_processes=0", "max_parallel_workers_per_gather=0", "autovacuum_max_workers=1", "jit=off",
	// The default is meant for a spinning disk, and has a query read the whole of a table that is still small.
	"random_page_cost=1.1",
	// systemd deletes a user's POSIX shared memory at logout.
	"dynamic_shared_memory_type=mmap",

	// A failed statement, and its error, can quote a message.
	"log_min_messages=log", "log_min_error_statement=panic", "log_error_verbosity=terse", "log_checkpoints=off",
}

// ensureRunning returns once the server accepts connections. It needs the control lock.
func (c *cluster) ensureRunning(ctx context.Context) error {
	started := false
	for deadline := time.Now().Add(startStopLimit); time.Now().Before(deadline); {
		lock, err := tryLock(c.path(serverLock), unix.LOCK_EX)
		switch {
		case err != nil:
			return err
		case lock != nil && started:
			unlock(lock)
			return c.failure("the server exited")
		case lock != nil:
			err := c.start(ctx, lock)
			lock.Close() // The server's copy keeps it locked.
			if err != nil {
				return err
			}
			started = true
			deadline = time.Now().Add(startStopLimit)
		default:
			if ready, err := c.probe(ctx, started); ready || err != nil {
				return err
			}
		}
		if err := backoff.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return c.failure("the server did not answer within " + startStopLimit.String())
}

// probe reports whether the processes that hold the server lock accept connections. If they
// never will, it ends them.
func (c *cluster) probe(ctx context.Context, justStarted bool) (bool, error) {
	state := c.readPIDFile()
	if state.status == statusReady {
		if ready, err := c.ping(ctx); ready || err != nil {
			return ready, err
		}
	}
	switch {
	case justStarted && state.pid == 0: // It has not written its pid yet.
	case !c.isPostmaster(state.pid):
		c.killOrphans()
	case state.status == statusStopping:
		// After SIGTERM it would wait for ever for our connections to end.
		_ = unix.Kill(state.pid, unix.SIGINT)
	}
	return false, nil
}

// ping returns an error only if waiting will not help.
func (c *cluster) ping(ctx context.Context) (bool, error) {
	if err := c.loadURL(); err != nil {
		return false, err
	}
	config, err := pgconn.ParseConfig(c.url)
	if err != nil {
		return false, err
	}
	config.ConnectTimeout = 10 * time.Second
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		_ = conn.Close(ctx)
		return true, nil
	}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case !refused || pgerrcode.IsOperatorIntervention(refusal.Code):
		return false, nil
	case refusal.Code == pgerrcode.InvalidPassword:
		return false, fmt.Errorf("the server refused the password in %s; restore that file from a copy of the home folder",
			c.path(passwordFile))
	}
	return false, refusal
}

// start launches the server, which inherits the lock.
func (c *cluster) start(ctx context.Context, lock *os.File) error {
	if err := c.chooseAccount(); err != nil {
		return err
	}
	existing, err := c.majorVersion()
	if err != nil {
		return err
	}
	bin, major, err := c.programs.find(ctx, existing, c.account)
	if err != nil {
		return err
	}
	if existing == 0 {
		slog.Info("creating the database", "folder", c.dir, "postgresql", major)
		if err := c.initialise(ctx, bin, lock); err != nil {
			return err
		}
	}
	// A copy of a home often has wider permissions, which PostgreSQL refuses.
	if err := os.Chmod(c.path(dataDir), 0o700); err != nil {
		return err
	}
	if err := c.removeStaleFiles(); err != nil {
		return err
	}
	args := []string{"-D", c.childPath(dataDir), "-c", c.nameSetting()}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	if major >= 18 {
		args = append(args, "-c", "io_method=sync") // The default adds three processes.
	}
	postgres, err := c.spawn(filepath.Join(bin, "postgres"), lock, args...)
	if err != nil {
		return err
	}
	go func() { _ = postgres.Wait() }()
	return nil
}

// removeStaleFiles needs the server lock, which proves that no server of ours is alive.
// PostgreSQL itself would take a zombie, or a stranger with the same pid, for one.
func (c *cluster) removeStaleFiles() error {
	if state := c.readPIDFile(); state.port != "" && state.port != port {
		return nil // Somebody else started that server, so PostgreSQL must judge.
	}
	for _, name := range []string{pidFileName, socketName + ".lock"} {
		if err := os.Remove(filepath.Join(c.path(dataDir), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// stop returns once every server process has exited. It needs the control lock.
func (c *cluster) stop(ctx context.Context) error {
	for deadline := time.Now().Add(startStopLimit); time.Now().Before(deadline); {
		lock, err := tryLock(c.path(serverLock), unix.LOCK_EX)
		if err != nil {
			return err
		}
		if lock != nil {
			unlock(lock)
			return nil
		}
		if state := c.readPIDFile(); c.isPostmaster(state.pid) {
			_ = unix.Kill(state.pid, unix.SIGINT)
		} else {
			c.killOrphans()
		}
		if err := backoff.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return c.failure("the server did not stop within " + startStopLimit.String())
}
