// Package db is Bridge's PostgreSQL store: the migrations, the queries that sqlc generates
// from query/, and transactions.
package db

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"bridge/internal/message"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// DB runs queries on a pool, each in a transaction of its own.
type DB struct {
	*Queries
	Pool *pgxpool.Pool
}

// endIdleTransactions has the server end a frozen instance's transaction, which would keep its locks.
const endIdleTransactions = "SET idle_in_transaction_session_timeout = '30s'"

// Connect returns a pool, and leaves the schema as it is.
func Connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's error quotes the URL, and cannot always find the password in it.
		return nil, errors.New("database.url is not a PostgreSQL URL; write it as postgres://user:password@host/name")
	}
	// None is held across a model call. Each is a process of the server that plans every query for itself,
	// so a small machine is quicker with few.
	settings.MaxConns = int32(min(max(runtime.NumCPU(), 4), 8))
	settings.MaxConnIdleTime = 5 * time.Minute
	// A pooler such as PgBouncer would refuse this as a startup parameter.
	settings.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, endIdleTransactions).Close()
	}
	return pgxpool.NewWithConfig(ctx, settings)
}

// Open connects and brings the schema up to date.
func Open(ctx context.Context, url string) (*DB, error) {
	pool, err := Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return &DB{Queries: New(cleaning{pool}), Pool: pool}, nil
}

// Close waits for the connections in use, and closes them all.
func (d *DB) Close() { d.Pool.Close() }

// ErrMissing is the error of a query for one row that found none.
var ErrMissing = pgx.ErrNoRows

// Missing reports whether a query for one row found none.
func Missing(err error) bool { return errors.Is(err, ErrMissing) }

// Private reports whether only one person reads the chat.
func (c Chat) Private() bool { return c.PersonID != nil }

// Words is what the sender typed and said.
func (m Inbound) Words() string { return strings.TrimSpace(m.Message.Text + "\n" + m.Prepared.Heard) }

// WordsAlone returns the Words of a new message from a chat, or nothing if it has a file, a forward or
// a quote too. A reply to Bridge may quote what it answers.
func (m Inbound) WordsAlone() string {
	p := m.Prepared
	brought := func(q message.Quote) bool {
		return q.Kind == message.Forwarded || q.Kind == message.Quoted && m.Message.ReplyTo == ""
	}
	attached := len(p.Saved)+len(p.Notes)+len(p.Calls)+len(p.Missing) > 0
	if m.Channel == "" || m.DialogID != nil || m.Edits != "" || attached || slices.ContainsFunc(m.Message.Quotes, brought) {
		return ""
	}
	return m.Words()
}
