package work

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/jackc/pgerrcode"

	"bridge/db"
	"bridge/internal/backoff"
)

// ErrLost says that a claim has passed to another holder, and nothing was committed.
var ErrLost = errors.New("the claim has passed to another holder")

const shortDrain = 3 * time.Second

// ErrNotMine is what a handler returns to have another instance do the work.
var ErrNotMine = errors.New("this work is for another instance")

// Claim is the right to do one piece of work.
type Claim struct {
	Key int64
	// Resumed says that an earlier holder may have begun the work.
	Resumed bool
	// Failures counts the handler's failures since its last commit.
	Failures int

	engine  *Engine
	session *session
	kind    Kind
	// fence is unique to this holding of the claim, and each commit checks it.
	fence      int64
	wakes      int64
	finished   bool
	interrupts chan struct{}
	// fromQueue is set if the claim has been offered to other instances already.
	fromQueue bool
	// deaths counts the holders that have died since the last commit.
	deaths int32
	// endIsolation is set while the claim runs as the only suspect.
	endIsolation func()
}

// Commit runs fn in a transaction that commits only while the claim is still held.
func (c *Claim) Commit(ctx context.Context, fn func(*db.Tx) error) error {
	_, err := c.commit(ctx, 0, fn)
	return err
}

// Finish is Commit for a handler that then returns. It saves the commit that would end the claim.
func (c *Claim) Finish(ctx context.Context, fn func(*db.Tx) error) error {
	wakes, err := c.commit(ctx, c.wakes, fn)
	c.finished = err == nil && wakes == 0
	return err
}

// commit returns how often the work has been woken. If that is finishAt, it ends the claim and
// returns zero.
func (c *Claim) commit(ctx context.Context, finishAt int64, fn func(*db.Tx) error) (wakes int64, err error) {
	err = c.engine.db.InTx(ctx, func(tx *db.Tx) error {
		tx.Last(lockName(c.kind, c.Key)+" fence", func() error {
			if c.deaths > 0 || c.Failures > 0 {
				// This goes ahead of HoldClaim, whose weaker lock could otherwise deadlock with a wake.
				tx.AtCommit.ClearFailures(string(c.kind), c.Key)
			}
			tx.AtCommit.HoldClaim(db.HoldClaimParams{Kind: string(c.kind), Key: c.Key, Fence: c.fence, FinishAt: finishAt}, &wakes)
			return nil
		})
		return fn(tx)
	})
	if err == nil {
		c.Failures = 0
		c.clearSuspicion()
	}
	return wakes, asLost(err)
}

// asLost turns the failure of HoldClaim into [ErrLost].
func asLost(err error) error {
	if db.HasCode(err, pgerrcode.NoDataFound) {
		return ErrLost
	}
	return err
}

// Confirm returns once the claim is surely still held, and fails if it is not. Call it before
// an outside effect, which cannot be rolled back. It costs nothing unless the instance has stalled.
func (c *Claim) Confirm(ctx context.Context) error {
	for !c.session.holdsLock() {
		// A ping is under way, and ctx ends if it fails.
		if err := backoff.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Interruptible returns a context that also ends on [Engine.Interrupt]. An interrupt that came
// since the last such context ends it at once.
func (c *Claim) Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-c.interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(); <-done }
}

// OutlastShutdown returns a context that outlasts ctx by a second. It is for a step whose outcome
// would be unknown if a shutdown cut it short.
func OutlastShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })
	return longer, func() { stop(); cancel() }
}

