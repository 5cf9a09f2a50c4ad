package action

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"bridge/db"
	"bridge/db/work"
	"bridge/internal/text"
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
		s.env.Turn.Tainted = card.Tainted
	}
	lingering, cancel := work.Lingering(ctx)
	defer cancel()
	var release func()
	s.stoppable, release = claim.Interruptible(lingering)
	defer release()
	settle := s.apply
	if card.State == db.CardStateUndoing {
		settle = s.undo
	}
	if err = Safely(func() error { return settle(ctx) }); Hopeless(ctx, claim, err) {
		return s.abandon(ctx)
	}
	return err
}

// lapse ends a wait that has lasted too long.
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
	// stoppable ends on /stop, and a moment after a shutdown.
	stoppable context.Context
}

var (
	errChanged      = text.Errorf("its target changed after the preview, so it was not run")
	errAfterFailure = text.Errorf("it was not run, because the step before it did not work")
	errStopped      = text.Errorf("it was not run, because the user stopped the turn")
	errInternal     = text.Errorf("something inside Bridge keeps failing on it; the log has the cause")
)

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
	// A call may count on the ones before it, so none runs after one that has not worked.
	var halted error
	var touched []string
	for i := range s.calls {
		call := &s.calls[i]
		if s.stoppable.Err() != nil {
			halted = errStopped
		}
		was, err := call.State, ctx.Err()
		switch {
		case err != nil:
		case was == db.CallStateStarted:
			err = s.giveUp(ctx, call, s.env.Say.Sprintf("Bridge stopped while this was running, so it may or may not have happened. It was not run again."))
		case was == db.CallStateWaiting && halted != nil:
			err = s.refuse(ctx, call, halted)
		case was == db.CallStateWaiting:
			// Two changes to one target were previewed side by side, and apply one on the other.
			err = s.applyCall(ctx, call, resumed || !slices.Contains(touched, call.Preview.Target))
		}
		if err != nil {
			return err
		}
		if call.State == db.CallStateDone {
			touched = append(touched, call.Preview.Target)
		} else if was != db.CallStateFailed || resumed {
			halted = cmp.Or(halted, errAfterFailure)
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
		if _, preview, err := s.preview(ctx, s.envFor(*call), *call); err != nil {
			s.fail(s.env, call, err)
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
		s.Host.CardChanged(ctx, tx, s.card.DialogID)
		return s.update(ctx, tx, s.card, nil)
	})
}

// envFor has the consent that confirming a call's card has given.
func (s *settlement) envFor(call db.Call) Env { return s.env.forCall(call.Preview.Discloses != "") }

func (s *settlement) applyCall(ctx context.Context, call *db.Call, checkStamp bool) error {
	env := s.envFor(*call)
	a, preview, err := s.preview(ctx, env, *call)
	if err == nil && checkStamp && preview.Stamp != call.Stamp {
		err = errChanged
	}
	if err != nil {
		return s.refuse(ctx, call, err)
	}
	call.Preview.Undoable = preview.Undoable
	return s.run(ctx, env, a, call, attempt{
		begun: db.CallStateStarted,
		prepare: func(tx *db.Tx) error {
			if !preview.Undoable {
				return nil
			}
			return tx.SaveRestoreData(ctx, call.ID, s.Box.Seal(restoreName(*call), string(preview.Before)))
		},
		do: func(ctx context.Context, env Env) (Outcome, error) {
			outcome, err := a.Apply(ctx, env, call.Input)
			if err == nil && s.card.Quiet && len(outcome.Files) > 0 {
				outcome, err = inline(outcome)
			}
			if err != nil {
				s.fail(s.env, call, err)
				call.LocalOnly = env.call.localOnly
				return Outcome{}, err
			}
			s.conclude(env, call, outcome)
			return outcome, nil
		},
	})
}

// inline makes an outcome's files its text, for a caller that has no chat to receive them.
func inline(outcome Outcome) (Outcome, error) {
	files := outcome.Files
	outcome.Text, outcome.Files = "", nil
	for _, file := range files {
		if outcome.Text += string(file.Data); db.Clean(outcome.Text) != outcome.Text {
			return Outcome{}, text.Errorf("%q is not text, so only a chat can take it", file.Name)
		}
	}
	return outcome, nil
}

func restoreName(call db.Call) string { return "restore data " + strconv.FormatInt(call.ID, 10) }

