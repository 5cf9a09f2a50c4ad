package work

import (
	"context"
	"fmt"

	"bridge/db"
)

func lockName(kind Kind, key int64) string { return fmt.Sprint(kind, " ", key) }

// wake records the work and takes it, or queues it. With insist, a full instance takes it too.
func (e *Engine) wake(ctx context.Context, tx *db.Tx, j job, insist bool) error {
	s := e.sessionFor(j.Work, insist)
	if s == nil {
		// The claims that are queued for the commit go first, to keep the order of their locks.
		if err := tx.Send(ctx, &tx.AtCommit); err != nil {
			return err
		}
		if busy, err := tx.RecordWake(ctx, string(j.Work), j.Key); err != nil || busy {
			return err
		} else if insist && e.services[j.Work].Beside == "" {
			return errNoSession
		}
		return e.pass(ctx, tx, j)
	}
	var row db.Claim
	tx.AtCommit.TakeClaim(db.TakeClaimParams{Kind: string(j.Work), Key: j.Key, Holder: s.id, Suspect: suspectAfter}, &row)
	claim := &Claim{Key: j.Key, engine: e, session: s, kind: j.Work, interrupts: make(chan struct{}, 1)}
	if !insist {
		claim.company = e.company()
	}
	e.count(j.Work, +1)
	tx.After(func(committed bool) {
		if committed && row.Fence != nil {
			claim.Resumed = insist || row.Wakes > 1
			e.launch(claim, row)
		} else {
			e.count(j.Work, -1)
		}
	})
	return nil
}

// launch runs a claim that has been counted and taken.
func (e *Engine) launch(claim *Claim, taken db.Claim) {
	service := e.services[claim.kind]
	claim.fence = *taken.Fence
	claim.wakes = taken.Wakes
	claim.Failures = int(taken.Failures)
	if service.GiveUp != nil {
		claim.deaths = taken.Deaths
	}
	if service.Standing {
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
	if s := e.services[j.Work]; s != nil && s.Beside != "" {
		return tx.CallLeader(ctx, string(s.Beside))
	}
	return e.enqueue(ctx, tx, j)
}

// Leads reports whether this instance is surely the leader of a kind of standing work. A leader
// that is stopping stays one, so that it can finish what it began.
func (e *Engine) Leads(standing Kind) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.session.leading(standing) && e.session.fresh()
}

// sessionFor returns the session under which this instance can take a claim, or nil.
func (e *Engine) sessionFor(kind Kind, insist bool) *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.services[kind]
	if s == nil || s.Beside != "" && !e.session.leading(s.Beside) {
		return nil
	}
	// With nobody to pass it to, work waits for a slot here.
	if full := s.Slots > 0 && s.taken >= s.Slots; full && !insist && e.joined == nil {
		return nil
	}
	return e.session
}

// company returns what closes when this instance is no longer alone, or nil if it is not.
func (e *Engine) company() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.joined
}

func (e *Engine) setAlone(alone bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if alone && e.joined == nil {
		e.joined = make(chan struct{})
	} else if !alone && e.joined != nil {
		close(e.joined)
		e.joined = nil
	}
}

// count counts a claim in (+1) or out (-1).
func (e *Engine) count(kind Kind, change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.services[kind]
	s.taken += change
	if s.Standing || s.Every > 0 {
		return
	}
	if e.busy == 0 {
		e.idle = make(chan struct{})
	}
	if e.busy += change; e.busy == 0 {
		close(e.idle)
	}
}
