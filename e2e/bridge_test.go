package e2e

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridge/db/dbtest"
	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/speech"
	"bridge/internal/backoff"
)

// bridge is one home, with its far ends, and the server that runs on it.
type bridge struct {
	t        testing.TB
	home     string
	database string
	env      []string
	model    *model.Server
	speech   *speech.Server

	platforms []fake.Platform
	server    *exec.Cmd
	log       output
}

// newHome has only an empty home, and so runs its own PostgreSQL.
func newHome(t testing.TB) *bridge {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	return newSerialHome(t)
}

// newSerialHome is newHome for a test that does not run beside its siblings.
func newSerialHome(t testing.TB) *bridge {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	b := &bridge{t: t, home: filepath.Join(t.TempDir(), "home")}
	b.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BRIDGE_") || strings.Contains(v, "_API_KEY=") })
	b.set("BRIDGE_HOME="+b.home, "BRIDGE_HTTP_LISTEN=127.0.0.1:0", "BRIDGE_TIMEZONE=UTC", "BRIDGE_SEARCH_MODEL=off", "LC_ALL=C")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("Bridge's output:\n" + b.log.String())
		}
	})
	return b
}

// newBridge has a database, a model that obeys, and a speech server.
func newBridge(t testing.TB) *bridge {
	t.Helper()
	b := newHome(t)
	b.database, b.model, b.speech = dbtest.Migrated(t), model.New(t), speech.New(t)
	b.model.Script(obey)
	b.set(b.model.Env()...)
	b.set("BRIDGE_DATABASE_URL="+b.database, "BRIDGE_VOICE_BASE_URL="+b.speech.URL)
	return b
}

// unmigrated gives Bridge an empty database.
func (b *bridge) unmigrated() *bridge {
	b.database = dbtest.URL(b.t)
	b.set("BRIDGE_DATABASE_URL=" + b.database)
	return b
}

func (b *bridge) set(env ...string) { b.env = append(b.env, env...) }

func (b *bridge) unset(prefix string) {
	b.env = slices.DeleteFunc(b.env, func(v string) bool { return strings.HasPrefix(v, prefix) })
}

// connect adds a platform. The first user who is ever allowed is the owner.
func (b *bridge) connect(p fake.Platform, allowed ...int) {
	b.platforms = append(b.platforms, p)
	b.set(p.Env(allowed...)...)
}

func (b *bridge) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = b.env
	return cmd
}

// start runs `bridge serve`, and returns once every platform has heard from it.
func (b *bridge) start() {
	b.t.Helper()
	server := b.command("serve")
	server.Stdout, server.Stderr = &b.log, &b.log
	seen := len(b.log.String())
	if err := server.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.server = server
	b.t.Cleanup(func() {
		if server.ProcessState == nil {
			b.stop()
		}
	})
	b.log.wait(b.t, seen, "msg=listening")
	b.shareCache()
	for _, p := range b.platforms {
		p.WaitConnected(b.t)
	}
}

// shareCache has the PDF reader compiled once for all homes, since that takes seconds.
func (b *bridge) shareCache() {
	if b.home != "" { // A second instance has the first one's.
		_ = os.Symlink(sharedCache, filepath.Join(b.home, "cache")) // A home may have it from an earlier start.
	}
}

func (b *bridge) stop() {
	b.t.Helper()
	if err := errors.Join(b.server.Process.Signal(syscall.SIGTERM), b.server.Wait()); err != nil {
		b.t.Errorf("SIGTERM did not stop Bridge cleanly: %v", err)
	}
}

func (b *bridge) kill() {
	_ = b.server.Process.Kill()
	_ = b.server.Wait()
}

// result is how a command ended.
type result struct {
	stdout, stderr string
	code           int
}

// run runs a command with no terminal.
func (b *bridge) run(stdin string, args ...string) result {
	b.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := b.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		b.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// path is where a file of the owner's first workspace is.
func (b *bridge) path(name string) string { return filepath.Join(b.home, "workspaces", "main", name) }

func (b *bridge) write(name, content string) {
	b.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(b.path(name)), 0o700), os.WriteFile(b.path(name), []byte(content), 0o600)); err != nil {
		b.t.Fatal(err)
	}
}

const absent = "(no such file)"

func (b *bridge) wantFile(name, want string) {
	b.t.Helper()
	content, err := os.ReadFile(b.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(absent)
	}
	if string(content) != want {
		b.t.Fatalf("%s holds %q, want %q", name, content, want)
	}
}

// sql runs statements behind Bridge's back, to let time pass or to break something.
func (b *bridge) sql(statements string) {
	b.t.Helper()
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statements)
		return err
	})
}

func (b *bridge) withDatabase(use func(context.Context, *pgx.Conn) error) {
	b.t.Helper()
	conn, err := pgx.Connect(b.t.Context(), b.database)
	if err == nil {
		err = errors.Join(use(b.t.Context(), conn), conn.Close(b.t.Context()))
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

// readers has a pool for each database's address.
var readers sync.Map

// reader is for queries that are repeated, since a new connection costs far more than a query.
// Whatever takes a lock or changes its session needs withDatabase.
func (b *bridge) reader() *pgxpool.Pool {
	b.t.Helper()
	address := b.database
	if pool, found := readers.Load(address); found {
		return pool.(*pgxpool.Pool)
	}
	settings, err := pgxpool.ParseConfig(address)
	succeed(b.t, err)
	// Some tests end every connection.
	settings.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(b.t.Context()), settings)
	succeed(b.t, err)
	readers.Store(address, pool)
	b.t.Cleanup(func() {
		readers.Delete(address)
		pool.Close()
	})
	return pool
}

// dump returns every row of every table, as text.
func (b *bridge) dump() (all string) {
	b.t.Helper()
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT schema_to_xml('public', false, false, '')::text FROM set_config('xmlbinary', 'hex', false)`).Scan(&all)
	})
	return all
}

// output is what a process has written.
type output struct {
	fake.Monitor
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.Do(func() { o.text.Write(p) })
	return len(p), nil
}

func (o *output) String() (text string) {
	o.Do(func() { text = o.text.String() })
	return text
}

// wait returns where the text ends, once it has appeared after the first from bytes.
func (o *output) wait(t testing.TB, from int, text string) (end int) {
	t.Helper()
	o.Await(t, func() bool {
		at := strings.Index(o.text.String()[from:], text)
		end = from + at + len(text)
		return at >= 0
	}, func() string { return text + " in:\n" + o.text.String()[from:] })
	return end
}

// inHex is text as a dump shows it in a binary column.
func inHex(text string) string { return strings.ToUpper(hex.EncodeToString([]byte(text))) }

// eventually waits for a state that no event tells of.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(fake.Patience); !done(); {
		if backoff.Sleep(t.Context(), 10*time.Millisecond) != nil || time.Now().After(deadline) {
			t.Fatal("timed out waiting for", what)
		}
	}
}
