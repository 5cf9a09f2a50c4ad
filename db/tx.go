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
	// Raw is the same transaction for a library, which must not end it.
	Raw pgx.Tx
	// AtCommit is sent in one round trip with the commit. Until then, no query sees its writes.
	AtCommit Batch

	last  map[string]func() error
	after []func(committed bool)
}

// Last runs fn just before the commit, once for each name and in the order of the names.
// Transactions that take their most contended locks this way cannot deadlock on them.
func (tx *Tx) Last(name string, fn func() error) { tx.last[name] = fn }

// After runs fn once the transaction has ended. A commit whose outcome is unknown counts as
// not committed.
func (tx *Tx) After(fn func(committed bool)) { tx.after = append(tx.after, fn) }

// Send runs a batch's queries in order, and empties it.
func (tx *Tx) Send(ctx context.Context, batch *Batch) error {
	queries := batch.queries
	*batch = Batch{}
	return tx.Raw.SendBatch(ctx, &queries).Close()
}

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
	raw, err := conn.Begin(ctx)
	if err != nil {
		conn.Release()
		return err
	}
	tx := &Tx{Queries: New(cleaning{raw}), Raw: raw, last: map[string]func() error{}}
	committed := false
	defer func() {
		if !committed {
			_ = raw.Rollback(ctx) // If this fails, the connection is closed.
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