// undo takes the calls back, last first. One that refuses leaves the others to go on.
func (s *settlement) undo(ctx context.Context) error {
	refusals := map[int64]error{}
	for i := range slices.Backward(s.calls) {
		var err error
		switch call := &s.calls[i]; {
		case call.State == db.CallStateUndoing:
			err = s.giveUp(ctx, call, s.env.Say.Sprintf("Bridge stopped while undoing this, so it may or may not have been undone. It was not tried again."))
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

var errTooOld = text.Errorf("what it replaced is kept for 30 days, and they have passed")

func (s *settlement) undoCall(ctx context.Context, call *db.Call) (refusal, err error) {
	sealed, err := s.DB.GetRestoreData(ctx, call.ID)
	if db.Missing(err) {
		return errTooOld, nil
	} else if err != nil {
		return nil, err
	}
	env := s.env
	env.Policy.LetIn = env.Policy.LetIn || call.Preview.Strands
	a, gateErr := s.gate(ctx, env, call.Action, call.Input)
	before, keyErr := s.Box.Unseal(restoreName(*call), sealed)
	if refusal = cmp.Or(gateErr, keyErr); refusal != nil {
		return refusal, nil
	}
	err = s.run(ctx, s.env, a, call, attempt{
		begun:   db.CallStateUndoing,
		prepare: func(*db.Tx) error { return nil },
		do: func(ctx context.Context, env Env) (Outcome, error) {
			if refusal = a.Restore(ctx, env, call.Input, Saved{Before: []byte(before), Stamp: call.Stamp}); refusal == nil {
				call.State = db.CallStateUndone
			}
			return Outcome{}, refusal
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
	// do leaves its result, or its failure, in the call.
	do func(context.Context, Env) (Outcome, error)
}

// run makes an attempt exactly once if it changes only our rows, and else at most once.
func (s *settlement) run(ctx context.Context, env Env, a *Action, call *db.Call, try attempt) error {
	var outcome Outcome
	var failure error
	record := func(ctx context.Context, tx *db.Tx) error {
		return cmp.Or(saveCall(ctx, tx, *call), s.followUp(ctx, tx, s.card.ChatID, outcome))
	}
	if a.OwnRows {
		err := s.claim.Commit(ctx, func(tx *db.Tx) error {
			if outcome, failure = try.do(ctx, env.In(tx)); failure != nil {
				return failure
			}
			return cmp.Or(try.prepare(tx), record(ctx, tx))
		})
		if failure == nil {
			return err
		}
		return s.claim.Commit(ctx, func(tx *db.Tx) error { return record(ctx, tx) })
	}
	if a.Risk != Read {
		begun := *call
		begun.State = try.begun
		if err := s.claim.Commit(ctx, func(tx *db.Tx) error { return cmp.Or(try.prepare(tx), saveCall(ctx, tx, begun)) }); err != nil {
			return err
		}
	}
	lingering, cancel := work.Lingering(ctx)
	defer cancel()
	outcome, failure = try.do(s.stoppable, env)
	if failure != nil && s.stoppable.Err() != nil && a.Risk != Read {
		call.State, call.Result = db.CallStateUnknown, s.env.Say.Sprintf("It was stopped while running, so it may have happened in part. It was not run again.")
	}
	return s.claim.Commit(lingering, func(tx *db.Tx) error { return record(lingering, tx) })
}

func (s *settlement) refuse(ctx context.Context, call *db.Call, why error) error {
	s.fail(s.env, call, why)
	return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
}

// abandon ends a card whose settling keeps failing, so that it holds up no dialog.
func (s *settlement) abandon(ctx context.Context) error {
	if err := s.claim.Commit(ctx, func(tx *db.Tx) error { return tx.AbandonCalls(ctx, errInternal.Error(), s.card.ID) }); err != nil {
		return err
	}
	s.card.State, s.card.AppliedAt = db.CardStateApplied, cmp.Or(s.card.AppliedAt, new(time.Now()))
	return s.finish(ctx, nil)
}

func (s *settlement) giveUp(ctx context.Context, call *db.Call, why string) error {
	call.State, call.Result = db.CallStateUnknown, why
	return s.claim.Commit(ctx, func(tx *db.Tx) error { return saveCall(ctx, tx, *call) })
}

func (s *settlement) finish(ctx context.Context, refusals map[int64]error) error {
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		s.Host.CardChanged(ctx, tx, s.card.DialogID)
		return s.update(ctx, tx, s.card, refusals)
	})
}
