package action

import (
	"context"
	"slices"
	"time"

	"bridge/db"
	"bridge/internal/text"
)

var (
	errChanged      = text.Errorf("its target changed after the preview, so it was not run")
	errNotUndoable  = text.Errorf("it could no longer be undone, so it was not run")
	errAfterFailure = text.Errorf("it was not run, because the step before it did not work")
	errStopped      = text.Errorf("it was not run, because the user stopped the turn")
)

// apply runs a confirmed card's calls in order, unless any target has changed since the card.
func (s *settlement) apply(ctx context.Context) error {
	resumed := anyIn(s.calls, db.CallStateStarted, db.CallStateDone)
	// fresh is the check of the first waiting call. It can be used as long as nothing has run.
	var fresh *checked
	if !resumed {
		var changed bool
		if fresh, changed = s.previewAgain(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if changed {
			return s.askAgain(ctx)
		}
	}
	// A call may count on the ones before it, so none runs after one that has not worked.
	var halted error
	for i := range s.calls {
		call := &s.calls[i]
		if s.stoppable.Err() != nil {
			halted = errStopped
		}
		was, err := call.State, ctx.Err()
		switch {
		case err != nil:
		case was == db.CallStateStarted:
			call.State = db.CallStateUnknown
			call.Result = s.env.Say.Sprintf("Bridge stopped while this was running, so it may or may not have happened. It was not run again.")
			err = s.record(ctx, *call, Outcome{})
		case was == db.CallStateWaiting && halted != nil:
			err = s.refuse(ctx, call, halted)
		case was == db.CallStateWaiting && fresh != nil:
			first := *fresh
			fresh = nil
			err = s.applyCall(ctx, call, first)
		case was == db.CallStateWaiting:
			err = s.checkAndApply(ctx, call)
		}
		if err != nil {
			return err
		}
		if halted == nil && call.State != db.CallStateDone && (was != db.CallStateFailed || resumed) {
			halted = errAfterFailure
		}
	}
	return s.finish(ctx, nil)
}

func anyIn(calls []db.Call, states ...db.CallState) bool {
	return slices.ContainsFunc(calls, func(call db.Call) bool { return slices.Contains(states, call.State) })
}

// recheck checks a call again, with any consent that confirming its card has given.
func (s *settlement) recheck(ctx context.Context, call db.Call) (checked, error) {
	return s.check(ctx, s.env.forCall(call.Preview.Discloses != ""), call)
}

// previewAgain renews the waiting calls' previews, and reports whether any target has changed.
// The first is checked last, so that no other's slow preview comes between its check and its apply.
func (s *settlement) previewAgain(ctx context.Context) (first *checked, changed bool) {
	for i := range slices.Backward(s.calls) {
		call := &s.calls[i]
		if call.State != db.CallStateWaiting {
			continue
		}
		now, err := s.recheck(ctx, *call)
		first = &now
		if err != nil {
			s.fail(now.env, call, err)
			changed = true
		} else if s.asShown(*call, now) != nil {
			s.setPreview(call, now)
			changed = true
		}
	}
	return first, changed
}

// askAgain shows the new previews under new buttons, or a receipt if nothing is left to run.
func (s *settlement) askAgain(ctx context.Context) error {
	s.card.State, s.card.AppliedAt = db.CardStateApplied, new(time.Now())
	if anyIn(s.calls, db.CallStateWaiting) {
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
		s.Host.CardChanged(ctx, tx, s.card.DialogID)
		if err := s.Work.WakeAt(ctx, tx, Kind, s.card.ID, s.card.ExpiresAt); err != nil {
			return err
		}
		return s.update(ctx, tx, s.card, cardEvent{})
	})
}

// asShown says why a call would now do something else than its card shows, or returns nil.
func (s *settlement) asShown(call db.Call, checked checked) error {
	shown, now := call.Preview, checked.preview
	// A card's calls were all previewed before any ran, so the second on a target finds what the first has left.
	buildsOnEarlier := shown.Effect != "" && shown.Effect == now.Effect &&
		slices.ContainsFunc(s.calls, func(earlier db.Call) bool {
			return earlier.State == db.CallStateDone && earlier.Stamp == now.Stamp
		})
	// A small change that needed no card was never shown as undoable.
	promised := Risk(shown.Risk) > Low || s.card.DecidedAt != nil
	switch {
	case now.Stamp != call.Stamp && !buildsOnEarlier, now.AlwaysAsks && !shown.AlwaysAsks:
		return errChanged
	case shown.Undoable && !now.Undoable && promised:
		return errNotUndoable
	}
	return nil
}

func (s *settlement) checkAndApply(ctx context.Context, call *db.Call) error {
	now, err := s.recheck(ctx, *call)
	if err == nil {
		err = s.asShown(*call, now)
	}
	if err != nil {
		s.fail(now.env, call, err)
		return s.record(ctx, *call, Outcome{})
	}
	return s.applyCall(ctx, call, now)
}

func (s *settlement) applyCall(ctx context.Context, call *db.Call, now checked) error {
	try := attempt{begun: db.CallStateStarted, do: func(ctx context.Context, env Env) (Outcome, error) {
		outcome, err := now.apply(ctx, env, call.Input)
		if err == nil && s.card.Quiet && len(outcome.Files) > 0 {
			outcome, err = inline(outcome)
		}
		call.LocalOnly = false // The apply's own record decides, since confirming may have given consent.
		if err != nil {
			s.fail(env, call, err)
			return Outcome{}, err
		}
		s.conclude(env, call, outcome)
		return outcome, nil
	}}
	call.Preview.Undoable = now.preview.Undoable
	if call.Preview.Undoable {
		try.restoreData, try.leaves = s.Box.SealBytes(restoreName(*call), now.preview.Before), now.preview.Leaves
	}
	now.preview.Before = nil
	return s.run(ctx, now.env, now.action, call, try)
}

func (s *settlement) refuse(ctx context.Context, call *db.Call, why error) error {
	s.fail(s.env, call, why)
	return s.record(ctx, *call, Outcome{})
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
