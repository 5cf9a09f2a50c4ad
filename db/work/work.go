// Package work runs each piece of unfinished work on exactly one instance at a time.
//
// A piece of work is a kind and a key, such as one dialog. Whoever commits a change wakes the
// work in the same transaction, which leaves a claim in the database until its handler has
// run. The waking instance takes the claim itself if it can; otherwise a River job brings it
// to one that can. Claims of an instance that dies are queued again.
package work

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"bridge/db"
	"bridge/internal/backoff"
)

// Kind names a sort of work, and its River queue: lower-case letters, digits, - and _.
type Kind string

// Handler does all that there is to do for a claim's key, reading the state afresh. It is run
// again if it fails or if the work was woken meanwhile, so it must be idempotent.
type Handler func(ctx context.Context, claim *Claim) error

// Options says how an instance takes part in one kind of work.
type Options struct {
	// Slots is how many claims run here at once. Zero means no limit.
	Slots int
	// OwnOnly takes no work but what this instance wakes itself.
	OwnOnly bool
	// Standing marks work that runs for as long as the instance does, such as receiving. It has
	// the key 0, is woken at the start, and does not count against being idle.
	Standing bool
	// Brief marks work that may be stuck on a setting which a reload corrects, such as sending. A
	// draining instance gives it only a few seconds.
	Brief bool
}

type service struct {
	Options
	handler Handler
	slots   chan struct{}
	taken   int // claims that run or wait for a slot; guarded by Engine.mu
}

// Engine is one instance.
type Engine struct {
	db       *db.DB
	services map[Kind]*service
	river    *river.Client[pgx.Tx]
	cancel   context.CancelFunc
	running  sync.WaitGroup
	stopping sync.Once
	// draining ends when Drain begins.
	draining context.Context
	drain    context.CancelFunc

	mu      sync.Mutex
	session *session         // nil while this instance holds no lock
	claims  map[int64]*Claim // by fence
	busy    int              // claims that are not standing
	idle    chan struct{}    // closed while busy is zero
}

// New returns an engine that does nothing until it is started.
func New(database *db.DB) *Engine {
	e := &Engine{db: database, services: map[Kind]*service{}, claims: map[int64]*Claim{}, idle: make(chan struct{})}
	close(e.idle)
	e.draining, e.drain = context.WithCancel(context.Background())
	return e
}

// Handle has this instance do a kind of work. It must be called before Start.
func (e *Engine) Handle(kind Kind, options Options, handler Handler) {
	s := &service{Options: options, handler: handler}
	if options.Slots > 0 {
		s.slots = make(chan struct{}, options.Slots)
	}
	e.services[kind] = s
}

