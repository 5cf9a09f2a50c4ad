package db

import (
	"context"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// growAfter is how long a query waits for a busy connection before another is opened. A new one
// is a process of the server, and takes about as long to prepare its first queries.
const growAfter = 25 * time.Millisecond

// thrifty is a pool that grows only under load. It runs each query in a transaction of its own.
type thrifty struct {
	pool *pgxpool.Pool
	// front is held by whoever is next, and freed tells them of a release.
	front, freed chan struct{}
}

func newThrifty(pool *pgxpool.Pool) thrifty {
	return thrifty{pool, make(chan struct{}, 1), make(chan struct{}, 1)}
}

func (t thrifty) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	deadline := time.Now().Add(growAfter)
	select {
	case t.front <- struct{}{}:
		defer func() { <-t.front }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// With a connection for each core and one for the disk, another helps only if they are all stuck.
	if int(t.pool.Stat().TotalConns()) > runtime.NumCPU() {
		deadline = time.Now().Add(growAfter)
	}
	for t.allBusy() && time.Now().Before(deadline) {
		select {
		case <-t.freed:
		case <-time.After(time.Until(deadline)):
		}
	}
	return t.pool.Acquire(ctx)
}

func (t thrifty) allBusy() bool {
	stat := t.pool.Stat()
	return stat.IdleConns() == 0 && stat.AcquiredConns() > 0
}

func (t thrifty) release(conn *pgxpool.Conn) {
	conn.Release()
	select {
	case t.freed <- struct{}{}:
	default:
	}
}

// pipe returns one for a single round trip.
func (t thrifty) pipe(steps ...Step) *pipe {
	return &pipe{waiting: steps, to: func(ctx context.Context, batch *pgx.Batch) (pgx.BatchResults, error) {
		conn, err := t.acquire(ctx)
		if err != nil {
			return nil, err
		}
		return releasing{conn.SendBatch(ctx, batch), func() { t.release(conn) }}, nil
	}}
}

type releasing struct {
	pgx.BatchResults
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.BatchResults.Close()
}

func (t thrifty) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return t.pipe().Exec(ctx, sql, args...)
}

func (t thrifty) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return t.pipe().Query(ctx, sql, args...)
}

func (t thrifty) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return t.pipe().QueryRow(ctx, sql, args...)
}
