// Package dbtest gives each test an empty database on a real PostgreSQL.
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/db/local"
)

var (
	server    *local.Server
	databases atomic.Int64
)

// Run runs the tests beside one server in a temporary home, and returns TestMain's exit code.
func Run(m *testing.M) int {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "dbtest:", err)
		code = 1
	}
	return code
}

func run(m *testing.M) (code int, err error) {
	home, err := os.MkdirTemp("", "bridge-dbtest-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	if server, err = local.Attach(context.Background(), home); err != nil {
		return 0, err
	}
	return m.Run(), server.Close()
}

// URL creates a database and returns its connection string. The database is dropped when the
// test ends. Parallel tests may call it.
func URL(t testing.TB) string {
	t.Helper()
	if server == nil {
		t.Fatal("dbtest.URL needs a TestMain that calls dbtest.Run")
	}
	address, err := url.Parse(server.URL())
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("test_%d", databases.Add(1))
	execute(t, "CREATE DATABASE "+name+" TEMPLATE template0")
	t.Cleanup(func() { execute(t, "DROP DATABASE "+name+" WITH (FORCE)") })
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
