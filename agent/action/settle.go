package action

import (
	"context"
	"errors"
	"slices"
	"time"

	"bridge/db"
	"bridge/db/work"
)

// Settle is the handler for [Kind]. While a card is confirmed or being undone, only it
// changes the card.
func (c *Cards) Settle(ctx context.Context, claim *work.Claim) error {
	card, err := c.DB.GetCard(ctx, claim.Key)
	switch {
	case db.Missing(err):
		return nil
	case err != nil:
		return err
	case open(card):
		return claim.Commit(ctx, func(tx *db.Tx) error { return c.lapse(ctx, tx, card.ID) })
	case card.State != db.CardStateConfirmed && card.State != db.CardStateUndoing:
		return nil
	}
	s := settlement{Cards: c, claim: claim, card: card}
	if s.calls, err = c.DB.ListCardCalls(ctx, card.ID); err != nil {
		return err
	}
	if s.env, err = c.Host.Env(ctx, c.DB.Queries, card.DialogID, card.PersonID); err != nil {
		return err
	}
	if card.State == db.CardStateUndoing {
		return s.undo(ctx)
	}
	return s.apply(ctx)
}

// lapse ends a wait that has lasted too long.
func (c *Cards) lapse(ctx context.Context, tx *db.Tx, id int64) error {
	card, err := tx.LockCard(ctx, id)
	switch {
	case err != nil || !open(card):
		return err
	case !time.Now().Before(card.ExpiresAt):
		card.State = db.CardStateExpired
		return c.decline(ctx, tx, card)
	case card.State == db.CardStateEditing && time.Since(*card.DecidedAt) >= editLife:
		card.State = db.CardStateWaiting
		return c.update(ctx, tx, card, nil)
	}
	return nil
}

// settlement is one run of a card's calls, forwards or back.
type settlement struct {
	*Cards
	claim *work.Claim
	card  db.Card
	calls []db.Call
	env   Env
}

var errChanged = errors.New("its target changed after the preview, so it was not run")

func (s *settlement) apply(ctx context.Context) error {
	resumed := slices.ContainsFunc(s.calls, func(call db.Call) bool {
		return call.State == db.CallStateStarted || call.State == db.CallStateDone
	})
	if !resumed {
		if changed := s.previewAgain(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if changed {
			return s.askAgain(ctx)
		}
	}
	for i := range s.calls {
		var err error
		switch call := &s.calls[i]; call.State {
		case db.CallStateStarted:
			err = s.giveUp(ctx, call, "Bridge stopped while this was running, so it may or may not have happened. It was not run again.")
		case db.CallStateWaiting:
			// The card was checked as a whole, and its calls may touch one target in turn.
			// After a crash that check is old.
			err = s.applyCall(ctx, call, resumed || i == 0)
		}
		if err != nil {
			return err
		}
	}
	s.card.State, s.card.AppliedAt = db.CardStateApplied, new(time.Now())
	return s.finish(ctx, nil)
}

// previewAgain renews the previews, and reports whether any target has changed.
func (s *settlement) previewAgain(ctx context.Context) (changed bool) {
	for i := range s.calls {
		call := &s.calls[i]
		if call.State != db.CallStateWaiting {
			continue
		}
		if _, preview, err := s.preview(ctx, s.env, *call); err != nil {
			fail(call, err)
			changed = true
		} else if preview.Stamp != call.Stamp {
			call.Preview, call.Stamp, changed = preview.Preview, preview.Stamp, true
		}
	}
	return changed
}

// askAgain shows the new previews under new buttons, or a receipt if nothing is left to run.
func (s *settlement) askAgain(ctx context.Context) error {
	s.card.State, s.card.AppliedAt = db.CardStateApplied, new(time.Now())
	if slices.ContainsFunc(s.calls, func(call db.Call) bool { return call.State == db.CallStateWaiting }) {
		s.card.State, s.card.AppliedAt, s.card.Reason = db.CardStateWaiting, nil, db.CardReasonChanged
		s.card.Token, s.card.Digest = newToken(), digest(s.calls)
		s.card.Revision++
	}
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		for _, call := range s.calls {
			if err := saveCall(ctx, tx, call); err != nil {
				return err
			}
		}
		if err := s.Work.WakeAt(ctx, tx, Kind, s.card.ID, s.card.ExpiresAt); err != nil {
			return err
		}
		s.Host.WakeDialog(ctx, tx, s.card.DialogID)
		return s.update(ctx, tx, s.card, nil)
	})
}

