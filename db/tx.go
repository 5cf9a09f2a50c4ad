package db

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Tx runs queries in one transaction.
type Tx struct {
	*Queries
	// Next is sent with the next query or the commit, and runs before it. Its error is that one's.
	Next Batch
	// AtCommit is sent in one round trip with the commit. Until then, no query sees its writes.
	AtCommit Batch

	conn *pgx.Conn
	// failed is the error of a batch. The server may not have seen that batch, nor the BEGIN in it, so nothing more is sent.
	failed error
	// library is the same transaction, once a library has asked for it.
	library pgx.Tx
	last    map[string]func() error
	after   []func(committed bool)
}

// Last runs fn just before the commit, once for each name and in the order of the names.
// Transactions that take their most contended locks this way cannot deadlock on them.
func (tx *Tx) Last(name string, fn func() error) { tx.last[name] = fn }

// After runs fn once the transaction has ended. A commit whose outcome is unknown counts as
// not committed.
func (tx *Tx) After(fn func(committed bool)) { tx.after = append(tx.after, fn) }

// Flush sends what is in Next, so that its results are set.
func (tx *Tx) Flush(ctx context.Context) error { return tx.Send(ctx, &Batch{}) }

// Send runs a batch's queries in order, after those in Next, and empties both.
func (tx *Tx) Send(ctx context.Context, batch *Batch) error {
	queries := pgx.Batch{QueuedQueries: append(tx.Next.queries.QueuedQueries, batch.queries.QueuedQueries...)}
	tx.Next, *batch = Batch{}, Batch{}
	if tx.failed == nil && queries.Len() > 0 {
		tx.failed = tx.conn.SendBatch(ctx, &queries).Close()
	}
	return tx.failed
}

// ForLibrary returns the same transaction for a library, which must not end it.
func (tx *Tx) ForLibrary(ctx context.Context) (_ pgx.Tx, err error) {
	if err = tx.Flush(ctx); err == nil && tx.library == nil {
		tx.library, err = tx.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: ";"}) // It has begun already.
	}
	return tx.library, err
}

// Disconnected reports whether the connection has been lost.
func (tx *Tx) Disconnected() bool { return tx.conn.IsClosed() }

// InTx commits what fn does, unless it fails. After a deadlock fn runs again.
func (d *DB) InTx(ctx context.Context, fn func(*Tx) error) error {
	for {
		if err := d.tryTx(ctx, fn); !HasCode(err, pgerrcode.DeadlockDetected) {
			return err
		}
	}
}

func (d *DB) tryTx(ctx context.Context, fn func(*Tx) error) error {
	conn, err := d.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	tx := &Tx{conn: conn.Conn(), last: map[string]func() error{}}
	tx.Queries = New(cleaning{pipeline{tx}})
	tx.Next.queue("BEGIN")
	committed := false
	defer func() {
		if idle := tx.conn.PgConn().TxStatus() == 'I'; !idle {
			_, _ = conn.Exec(ctx, "ROLLBACK") // If this fails, the pool closes the connection.
		}
		conn.Release()
		for _, after := range tx.after {
			after(committed)
		}
	}()
	if err := fn(tx); err != nil {
		return err
	}
	err = tx.commit(ctx)
	committed = err == nil
	return err
}

func (tx *Tx) commit(ctx context.Context) error {
	for len(tx.last) > 0 { // One of these functions may add more.
		last := tx.last
		tx.last = map[string]func() error{}
		for _, name := range slices.Sorted(maps.Keys(last)) {
			if err := last[name](); err != nil {
				return err
			}
		}
	}
	tx.AtCommit.queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return pgx.ErrTxCommitRollback // A query failed, and its error was ignored.
		}
		return nil
	})
	return tx.Send(ctx, &tx.AtCommit)
}

// HasCode reports whether err is PostgreSQL's, with one of the codes of [pgerrcode].
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}
