package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// busyBackend starts a query that never looks whether the postmaster is alive, and returns its pid.
func busyBackend(t *testing.T, url string) int {
	go func() { _, _ = query(t.Context(), url, "DO $$ BEGIN LOOP END LOOP; END $$") }()
	var pid int
	eventually(t, "the query runs", func() bool {
		text, _ := query(t.Context(), url, "SELECT pid FROM pg_stat_activity WHERE query LIKE 'DO %'")
		pid, _ = strconv.Atoi(text)
		return pid != 0
	})
	return pid
}

func TestAttachedServerComesBackAtTheSameURL(t *testing.T) {
	t.Parallel()
	server := mustAttach(t, newHome(t))
	c, url := server.cluster, server.URL()
	writeNote(t, url)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		busy, old := busyBackend(t, url), c.readPIDFile().pid
		check(t, syscall.Kill(old, signal))
		eventually(t, "a new server is ready", func() bool {
			state := c.readPIDFile()
			return state.pid != old && state.status == statusReady
		})
		wantValue(t, url, readNote, "kept")
		if commandLine(busy) != "" {
			t.Errorf("a backend outlived %v", signal)
		}
	}
}

func TestNextAttachRecoversFromAKill(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	first := mustAttach(t, home)
	writeNote(t, first.URL())
	check(t, first.Close())
	c := inspect(t, home)

	stranger, zombie := exec.Command("sleep", "600"), exec.Command("true")
	for _, cmd := range []*exec.Cmd{stranger, zombie} {
		isolate(cmd, first.cluster.account) // PostgreSQL heeds only processes of its own user.
		check(t, cmd.Start())
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	}
	killServer := func() { check(t, syscall.Kill(c.readPIDFile().pid, syscall.SIGKILL)) }
	rewritePIDFiles := func(change func(old string) string) {
		killServer()
		for _, name := range []string{pidFileName, socketName + ".lock"} {
			path := filepath.Join(c.path(dataDir), name)
			check(t, os.WriteFile(path, []byte(change(string(must(os.ReadFile(path))))), 0o600))
		}
	}
	givePIDTo := func(cmd *exec.Cmd) {
		rewritePIDFiles(func(old string) string { return fmt.Sprint(cmd.Process.Pid, old[strings.Index(old, "\n"):]) })
	}

	for name, damage := range map[string]func(url string){
		"only Bridge":     func(string) {},
		"both":            func(string) { killServer() },
		"a busy orphan":   func(url string) { busyBackend(t, url); killServer() },
		"a reused pid":    func(string) { givePIDTo(stranger) },
		"a zombie":        func(string) { givePIDTo(zombie) },
		"empty pid files": func(url string) { busyBackend(t, url); rewritePIDFiles(func(string) string { return "" }) },
	} {
		t.Log(name)
		bridge := startClient(t, home)
		url := bridge.url(t)
		wantValue(t, url, "UPDATE notes SET note = '"+name+"'", "")
		bridge.kill()
		damage(url)

		server := mustAttach(t, home)
		wantValue(t, server.URL(), readNote, name)
		check(t, server.Close())
		if left := c.processes(); len(left) > 0 {
			t.Fatalf("processes are left: %v", left)
		}
	}
	if commandLine(stranger.Process.Pid) == "" {
		t.Error("a stranger with the old pid was killed")
	}
}

func TestInterruptedCreationWedgesNothing(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	c := inspect(t, home)
	bootstrapping := func() bool {
		_, err := os.Stat(c.path(newDataDir + "/global/pg_control"))
		return err == nil
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error)
	go func() {
		_, err := Attach(ctx, home)
		failed <- err
	}()
	eventually(t, "initdb is at work", bootstrapping)
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}

	bridge := startClient(t, home)
	eventually(t, "initdb is at work again", bootstrapping)
	bridge.kill()
	check(t, os.Remove(c.path(newDataDir+"/PG_VERSION"))) // Whatever initdb goes on to do, its work is spoilt.
	writeNote(t, mustAttach(t, home).URL())
}

func TestDamagedClusterIsReportedAndKept(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	server := mustAttach(t, home)
	writeNote(t, server.URL())
	check(t, server.Close())
	c := server.cluster

	for _, test := range []struct{ file, content, want string }{
		{dataDir + "/PG_VERSION", "", "left untouched"},
		{dataDir + "/PG_VERSION", "99\n", "PostgreSQL 99, which made this database"},
		{dataDir + "/postgresql.conf", "nonsense = 1", `unrecognized configuration parameter "nonsense"`},
		{passwordFile, "wrong", "refused the password"},
	} {
		path := c.path(test.file)
		original := must(os.ReadFile(path))
		check(t, os.WriteFile(path, []byte(test.content), 0o600))
		_, err := Attach(t.Context(), home)
		wantError(t, err, test.want)
		if left := c.processes(); len(left) > 0 {
			t.Errorf("processes are left: %v", left)
		}
		check(t, os.WriteFile(path, original, 0o600))
	}
	wantValue(t, mustAttach(t, home).URL(), readNote, "kept")
}

func TestServerStartedByHandIsLeftAlone(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	server := mustAttach(t, home)
	check(t, server.Close())
	c := server.cluster
	bin, _, err := c.programs.find(t.Context(), 0, c.account)
	check(t, err)
	byHand, err := c.spawn(filepath.Join(bin, "postgres"), nil, "-D", c.childPath(dataDir), "-k", ".", "-h", "")
	check(t, err)
	defer func() { _, _ = byHand.Process.Signal(syscall.SIGINT), byHand.Wait() }()
	eventually(t, "it is ready", func() bool { return c.readPIDFile().status == statusReady })

	_, err = Attach(t.Context(), home)
	wantError(t, err, "already exists")
	if c.readPIDFile().pid != byHand.Process.Pid || commandLine(byHand.Process.Pid) == "" {
		t.Error("the other server was disturbed")
	}
}
