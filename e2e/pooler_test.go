package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/e2e/fake/telegram"
)

// throughPgBouncer starts a PgBouncer in session mode before a database, and returns its URL.
func throughPgBouncer(t *testing.T, database string) string {
	program, err := exec.LookPath("/usr/sbin/pgbouncer")
	if err != nil {
		skipUnlessCI(t, "PgBouncer is not installed")
	}
	server, err := pgx.ParseConfig(database)
	succeed(t, err)
	// PgBouncer does not run as root, and its account may not reach the server's socket.
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	t.Cleanup(func() { relay.Close() })
	go forward(relay, fmt.Sprintf("%s/.s.PGSQL.%d", server.Host, server.Port))

	dir, err := os.MkdirTemp("/tmp", "bridge-pooler-") //nolint:usetesting // another account must reach it, by a short path
	succeed(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	succeed(t, os.Chmod(dir, 0o777))
	settings := fmt.Sprintf("[databases]\nbridge = host=127.0.0.1 port=%d dbname=%s user=%s password=%s\n"+
		"[pgbouncer]\nunix_socket_dir = %s\nlisten_port = 6432\nauth_type = any\npool_mode = session\n",
		relay.Addr().(*net.TCPAddr).Port, server.Database, server.User, server.Password, dir)
	args := []string{filepath.Join(dir, "pgbouncer.ini")}
	succeed(t, os.WriteFile(args[0], []byte(settings), 0o644))
	if os.Geteuid() == 0 {
		args = append(args, "--user", "nobody")
	}
	pooler := exec.Command(program, args...)
	succeed(t, pooler.Start())
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	eventually(t, "PgBouncer's socket", func() bool {
		_, err := os.Stat(filepath.Join(dir, ".s.PGSQL.6432"))
		return err == nil
	})
	return "postgres://bridge@/bridge?port=6432&sslmode=disable&host=" + dir
}

func forward(from net.Listener, socket string) {
	for client, err := from.Accept(); err == nil; client, err = from.Accept() {
		server, err := net.Dial("unix", socket)
		if err != nil {
			client.Close()
			continue
		}
		for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
			go func() {
				_, _ = io.Copy(ends[0], ends[1])
				ends[0].Close()
			}()
		}
	}
}

func TestBridgeRunsThroughPgBouncer(t *testing.T) {
	b, tg := newBridge(t).unmigrated(), telegram.New(t)
	b.connect(tg, 1)
	b.set("BRIDGE_DATABASE_URL=" + throughPgBouncer(t, b.database))
	b.start()
	owner := newUser(t, tg, 1)
	owner.ask("add milk", "You said")
	owner.ask("/search milk", "add milk")
	if got := b.run("", "backup", filepath.Join(t.TempDir(), "backup")); got.code != 0 {
		t.Errorf("the backup failed: %+v", got)
	}
}
