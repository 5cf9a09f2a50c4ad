package action

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/work"
)

// Settle is the handler for [Kind]. While a card is confirmed or being undone, only it
// changes the card.
func (c *Cards) Settle(ctx context.Context, claim *work.Claim) error {
	return c.settle(ctx, claim, false)
}

// GiveUp ends a card whose settling has crashed the process each time.
func (c *Cards) GiveUp(ctx context.Context, claim *work.Claim) error {
	return c.settle(ctx, claim, true)
}

func (c *Cards) settle(ctx context.Context, claim *work.Claim, hopeless bool) error {
	card, err := c.DB.GetCard(ctx, claim.Key)
	switch {
	case db.Missing(err):
		return nil
	case err != nil:
		return err
	case Waits(card.State):
		return claim.Commit(ctx, func(tx *db.Tx) error { return c.lapse(ctx, tx, card.ID) })
	case card.State != db.CardStateConfirmed && card.State != db.CardStateUndoing:
		return nil
	}
	s := settlement{Cards: c, claim: claim, card: card}
	if s.calls, err = c.DB.ListCardCalls(ctx, card.ID); err != nil {
		return err
	}
	if s.env, err = c.Host.Env(ctx, c.DB.Queries, card.DialogID, card.ChatID, card.PersonID); err != nil {
		return err
	}
	if hopeless {
		return s.abandon(ctx)
	}
	if len(s.calls) > 0 && s.calls[0].MessageID != nil && card.State == db.CardStateConfirmed {
		s.env = c.Host.ForModel(ctx, s.env)
		s.env.Turn.InView = trust.OutsideIf(card.Tainted)
	}
	outlasting, cancel := work.OutlastShutdown(ctx)
	defer cancel()
	var release func()
	s.stoppable, release = claim.Interruptible(outlasting)
	defer release()
	settle := s.apply
	if card.State == db.CardStateUndoing {
		settle = s.undo
	}
	if err = Safely(func() error { return settle(ctx) }); ShouldGiveUp(ctx, claim, err) {
		return s.abandon(ctx)
	}
	return err
}

// lapse expires a card, or ends its editing, if the time for that has come.
func (c *Cards) lapse(ctx context.Context, tx *db.Tx, id int64) error {
	card, err := tx.LockCard(ctx, id)
	switch {
	case err != nil || !Waits(card.State):
		return err
	case !time.Now().Before(card.ExpiresAt):
		card.State = db.CardStateExpired
		return c.decline(ctx, tx, card)
	case card.State == db.CardStateEditing && time.Since(*card.DecidedAt) >= editLife:
		card.State = db.CardStateWaiting
		return c.update(ctx, tx, card, cardEvent{})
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
	// stoppable ends on /stop, and a moment after a shutdown.
	stoppable context.Context
}

// attempt is an apply or a restore.
type attempt struct {
	// begun is stored before the attempt. Found after a crash, it means that the outcome is unknown.
	begun db.CallState
	// restoreData, unless it is nil, commits no later than the attempt.
	restoreData []byte
	// leaves is the stamp by which an apply of unknown outcome can be undone, if there is one.
	leaves string
	// do leaves its result, or its failure, in the call.
	do func(context.Context, Env) (Outcome, error)
}

// leaveUnknown prepares a call for an apply that may not finish. It stays undoable only if its final stamp is known.
func (try attempt) leaveUnknown(call *db.Call) {
	call.Stamp, call.Preview.Undoable = try.leaves, try.leaves != ""
}

// run makes an attempt exactly once if it changes only our rows. Any other apply is made at most
// once, and any other restore until it has ended.
func (s *settlement) run(ctx context.Context, env Env, a *Action, call *db.Call, try attempt) error {
	save := func(tx *db.Tx, call db.Call) error {
		if try.restoreData != nil {
			if err := tx.SaveRestoreData(ctx, call.ID, try.restoreData); err != nil {
				return err
			}
		}
		return saveCall(ctx, tx, call)
	}
	if a.OwnRows {
		var failure error
		// A lost connection is not the action's failure. Nothing was committed, so it is tried again.
		var disconnected bool
		err := s.claim.Commit(ctx, func(tx *db.Tx) error {
			var outcome Outcome
			if outcome, failure = try.do(ctx, env.In(tx)); failure != nil {
				disconnected = tx.Disconnected()
				return failure
			}
			if err := save(tx, *call); err != nil {
				return err
			}
			return s.followUp(ctx, tx, s.card.ChatID, 0, outcome)
		})
		if failure == nil || disconnected {
			return err
		}
		return s.record(ctx, *call, Outcome{})
	}
	if a.Risk != Read {
		begun := *call
		begun.State = try.begun
		if try.begun == db.CallStateStarted {
			try.leaveUnknown(&begun)
		}
		if err := s.claim.Commit(ctx, func(tx *db.Tx) error { return save(tx, begun) }); err != nil {
			return err
		}
	}
	outlasting, cancel := work.OutlastShutdown(ctx)
	defer cancel()
	outcome, failure := try.do(s.stoppable, env)
	if failure != nil && s.stoppable.Err() != nil && try.begun == db.CallStateUndoing {
		return s.stoppable.Err() // whoever takes the card next finishes it
	}
	if failure != nil && s.stoppable.Err() != nil && a.Risk != Read {
		try.leaveUnknown(call)
		call.State = db.CallStateUnknown
		call.Result = env.Say.Sprintf("It was stopped while running, so it may have happened in part. It was not run again.")
	}
	if _, partly := errors.AsType[partialError](failure); partly {
		call.State = db.CallStateUnknown
		try.leaveUnknown(call)
	}
	return s.record(outlasting, *call, outcome)
}

// record commits a call as it stands, with what its outcome asks for.
func (s *settlement) record(ctx context.Context, call db.Call, outcome Outcome) error {
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		if err := saveCall(ctx, tx, call); err != nil {
			return err
		}
		return s.followUp(ctx, tx, s.card.ChatID, 0, outcome)
	})
}

// abandon ends a card whose settling keeps failing, so that it holds up no dialog.
func (s *settlement) abandon(ctx context.Context) error {
	why := s.env.Say.Sprintf("something inside Bridge keeps failing on it; the log has the cause")
	if err := s.claim.Commit(ctx, func(tx *db.Tx) error { return tx.AbandonCalls(ctx, why, s.card.ID) }); err != nil {
		return err
	}
	return s.finish(ctx, nil)
}

// finish makes the card a receipt, with the reasons why calls were not undone.
func (s *settlement) finish(ctx context.Context, refusals map[int64]error) error {
	event := cardEvent{undo: s.card.State == db.CardStateUndoing, refusals: refusals}
	s.card.State, s.card.AppliedAt = db.CardStateApplied, cmp.Or(s.card.AppliedAt, new(time.Now()))
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		s.Host.CardChanged(ctx, tx, s.card.DialogID)
		return s.update(ctx, tx, s.card, event)
	})
}
