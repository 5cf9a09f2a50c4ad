package action

import (
	"context"
	"slices"
	"strconv"

	"bridge/db"
	"bridge/internal/text"
)

// Undo is the Decision that has a card's applied calls taken back.
func (c *Cards) Undo(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if card.State != db.CardStateApplied {
		return standing(by.say(), card), nil
	}
	calls, err := tx.ListCardCalls(ctx, card.ID)
	switch {
	case err != nil:
		return "", err
	case slices.ContainsFunc(calls, undoable):
		by.record(&card, db.CardStateUndoing)
		c.Work.Wake(ctx, tx, Kind, card.ID)
		return "", save(ctx, tx, card)
	case anyIn(calls, db.CallStateUndone):
		return by.say().Sprintf("This has already been undone."), nil
	}
	return by.say().Sprintf("That cannot be undone: %s.", text.Label(by.say(), calls[0].Preview.Title)), nil
}

// UndoLatest undoes the latest change that by asked for: in private, or in their group.
func (c *Cards) UndoLatest(ctx context.Context, tx *db.Tx, by Decider) (string, error) {
	card, err := tx.LockLatestChange(ctx, by.Person.ID, by.Chat.GroupID)
	if db.Missing(err) {
		return by.say().Sprintf("There is nothing to undo."), nil
	} else if err != nil {
		return "", err
	}
	return c.Undo(ctx, tx, card, by)
}

// CanUndo reports whether a call has made a change that is still to be taken back.
func CanUndo(call db.Call) bool { return undoable(call) }

func undoable(call db.Call) bool {
	return call.Preview.Undoable && (call.State == db.CallStateDone || call.State == db.CallStateUnknown)
}

func restoreName(call db.Call) string { return "restore data " + strconv.FormatInt(call.ID, 10) }

// undo takes the calls back, last first. One that refuses leaves the others to go on.
func (s *settlement) undo(ctx context.Context) error {
	refusals := map[int64]error{}
	for i := range slices.Backward(s.calls) {
		call := &s.calls[i]
		if call.State != db.CallStateUndoing && !undoable(*call) {
			continue
		}
		var err error
		if refusals[call.ID], err = s.undoCall(ctx, call); err != nil {
			return err
		}
	}
	return s.finish(ctx, refusals)
}

func (s *settlement) undoCall(ctx context.Context, call *db.Call) (refusal, err error) {
	resumed := call.State == db.CallStateUndoing
	if resumed {
		call.State = db.CallStateDone // It is stored like this unless the restore below works.
	}
	sealed, err := s.DB.GetRestoreData(ctx, call.ID)
	if db.Missing(err) {
		return text.Errorf("what it replaced is kept for 30 days, and they have passed"), s.record(ctx, *call, Outcome{})
	} else if err != nil {
		return nil, err
	}
	env := s.env
	env.Policy.LetIn = env.Policy.LetIn || call.Preview.MayHideDialog
	a, refusal := s.gate(ctx, env, call.Action, call.Input)
	if refusal != nil {
		return refusal, s.record(ctx, *call, Outcome{})
	}
	before, refusal := s.Box.UnsealBytes(restoreName(*call), sealed)
	if refusal != nil {
		return refusal, s.record(ctx, *call, Outcome{})
	}
	err = s.run(ctx, s.env, a, call, attempt{begun: db.CallStateUndoing, do: func(ctx context.Context, env Env) (Outcome, error) {
		env.Resumed = resumed
		if refusal = a.Restore(ctx, env, call.Input, Saved{Before: before, Stamp: call.Stamp}); refusal == nil {
			call.State = db.CallStateUndone
		}
		return Outcome{}, refusal
	}})
	return refusal, err
}
