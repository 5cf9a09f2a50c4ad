package work

import (
	"context"
	"fmt"

	"bridge/db"
)

func lockName(kind Kind, key int64) string { return fmt.Sprint(kind, " ", key) }

// wake records the work and takes it, or queues it if this instance cannot do it.
func (e *Engine) wake(ctx context.Context, tx *db.Tx, j job, fromQueue bool) error {
	s := e.sessionFor(j.Work)
	if s == nil {
		// The claims that are queued for the commit go first, to keep the order of their locks.
		if err := tx.Send(ctx, &tx.AtCommit); err != nil {
			return err
		}
		if busy, err := tx.RecordWake(ctx, string(j.Work), j.Key); err != nil || busy {
			return err
		} else if fromQueue && e.services[j.Work].OnLeaderOf == "" {
			return errNoSession
		}
		return e.pass(ctx, tx, j)
	}
	var row db.Claim
	tx.AtCommit.TakeClaim(db.TakeClaimParams{Kind: string(j.Work), Key: j.Key, Holder: s.id, Suspect: suspectAfter}, &row)
	claim := &Claim{Key: j.Key, engine: e, session: s, kind: j.Work, interrupts: make(chan struct{}, 1)}
	claim.fromQueue = fromQueue
	e.count(j.Work, +1)
	tx.After(func(committed bool) {
		if committed && row.Fence != nil {
			claim.Resumed = fromQueue || row.Wakes > 1
			e.launch(claim, row)
		} else {
			e.count(j.Work, -1)
		}
	})
	return nil
}

// launch runs a claim that wake has counted and the database has granted.
func (e *Engine) launch(claim *Claim, taken db.Claim) {
	service := e.services[claim.kind]
	claim.fence = *taken.Fence
	claim.wakes = taken.Wakes
	claim.Failures = int(taken.Failures)
	if service.GiveUp != nil {
		claim.deaths = taken.Deaths
	}
	if service.Continuous {
		claim.session.lead(claim.kind)
	}
	e.mu.Lock()
	e.claims[claim.fence] = claim
	e.mu.Unlock()
	if !claim.session.spawn(claim.run) {
		e.release(claim)
	}
}

func (e *Engine) release(claim *Claim) {
	e.mu.Lock()
	delete(e.claims, claim.fence)
	e.mu.Unlock()
	e.count(claim.kind, -1)
}

// pass leaves work to another instance.
func (e *Engine) pass(ctx context.Context, tx *db.Tx, j job) error {
	if s := e.services[j.Work]; s != nil && s.OnLeaderOf != "" {
		return tx.CallLeader(ctx, string(s.OnLeaderOf))
	}
	return e.enqueue(ctx, tx, j)
}

// Leads reports whether this instance is surely the leader of a kind of continuous work. A leader
// that is stopping stays one, so that it can finish what it began.
func (e *Engine) Leads(continuous Kind) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.session.leading(continuous) && e.session.holdsLock()
}

// sessionFor returns the session under which this instance can take a claim, or nil.
func (e *Engine) sessionFor(kind Kind) *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.services[kind]
	if s == nil || s.OnLeaderOf != "" && !e.session.leading(s.OnLeaderOf) {
		return nil
	}
	return e.session
}

// otherJoins returns a channel that closes when another instance joins, or nil if there is one already.
func (e *Engine) otherJoins() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.alone
}

// setAlone records what a sweep has found.
func (e *Engine) setAlone(alone bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if alone && e.alone == nil {
		e.alone = make(chan struct{})
	} else if !alone && e.alone != nil {
		close(e.alone)
		e.alone = nil
	}
}

// count counts a claim in (+1) or out (-1).
func (e *Engine) count(kind Kind, change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.services[kind]
	if s.Continuous || s.Every > 0 {
		return
	}
	if e.busy == 0 {
		e.idle = make(chan struct{})
	}
	if e.busy += change; e.busy == 0 {
		close(e.idle)
	}
}
