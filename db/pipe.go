package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The untyped arguments in this file are those of sqlc's interface.

// Step makes one query, and returns that query's error before it does anything else. It is
// called twice: to learn the query, and to read the result.
type Step func(*Queries) error

// Together takes the steps in order, in one round trip.
func (d *DB) Together(ctx context.Context, steps ...Step) error {
	return d.conns.pipe(steps...).flush(ctx)
}

// pipe sends each query in one round trip with the steps that wait for it.
type pipe struct {
	to      func(context.Context, *pgx.Batch) (pgx.BatchResults, error)
	waiting []Step
	// failed is the error of a step, which spoils the transaction.
	failed error
}

// replanned marks a query whose best plan depends on its arguments. Any other is planned once.
const replanned = "/* replan */"

func statement(ctx context.Context, sql string) Step {
	return func(q *Queries) error {
		_, err := q.db.Exec(ctx, sql)
		return err
	}
}

// send returns the results at the query's own, after the waiting steps have read theirs.
func (p *pipe) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	if p.failed != nil {
		return nil, p.failed
	}
	if strings.Contains(sql, replanned) {
		p.waiting = append(p.waiting, statement(ctx, "SELECT set_config('plan_cache_mode', 'auto', true), set_config('enable_seqscan', 'on', true)"))
	}
	steps, batch := p.waiting, &learning{}
	p.waiting = nil
	for _, step := range steps {
		_ = step(New(batch))
	}
	if sql != "" {
		_ = batch.queue(sql, args)
	}
	results, err := p.to(ctx, &batch.Batch)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if p.failed = step(New(reading{results})); Missing(p.failed) && sql != "" {
			// The caller would take it for its own query's.
			p.failed = fmt.Errorf("an earlier query: %s", p.failed.Error())
		}
		if p.failed != nil {
			_ = results.Close()
			return nil, p.failed
		}
	}
	return results, nil
}

func (p *pipe) flush(ctx context.Context) error {
	results, err := p.send(ctx, "", nil)
	if err != nil {
		return err
	}
	return results.Close()
}

func (p *pipe) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return tag, err
	}
	tag, err = results.Exec()
	return tag, cmp.Or(err, results.Close())
}

func (p *pipe) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return lastRows{rows, sync.OnceValue(results.Close)}, nil
}

func (p *pipe) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanner(func(into ...any) error {
		results, err := p.send(ctx, sql, args)
		if err != nil {
			return err
		}
		return cmp.Or(results.QueryRow().Scan(into...), results.Close())
	})
}

// lastRows ends its round trip, which outside a transaction is also the commit.
type lastRows struct {
	pgx.Rows
	end func() error
}

func (r lastRows) Close() { r.Rows.Close(); _ = r.end() }

func (r lastRows) Err() error { return cmp.Or(r.Rows.Err(), r.end()) }

type scanner func(...any) error

func (s scanner) Scan(into ...any) error { return s(into...) }

// learning notes a step's query, and fails it.
type learning struct{ pgx.Batch }

var errQueued = errors.New("queued")

// queue cleans every string argument, so that no text can make a query fail for good.
func (l *learning) queue(sql string, args []any) error {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Clean(text)
		}
	}
	l.Queue(sql, args...)
	return errQueued
}

func (l *learning) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return pgconn.CommandTag{}, l.queue(sql, args)
}

func (l *learning) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	return nil, l.queue(sql, args)
}

func (l *learning) QueryRow(_ context.Context, sql string, args ...any) pgx.Row {
	return scanner(func(...any) error { return l.queue(sql, args) })
}

// reading gives a step the next result.
type reading struct{ results pgx.BatchResults }

func (r reading) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return r.results.Exec()
}

func (r reading) Query(context.Context, string, ...any) (pgx.Rows, error) { return r.results.Query() }

func (r reading) QueryRow(context.Context, string, ...any) pgx.Row { return r.results.QueryRow() }
