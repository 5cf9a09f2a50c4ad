package db

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline sends each query in one round trip with those that wait before it.
type pipeline struct{ *Tx }

// direct reports whether a query can go by itself.
func (p pipeline) direct() bool { return p.failed == nil && p.Next.queries.Len() == 0 }

// send returns the results, of which the query's own is the next.
func (p pipeline) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	if p.failed != nil {
		return nil, p.failed
	}
	batch := p.Next.queries
	p.Next = Batch{}
	before := batch.QueuedQueries
	batch.Queue(sql, args...)
	results := p.conn.SendBatch(ctx, &batch)
	for _, query := range before {
		var err error
		if query.Fn != nil {
			err = query.Fn(results)
		} else {
			_, err = results.Exec()
		}
		if err != nil {
			_ = results.Close() // It would say the same.
			p.failed = err
			return nil, err
		}
	}
	return results, nil
}

func (p pipeline) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if p.direct() {
		return p.conn.Exec(ctx, sql, args...)
	}
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, _ := results.Exec() // Close returns its error too.
	return tag, results.Close()
}

func (p pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if p.direct() {
		return p.conn.Query(ctx, sql, args...)
	}
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return lastRows{rows, results}, nil
}

func (p pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if p.direct() {
		return p.conn.QueryRow(ctx, sql, args...)
	}
	return rowFunc(func(targets ...any) error {
		results, err := p.send(ctx, sql, args)
		if err != nil {
			return err
		}
		err = results.QueryRow().Scan(targets...)
		if failed := results.Close(); failed != nil {
			return failed
		}
		return err
	})
}

// lastRows end their batch.
type lastRows struct {
	pgx.Rows
	results pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.results.Close() // After a failure here, the transaction's next query fails too.
}

type rowFunc func(targets ...any) error

func (f rowFunc) Scan(targets ...any) error { return f(targets...) }

// Together makes several reads in one round trip. Each function must make exactly one query, and do nothing else
// but keep its result, since it is called twice: first to note the query, and then to read the answer.
func (d *DB) Together(ctx context.Context, reads ...func(*Queries) error) error {
	var batch Batch
	for _, read := range reads {
		_ = read(New(noting{&batch}))
	}
	results := d.Pool.SendBatch(ctx, &batch.queries)
	defer results.Close()
	for _, read := range reads {
		if err := read(New(answering{results})); err != nil {
			return err
		}
	}
	return results.Close()
}

var errOnlyNoted = errors.New("the query has only been noted")

// noting adds queries to a batch.
type noting struct{ batch *Batch }

func (n noting) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	n.batch.queue(sql, args...)
	return pgconn.CommandTag{}, errOnlyNoted
}

func (n noting) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	n.batch.queue(sql, args...)
	return nil, errOnlyNoted
}

func (n noting) QueryRow(_ context.Context, sql string, args ...any) pgx.Row {
	n.batch.queue(sql, args...)
	return rowFunc(func(...any) error { return errOnlyNoted })
}

// answering gives each query the next of a batch's results.
type answering struct{ results pgx.BatchResults }

func (a answering) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return a.results.Exec()
}

func (a answering) Query(context.Context, string, ...any) (pgx.Rows, error) { return a.results.Query() }

func (a answering) QueryRow(context.Context, string, ...any) pgx.Row { return a.results.QueryRow() }