func (c *Claim) run() {
	defer c.engine.release(c)
	service, ctx := c.engine.services[c.kind], c.session.ctx
	if service.Continuous {
		ctx = c.session.continuous
	}
	defer c.noteSurvival()
	if !c.awaitIsolation(ctx) {
		return
	}
	if service.ShortDrain {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.engine.draining, func() { time.AfterFunc(shortDrain, cancel) })()
	}
	if service.slots != nil {
		if !c.awaitSlot(ctx, service) {
			return
		}
		service.served.Add(1)
		defer func() { <-service.slots }()
	}
	for {
		finished, err := c.attempt(ctx, service)
		passOn := c.engine.draining.Err() != nil && !service.OwnOnly && !service.ShortDrain
		if finished || passOn || ctx.Err() != nil || errors.Is(err, ErrLost) {
			return
		}
		if err != nil && !c.retry(ctx, err) {
			return
		}
	}
}

// shareAfter is how long a line for slots is watched. Passing work on costs more than waiting in a line that moves.
const shareAfter = time.Second

// awaitSlot reports whether the claim has got a slot. It goes to the queue instead if this instance is stopping, or
// if the line is slow and another instance could share it.
func (c *Claim) awaitSlot(ctx context.Context, service *service) bool {
	select {
	case service.slots <- struct{}{}:
		return true
	default:
	}
	if service.OwnOnly {
		return c.awaitSlotUntil(ctx, service, ctx.Done())
	}
	waiting, giveUp := context.WithCancel(c.session.continuous)
	defer giveUp()
	if !c.fromQueue {
		go func() {
			c.engine.awaitSlowLine(waiting, service)
			giveUp()
		}()
	}
	return c.awaitSlotUntil(ctx, service, waiting.Done())
}

// awaitSlowLine returns once the slots do not all turn over in shareAfter, and there is another instance.
func (e *Engine) awaitSlowLine(ctx context.Context, service *service) {
	for moves := true; moves; {
		before := service.served.Load()
		if backoff.Sleep(ctx, shareAfter) != nil {
			return
		}
		moves = service.served.Load()-before >= int64(service.Slots)
	}
	if joins := e.otherJoins(); joins != nil {
		select {
		case <-joins:
		case <-ctx.Done():
		}
	}
}

func (c *Claim) awaitSlotUntil(ctx context.Context, service *service, giveUp <-chan struct{}) bool {
	select {
	case service.slots <- struct{}{}:
		return true
	case <-giveUp:
		_ = c.passOn(ctx) // If this fails, the sweep finds the claim.
		return false
	}
}

func (c *Claim) passOn(ctx context.Context) error {
	return c.engine.db.InTx(ctx, func(tx *db.Tx) error {
		if err := tx.ReleaseClaim(ctx, string(c.kind), c.Key, c.fence); err != nil {
			return err
		}
		return c.engine.enqueue(ctx, tx, job{c.kind, c.Key})
	})
}

// attempt runs the handler once, and gives up the claim unless the work was woken meanwhile.
func (c *Claim) attempt(ctx context.Context, service *service) (finished bool, err error) {
	defer func() {
		// The value is left out, because it may quote a message.
		if p := recover(); p != nil {
			err = fmt.Errorf("panic of type %T\n%s", p, debug.Stack())
		}
	}()
	if c.Failures > 0 {
		// The failure may have been a commit that did end the claim, but whose answer was lost.
		if _, err := c.engine.db.HoldClaim(ctx, db.HoldClaimParams{Kind: string(c.kind), Key: c.Key, Fence: c.fence}); err != nil {
			return false, asLost(err)
		}
	}
	if c.deaths > fatalAfter {
		slog.Error("work is set aside, because the process has died each time that it ran", "kind", c.kind, "key", c.Key)
		if err := service.GiveUp(ctx, c); err != nil {
			return false, err
		}
	}
	if err := service.handler(ctx, c); errors.Is(err, ErrNotMine) {
		err = c.passOn(ctx)
		return err == nil, err
	} else if err != nil {
		return false, err
	}
	if c.finished {
		return true, nil
	}
	wakes, err := c.commit(ctx, c.wakes, func(*db.Tx) error { return nil })
	if err == nil {
		c.wakes = wakes
	}
	return err == nil && wakes == 0, err
}