// Start joins the other instances and begins to work, until Stop.
func (e *Engine) Start(ctx context.Context) (err error) {
	if e.river, err = e.newRiver(); err != nil {
		return err
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e.cancel = cancel
	first, err := e.join(life)
	if err != nil {
		cancel()
		return err
	}
	e.running.Go(func() { e.keepSession(life, first) })
	if len(e.sharedKinds()) == 0 {
		return nil
	}
	if err := e.river.Start(life); err != nil {
		e.Stop(0)
		return err
	}
	return nil
}

// Stop takes no new work, gives running work the grace to finish, and cancels the rest.
// What is left goes to another instance, or to the next start.
func (e *Engine) Stop(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	e.stopping.Do(func() { e.stop(ctx) })
}

// Drain is Stop for an instance whose successor is already running, with a grace that lasts until
// ctx ends. Work that fails or is woken again meanwhile is left for the sweep to pass on.
func (e *Engine) Drain(ctx context.Context) {
	e.drain()
	e.stopping.Do(func() { e.stop(ctx) })
}

func (e *Engine) stop(ctx context.Context) {
	e.mu.Lock()
	if e.session != nil {
		e.session.endStanding()
	}
	e.mu.Unlock()
	_ = e.river.Stop(ctx) // only the grace can run out
	_ = e.Idle(ctx)
	e.cancel()
	e.running.Wait()
	if len(e.sharedKinds()) > 0 {
		<-e.river.Stopped()
	}
}

// Idle waits until this instance has nothing to do but its standing work.
func (e *Engine) Idle(ctx context.Context) error {
	e.mu.Lock()
	idle := e.idle
	e.mu.Unlock()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Done waits until a piece of work has nothing left to do, on whichever instance.
func (e *Engine) Done(ctx context.Context, kind Kind, key int64) error {
	for pause := time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		if err := backoff.Sleep(ctx, pause); err != nil {
			return err
		}
		if pending, err := e.db.HasClaim(ctx, string(kind), key); err != nil || !pending {
			return err
		}
	}
}

// Wake makes sure that the work runs after tx commits.
func (e *Engine) Wake(ctx context.Context, tx *db.Tx, kind Kind, key int64) {
	tx.Last(lockName(kind, key)+" wake", func() error { return e.wake(ctx, tx, job{kind, key}, false) })
}

// Ensure is Wake in a transaction of its own.
func (e *Engine) Ensure(ctx context.Context, kind Kind, key int64) error {
	return e.db.InTx(ctx, func(tx *db.Tx) error {
		e.Wake(ctx, tx, kind, key)
		return nil
	})
}

// WakeAt wakes the work at a later time, give or take five seconds, if tx commits.
func (e *Engine) WakeAt(ctx context.Context, tx *db.Tx, kind Kind, key int64, at time.Time) error {
	return e.enqueue(ctx, tx, job{kind, key}, at)
}

// Interrupt wakes the work, and ends what its holder is doing under [Claim.Interruptible].
func (e *Engine) Interrupt(ctx context.Context, tx *db.Tx, kind Kind, key int64) error {
	e.Wake(ctx, tx, kind, key)
	return tx.Interrupt(ctx, string(kind), key)
}

func lockName(kind Kind, key int64) string { return fmt.Sprint(kind, " ", key) }

// wake records the work and takes it, or queues it. With insist, a full instance takes it too.
func (e *Engine) wake(ctx context.Context, tx *db.Tx, j job, insist bool) error {
	var taker *int64
	s := e.sessionFor(j.Work, insist)
	if s != nil {
		taker = &s.id
	}
	row, err := tx.RecordWake(ctx, string(j.Work), j.Key, taker)
	switch {
	case err != nil || row.Busy:
		return err
	case s == nil && insist:
		return errNoSession
	case s == nil:
		return e.enqueue(ctx, tx, j, time.Time{})
	case row.Wakes > 1:
		if row.Fence, err = tx.TakeClaim(ctx, s.id, string(j.Work), j.Key); err != nil {
			return err
		}
	}
	claim := &Claim{
		Key: j.Key, Resumed: insist || row.Wakes > 1,
		engine: e, kind: j.Work, fence: *row.Fence, wakes: row.Wakes, interrupts: make(chan struct{}, 1),
	}
	e.track(claim, +1)
	tx.After(func(committed bool) {
		if !committed || !s.spawn(func() { claim.run(s) }) {
			e.track(claim, -1)
		}
	})
	return nil
}

// sessionFor returns the session under which this instance can take a claim, or nil.
func (e *Engine) sessionFor(kind Kind, insist bool) *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.services[kind]; s == nil || !insist && s.Slots > 0 && s.taken >= s.Slots {
		return nil
	}
	return e.session
}

// track counts a claim in (+1) or out (-1).
func (e *Engine) track(claim *Claim, change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if change > 0 {
		e.claims[claim.fence] = claim
	} else {
		delete(e.claims, claim.fence)
	}
	s := e.services[claim.kind]
	s.taken += change
	if s.Standing {
		return
	}
	if e.busy == 0 {
		e.idle = make(chan struct{})
	}
	if e.busy += change; e.busy == 0 {
		close(e.idle)
	}
}
