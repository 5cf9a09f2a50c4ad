package action

import (
	"bridge/db"
	"bridge/internal/text"
	"cmp"
	"context"
	"slices"
	"strconv"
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
		by.stamp(&card, db.CardStateUndoing)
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

func undoable(call db.Call) bool { return call.State == db.CallStateDone && call.Preview.Undoable }

func restoreName(call db.Call) string { return "restore data " + strconv.FormatInt(call.ID, 10) }

// undo takes the calls back, last first. One that refuses leaves the others to go on.
func (s *settlement) undo(ctx context.Context) error {
	refusals := map[int64]error{}
	for i := range slices.Backward(s.calls) {
		var err error
		switch call := &s.calls[i]; {
		case call.State == db.CallStateUndoing:
			err = s.unknown(ctx, call, s.env.Say.Sprintf("Bridge stopped while undoing this, so it may or may not have been undone. It was not tried again."))
		case undoable(*call):
			refusals[call.ID], err = s.undoCall(ctx, call)
		}
		if err != nil {
			return err
		}
	}
	return s.finish(ctx, refusals)
}

func (s *settlement) undoCall(ctx context.Context, call *db.Call) (refusal, err error) {
	sealed, err := s.DB.GetRestoreData(ctx, call.ID)
	if db.Missing(err) {
		return text.Errorf("what it replaced is kept for 30 days, and they have passed"), nil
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
	err = s.run(ctx, s.env, a, call, attempt{begun: db.CallStateUndoing, do: func(ctx context.Context, env Env) (Outcome, error) {
		if refusal = a.Restore(ctx, env, call.Input, Saved{Before: []byte(before), Stamp: call.Stamp}); refusal == nil {
			call.State = db.CallStateUndone
		}
		return Outcome{}, refusal
	}})
	return refusal, err
}
