// Package work runs each piece of unfinished work on exactly one instance at a time.
//
// A piece of work is a kind and a key, such as one dialog. Whoever commits a change wakes the
// work in the same transaction, which leaves a claim in the database until its handler has
// run. The waking instance takes the claim itself if it can; otherwise a River job brings it
// to one that can. Claims of an instance that dies are queued again.
//
// River is also the only clock. Its jobs wake work at a time, at an interval, and after a failure.
package work

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"bridge/db"
	"bridge/internal/backoff"
)

// Kind names a sort of work, and its River queue: lower-case letters, digits, - and _.
type Kind string

// Handler does all that there is to do for a claim's key, reading the state afresh. It is run
// again if it fails or if the work was woken meanwhile, so it must be idempotent.
type Handler func(ctx context.Context, claim *Claim) error

// Role is a group of kinds that an instance can be limited to.
type Role string

// The roles, as the setting work.only names them.
const (
	Turns    Role = "turns"
	Voice    Role = "voice"
	Channels Role = "channels"
	// Always marks work that no other instance could do.
	Always Role = "always"
)

// Options says how an instance takes part in one kind of work.
type Options struct {
	// Role is Turns when empty.
	Role Role
	// Slots is how many claims run here at once. Zero means no limit.
	Slots int
	// OwnOnly takes no work but what this instance wakes itself.
	OwnOnly bool
	// Continuous marks work that runs for as long as the instance does, such as receiving. It has
	// the key 0, is woken at the start, and does not count against being idle.
	Continuous bool
	// Every makes the work periodic. Like continuous work it has the key 0, is woken at the start, and
	// does not count against being idle. It is also woken at this interval.
	Every time.Duration
	// ShortDrain marks work that may be stuck on a setting which a reload corrects, such as sending. A
	// draining instance gives it only a few seconds.
	ShortDrain bool
	// OnLeaderOf names continuous work. This kind runs only on the instance that holds it, its leader.
	OnLeaderOf Kind
	// GiveUp, if set, runs ahead of the handler once the work has killed too many instances. It
	// must commit, and remove the cause.
	GiveUp Handler
}

type service struct {
	Options
	handler Handler
	slots   chan struct{}
	served  atomic.Int64 // how many claims have had a slot
}

// Engine is one instance.
type Engine struct {
	db        *db.DB
	only      []string
	services  map[Kind]*service
	river     *river.Client[pgx.Tx]
	riverPool *pgxpool.Pool
	cancel    context.CancelFunc
	periodic  []*river.PeriodicJob
	listeners map[string]chan<- struct{} // by PostgreSQL's channel
	// serving is false on a command line, which takes no work that another instance could do.
	serving   bool
	stopRiver context.CancelFunc
	running   sync.WaitGroup
	stopping  sync.Once
	// draining ends when Drain begins.
	draining context.Context
	drain    context.CancelFunc
	// isolation is held by the one suspected claim that runs.
	isolation chan struct{}

	mu      sync.Mutex
	session *session         // nil while this instance holds no lock
	alone   chan struct{}    // nil unless the last sweep found no other instance; closed when one joins
	claims  map[int64]*Claim // by fence
	busy    int              // claims that are neither continuous nor periodic
	idle    chan struct{}    // closed while busy is zero
	// survivors is the work whose count of deaths is to be cleared.
	survivors []job
}

// New returns an engine that does nothing until it is started. If any roles are named, it takes
// only their work.
func New(database *db.DB, only ...string) *Engine {
	e := &Engine{
		db: database, only: only, services: map[Kind]*service{}, claims: map[int64]*Claim{},
		idle: make(chan struct{}), isolation: make(chan struct{}, 1), listeners: map[string]chan<- struct{}{},
	}
	close(e.idle)
	e.draining, e.drain = context.WithCancel(context.Background())
	return e
}

// Handle has this instance do a kind of work, if it has that role. It must be called before Start.
func (e *Engine) Handle(kind Kind, options Options, handler Handler) {
	if options.Every > 0 {
		// River's leader makes the periodic jobs for every instance, whatever its own roles are.
		e.periodic = append(e.periodic, periodicJob(kind, options.Every+time.Duration(len(e.periodic))*periodicGap))
	}
	if role := cmp.Or(options.Role, Turns); len(e.only) > 0 && role != Always && !slices.Contains(e.only, string(role)) {
		return
	}
	if !options.OwnOnly && options.Role != Always {
		e.serving = true
	}
	s := &service{Options: options, handler: handler}
	if options.Slots > 0 {
		s.slots = make(chan struct{}, options.Slots)
	}
	e.services[kind] = s
}

// Listen fills heard, which needs a buffer, at each notification on a PostgreSQL channel. It also does so on each
// new connection, since notifications are lost without one. It must be called before Start.
func (e *Engine) Listen(channel string, heard chan<- struct{}) { e.listeners[channel] = heard }

// Start joins the other instances and begins to work, until Stop.
func (e *Engine) Start(ctx context.Context) error {
	if err := e.openRiver(ctx); err != nil {
		return err
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e.cancel = cancel
	first, err := e.join(life)
	if err != nil {
		cancel()
		e.riverPool.Close()
		return err
	}
	e.running.Go(func() { e.keepSession(life, first) })
	takingJobs, stopRiver := context.WithCancel(life)
	e.stopRiver = stopRiver
	if len(e.sharedKinds()) > 0 {
		e.running.Go(func() { e.runRiver(takingJobs) })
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
		e.session.endContinuous()
	}
	e.mu.Unlock()
	e.stopRiver()
	_ = e.Idle(ctx)
	e.cancel()
	e.running.Wait()
	e.riverPool.Close()
}

// Idle waits until this instance has nothing to do but its continuous and periodic work.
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

// Interrupt wakes the work, and ends what its holder is doing under [Claim.Interruptible].
func (e *Engine) Interrupt(ctx context.Context, tx *db.Tx, kind Kind, key int64) error {
	e.Wake(ctx, tx, kind, key)
	return tx.Interrupt(ctx, string(kind), key)
}
