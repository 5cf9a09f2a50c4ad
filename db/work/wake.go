package work

import (
	"context"
	"fmt"
	"time"

	"bridge/db"
)

func lockName(kind Kind, key int64) string { return fmt.Sprint(kind, " ", key) }

// wake records the work and takes it, or queues it. With insist, a full instance takes it too.
func (e *Engine) wake(ctx context.Context, tx *db.Tx, j job, insist bool) error {
	var taker *int64
	s := e.sessionFor(j.Work, insist)
	if s != nil {
		taker = &s.id
	}
	row, err := tx.RecordWake(ctx, string(j.Work), j.Key, taker)
	taken := db.TakeClaimRow{Fence: row.Fence}
	switch {
	case err != nil || row.Busy:
		return err
	case s == nil && insist && e.services[j.Work].Beside == "":
		return errNoSession
	case s == nil:
		return e.pass(ctx, tx, j)
	case row.Wakes > 1:
		if taken, err = tx.TakeClaim(ctx, db.TakeClaimParams{Kind: string(j.Work), Key: j.Key, Holder: s.id, Suspect: suspectAfter}); err != nil {
			return err
		}
	}
	claim := &Claim{
		Key: j.Key, Resumed: insist || row.Wakes > 1,
		engine: e, session: s, kind: j.Work, fence: *taken.Fence, wakes: row.Wakes, interrupts: make(chan struct{}, 1),
	}
	if e.services[j.Work].GiveUp != nil {
		claim.deaths = taken.Deaths
	}
	e.track(claim, +1)
	tx.After(func(committed bool) {
		if committed && e.services[j.Work].Standing {
			s.lead(j.Work)
		}
		if !committed || !s.spawn(claim.run) {
			e.track(claim, -1)
		}
	})
	return nil
}

// pass leaves work to another instance.
func (e *Engine) pass(ctx context.Context, tx *db.Tx, j job) error {
	if s := e.services[j.Work]; s != nil && s.Beside != "" {
		return tx.CallLeader(ctx, string(s.Beside))
	}
	return e.enqueue(ctx, tx, j, time.Time{})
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
	if s == nil || !insist && s.Slots > 0 && s.taken >= s.Slots || s.Beside != "" && !e.session.leading(s.Beside) {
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
