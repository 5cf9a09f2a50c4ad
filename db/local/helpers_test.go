package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/internal/backoff"
)

const clientHomeVariable = "BRIDGE_TEST_CLIENT_HOME"

// TestMain doubles as a stand-in for Bridge, which tests run as a process of its own.
func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	home := os.Getenv(clientHomeVariable)
	if home == "" {
		os.Exit(m.Run())
	}
	if err := runClient(home); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runClient prints the URL, and stays attached until its input ends or it is interrupted.
func runClient(home string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := Attach(ctx, home)
	if err != nil {
		return err
	}
	fmt.Println(server.URL())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	<-ctx.Done()
	return server.Close()
}

type client struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

// startClient starts a process in a group of its own, as a shell would.
func startClient(t *testing.T, home string, adjust ...func(*exec.Cmd)) *client {
	t.Helper()
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), clientHomeVariable+"="+home)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for _, change := range adjust {
		change(cmd)
	}
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	c := &client{cmd, input, bufio.NewReader(output)}
	t.Cleanup(func() { _ = c.leave() })
	return c
}

func (c *client) url(t *testing.T) string {
	t.Helper()
	line, err := c.output.ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line)
}

func (c *client) leave() error { return errors.Join(c.input.Close(), c.Wait()) }

func (c *client) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

func must[T *cluster | string | []byte](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q in the error, got %v", phrase, err)
		}
	}
}

// newHome is under a folder that only its owner can enter.
func newHome(t testing.TB) string {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o700))
	return filepath.Join(dir, "home")
}

func shallowDir(t *testing.T) string {
	dir := must(os.MkdirTemp("/tmp", "bridge-")) //nolint:usetesting // The path must be short, with no private parent.
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

func mustAttach(t testing.TB, home string) *Server {
	t.Helper()
	server, err := Attach(t.Context(), home)
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	return server
}

// inspect gives a view of a home without attaching to it.
func inspect(t *testing.T, home string) *cluster {
	c := must(openCluster(home, programs{}))
	t.Cleanup(func() { check(t, c.close()) })
	return c
}

func (c *cluster) processes() (pids []int) {
	for _, pid := range allProcesses() {
		if line := commandLine(pid); strings.Contains(line, c.name+"\x00") || strings.Contains(line, c.name+":") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// query returns the first value that the last statement gives, if any.
func query(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantValue(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), url, sql); got != want || err != nil {
		t.Fatalf("%s gave %q, %v; want %q", sql, got, err, want)
	}
}

const readNote = "SELECT note FROM notes"

func writeNote(t *testing.T, url string) {
	t.Helper()
	wantValue(t, url, "CREATE TABLE notes AS SELECT 'kept' AS note", "")
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !happened() {
		if backoff.Sleep(ctx, 5*time.Millisecond) != nil {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