func (s *settlement) applyCall(ctx context.Context, call *db.Call, checkStamp bool) error {
	a, preview, err := s.preview(ctx, s.env, *call)
	if err == nil && checkStamp && preview.Stamp != call.Stamp {
		err = errChanged
	}
	if err != nil {
		fail(call, err)
		return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
	}
	call.Preview.Undoable = preview.Undoable
	return s.run(ctx, a, call, attempt{
		begun: db.CallStateStarted,
		prepare: func(tx *db.Tx) error {
			if !preview.Undoable {
				return nil
			}
			return tx.SaveRestoreData(ctx, call.ID, append([]byte{}, preview.Before...))
		},
		do: func(ctx context.Context, env Env) error {
			outcome, err := a.Apply(ctx, env, call.Input)
			conclude(call, outcome, err)
			return err
		},
	})
}

// undo takes the calls back, last first. One that refuses leaves the others to go on.
func (s *settlement) undo(ctx context.Context) error {
	refusals := map[int64]error{}
	for i := range slices.Backward(s.calls) {
		var err error
		switch call := &s.calls[i]; {
		case call.State == db.CallStateUndoing:
			err = s.giveUp(ctx, call, "Bridge stopped while undoing this, so it may or may not have been undone. It was not tried again.")
		case undoable(*call):
			refusals[call.ID], err = s.undoCall(ctx, call)
		}
		if err != nil {
			return err
		}
	}
	s.card.State = db.CardStateApplied
	return s.finish(ctx, refusals)
}

var errTooOld = errors.New("what it replaced is kept for 30 days, and they have passed")

func (s *settlement) undoCall(ctx context.Context, call *db.Call) (refusal, err error) {
	a, refusal := s.gate(s.env, call.Action, call.Input)
	if refusal != nil {
		return refusal, nil //nolint:nilerr // the refusal is the result
	}
	before, err := s.DB.GetRestoreData(ctx, call.ID)
	if db.Missing(err) {
		return errTooOld, nil
	} else if err != nil {
		return nil, err
	}
	err = s.run(ctx, a, call, attempt{
		begun:   db.CallStateUndoing,
		prepare: func(*db.Tx) error { return nil },
		do: func(ctx context.Context, env Env) error {
			if refusal = a.Restore(ctx, env, call.Input, Saved{Before: before, Stamp: call.Stamp}); refusal == nil {
				call.State = db.CallStateUndone
			}
			return refusal
		},
	})
	return refusal, err
}

// attempt is an apply or a restore.
type attempt struct {
	// begun is the state that tells, after a crash, that the outcome is unknown.
	begun db.CallState
	// prepare commits no later than the attempt.
	prepare func(*db.Tx) error
	// do leaves its outcome in the call. Its error only says that it failed.
	do func(context.Context, Env) error
}

// run makes an attempt exactly once if it changes only our rows, and else at most once.
func (s *settlement) run(ctx context.Context, a *Action, call *db.Call, try attempt) error {
	if a.OwnRows {
		var failure error
		err := s.claim.Commit(ctx, func(tx *db.Tx) error {
			env := s.env
			env.DB = tx.Queries
			if failure = try.do(ctx, env); failure != nil {
				return failure
			}
			return errors.Join(try.prepare(tx), saveCall(ctx, tx, *call))
		})
		if failure == nil {
			return err
		}
		return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
	}
	if a.Risk != Read {
		begun := *call
		begun.State = try.begun
		err := s.claim.Commit(ctx, func(tx *db.Tx) error { return errors.Join(try.prepare(tx), saveCall(ctx, tx, begun)) })
		if err != nil {
			return err
		}
	}
	ctx, cancel := work.Lingering(ctx)
	defer cancel()
	stoppable, stop := s.claim.Interruptible(ctx)
	_ = try.do(stoppable, s.env) // the outcome is in the call
	stop()
	return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
}

func (s *settlement) giveUp(ctx context.Context, call *db.Call, why string) error {
	call.State, call.Result = db.CallStateUnknown, why
	return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
}

func (s *settlement) finish(ctx context.Context, refusals map[int64]error) error {
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		s.Host.WakeDialog(ctx, tx, s.card.DialogID)
		return s.update(ctx, tx, s.card, refusals)
	})
}
