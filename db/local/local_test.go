package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestServerIsPrivateDurableAndUnicodeAware(t *testing.T) {
	t.Setenv("BRIDGE_TELEGRAM_TOKEN", "hunter2")
	t.Setenv("PGSSLMODE", "require")
	home := newHome(t)
	server := mustAttach(t, home)
	url := server.URL()

	wantValue(t, url, "SHOW listen_addresses", "")
	wantValue(t, url, "SHOW fsync", "on")
	wantValue(t, url, "SELECT lower('ПРИВЕТ É') || ('Ü' ILIKE 'ü') || (to_tsvector('simple', 'ЁЖ') @@ 'ёж')", "привет étruetrue")
	wantValue(t, url, `CREATE TEMP TABLE env (line text); COPY env FROM PROGRAM 'env';
		SELECT bool_or(line LIKE 'PATH=%') AND NOT bool_or(line LIKE '%hunter2%') FROM env`, "t")

	password := string(must(os.ReadFile(server.cluster.path(passwordFile))))
	_, err := query(t.Context(), strings.Replace(url, password, "guess", 1), "SELECT 1")
	wantError(t, err, "password authentication failed")

	_, err = query(t.Context(), url, "SELECT 'private words'::int")
	wantError(t, err, "private words")
	if log := must(os.ReadFile(server.cluster.path(logFile))); strings.Contains(string(log), "private words") {
		t.Errorf("the log quotes a statement:\n%s", log)
	}
	for _, dir := range []string{filepath.Dir(home), home, server.cluster.dir} {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v", dir, err)
		}
	}
}

func TestHomeMayHaveAnyPathAndMayBeCopied(t *testing.T) {
	t.Parallel()
	home := filepath.Join(newHome(t), strings.Repeat("long ", 40), `дом, 'a' "b" $c %41 +&#?`)
	server := mustAttach(t, home)
	writeNote(t, server.URL())
	check(t, server.Close())
	if _, err := os.Lstat(server.cluster.linkDir); server.cluster.linkDir == "" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the link in %q was not made and removed", server.cluster.linkDir)
	}

	// The copy has another owner, if this is root, and wider permissions.
	other := filepath.Join(shallowDir(t), "a b+%41&")
	check(t, os.CopyFS(other, os.DirFS(home)))
	wantValue(t, mustAttach(t, other).URL(), readNote, "kept")
}

func TestServerRunsUntilTheLastProcessLeaves(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	first := startClient(t, home)
	writeNote(t, first.url(t))
	second := mustAttach(t, home)
	before := second.cluster.readPIDFile()

	check(t, syscall.Kill(-first.Process.Pid, syscall.SIGINT)) // Ctrl-C
	check(t, first.Wait())
	wantValue(t, second.URL(), readNote, "kept")
	if after := second.cluster.readPIDFile(); after != before {
		t.Errorf("the server changed from %+v to %+v", before, after)
	}

	check(t, second.Close())
	if left := second.cluster.processes(); len(left) > 0 || second.cluster.readPIDFile().pid != 0 {
		t.Errorf("the server did not stop cleanly; left: %v", left)
	}
}

func TestManyAttachAndCloseAtOnce(t *testing.T) {
	t.Parallel()
	home := newHome(t)
	var clients []*client
	for range 4 {
		clients = append(clients, startClient(t, home))
	}
	for _, c := range clients {
		wantValue(t, c.url(t), "CREATE TABLE IF NOT EXISTS visits (); INSERT INTO visits DEFAULT VALUES", "")
	}
	var group sync.WaitGroup
	for _, c := range clients {
		group.Go(func() {
			err := c.leave()
			for range 5 {
				err = errors.Join(err, visit(t.Context(), home))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if left := inspect(t, home).processes(); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
	wantValue(t, mustAttach(t, home).URL(), "SELECT count(*) FROM visits", "24")
}

func visit(ctx context.Context, home string) error {
	server, err := Attach(ctx, home)
	if err != nil {
		return err
	}
	_, err = query(ctx, server.URL(), "INSERT INTO visits DEFAULT VALUES")
	return errors.Join(err, server.Close())
}

func TestOrdinaryUserRunsItAndRootMayJoin(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	const id = 65534 // nobody
	dir := shallowDir(t)
	program, home := filepath.Join(dir, "client"), filepath.Join(dir, "home")
	check(t, exec.Command("install", "-m", "755", must(os.Executable()), program).Run())
	check(t, os.Chown(dir, id, id))
	asUser := func(cmd *exec.Cmd) {
		cmd.Path, cmd.Dir = program, dir
		cmd.Env = append(cmd.Env, "HOME="+dir)
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: id, Gid: id}
	}

	user := startClient(t, home, asUser)
	writeNote(t, user.url(t))
	check(t, user.leave())

	root := mustAttach(t, home)
	wantValue(t, root.URL(), readNote, "kept")
	check(t, root.Close())

	user = startClient(t, home, asUser)
	wantValue(t, user.url(t), readNote, "kept")
	check(t, user.leave())
}

func BenchmarkWarmAttach(b *testing.B) {
	home := newHome(b)
	check(b, mustAttach(b, home).Close())
	for b.Loop() {
		server := mustAttach(b, home)
		b.StopTimer()
		check(b, server.Close())
		b.StartTimer()
	}
}
