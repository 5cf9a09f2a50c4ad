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
	Raw pgx.Tx

	last  map[string]func() error
	after []func(committed bool)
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
	tx, committed := &Tx{last: map[string]func() error{}}, false
	defer func() {
		for _, after := range tx.after {
			after(committed)
		}
	}()
	err := pgx.BeginFunc(ctx, d.Pool, func(raw pgx.Tx) error {
		tx.Queries, tx.Raw = New(cleaning{raw}), raw
		if err := fn(tx); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(tx.last)) {
			if err := tx.last[name](); err != nil {
				return err
			}
		}
		return nil
	})
	committed = err == nil
	return err
}
