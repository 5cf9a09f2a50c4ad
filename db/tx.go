package db

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Tx runs queries in one transaction.
type Tx struct {
	*Queries
	conn *pgxpool.Conn
	pipe pipe

	last  map[string]func() error
	after []func(committed bool)
}

// Later takes a step in one round trip with the next query, or with the commit. A step that
// must be able to prevent the commit has to fail in the database.
func (tx *Tx) Later(step Step) { tx.pipe.waiting = append(tx.pipe.waiting, step) }

// Raw returns the transaction for a library, which must not end it.
func (tx *Tx) Raw(ctx context.Context) (pgx.Tx, error) {
	if err := tx.pipe.flush(ctx); err != nil {
		return nil, err
	}
	return tx.conn.Conn().BeginTx(ctx, pgx.TxOptions{BeginQuery: "-- begun"})
}

// Last runs fn just before the commit, once for each name and in the order of the names.
// Transactions that take their most contended locks this way cannot deadlock on them.
func (tx *Tx) Last(name string, fn func() error) { tx.last[name] = fn }

// After runs fn once the transaction has ended. A commit whose outcome is unknown counts as
// not committed.
func (tx *Tx) After(fn func(committed bool)) { tx.after = append(tx.after, fn) }

// InTx commits what fn does, unless it fails. After a deadlock fn runs again.
func (d *DB) InTx(ctx context.Context, fn func(*Tx) error) error {
	for {
		err := d.tryTx(ctx, fn)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != pgerrcode.DeadlockDetected {
			return err
		}
	}
}

func (d *DB) tryTx(ctx context.Context, fn func(*Tx) error) error {
	conn, err := d.conns.acquire(ctx)
	if err != nil {
		return err
	}
	tx, committed := &Tx{conn: conn, last: map[string]func() error{}}, false
	tx.pipe.to = func(ctx context.Context, batch *pgx.Batch) (pgx.BatchResults, error) {
		return conn.SendBatch(ctx, batch), nil
	}
	tx.Queries = New(&tx.pipe)
	defer func() {
		if conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, "ROLLBACK") // Failing that, the pool closes the connection.
		}
		d.conns.release(conn)
		for _, after := range tx.after {
			after(committed)
		}
	}()
	tx.Later(statement(ctx, "BEGIN"))
	if err := fn(tx); err != nil {
		return err
	}
	for len(tx.last) > 0 { // one of them may add more
		last := tx.last
		tx.last = map[string]func() error{}
		for _, name := range slices.Sorted(maps.Keys(last)) {
			if err := last[name](); err != nil {
				return err
			}
		}
	}
	tag, err := tx.pipe.Exec(ctx, "COMMIT")
	if err == nil && tag.String() != "COMMIT" {
		return pgx.ErrTxCommitRollback
	}
	committed = err == nil
	return err
}
