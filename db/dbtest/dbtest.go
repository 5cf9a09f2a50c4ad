// Package dbtest gives each test a database of its own on a real PostgreSQL.
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/db"
	"bridge/db/local"
)

const folderVariable = "BRIDGE_TEST_DATABASES"

var (
	server    *local.Server
	databases atomic.Int64
)

// Run runs the tests beside one server in a temporary home, and returns TestMain's exit code.
// That is in the folder BRIDGE_TEST_DATABASES if it is set, which saves time on a file system in memory.
func Run(m *testing.M) int {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "dbtest:", err)
		code = 1
	}
	return code
}

func run(m *testing.M) (code int, err error) {
	home, err := os.MkdirTemp(os.Getenv(folderVariable), "bridge-dbtest-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if server, err = local.Attach(context.Background(), home); err != nil {
		return 0, err
	}
	return m.Run(), server.Close()
}

// URL creates an empty database and returns its connection string. The database is dropped when the
// test ends. Parallel tests may call it.
func URL(t testing.TB) string {
	t.Helper()
	return copyOf(t, "template0")
}

var migrated sync.Once

// Migrated is URL for a database that has Bridge's schema, which saves the time of the migrations.
func Migrated(t testing.TB) string {
	t.Helper()
	migrated.Do(func() {
		execute(t, "CREATE DATABASE migrated TEMPLATE template0")
		store, err := db.Open(t.Context(), addressOf(t, "migrated"))
		if err != nil {
			t.Fatal(err)
		}
		store.Close()
	})
	return copyOf(t, "migrated")
}

func copyOf(t testing.TB, template string) string {
	t.Helper()
	if server == nil {
		t.Fatal("dbtest.URL needs a TestMain that calls dbtest.Run")
	}
	name := fmt.Sprintf("test_%d", databases.Add(1))
	strategy := "WAL_LOG"
	if os.Getenv(folderVariable) != "" {
		strategy = "FILE_COPY" // It takes half the work, but waits for the disk.
	}
	execute(t, "CREATE DATABASE "+name+" TEMPLATE "+template+" STRATEGY "+strategy)
	t.Cleanup(func() { execute(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	return addressOf(t, name)
}

func addressOf(t testing.TB, name string) string {
	t.Helper()
	address, err := url.Parse(server.URL())
	if err != nil {
		t.Fatal(err)
	}
	address.Path = "/" + name
	return address.String()
}

func execute(t testing.TB, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}
