package action

import (
	"context"
	"errors"
	"time"

	"bridge/db"
	"bridge/db/work"
)

var errCrashes = errors.New("this crashed Bridge each time that it was tried, so it was set aside")

// GiveUp ends a card whose settling has crashed the process each time; see [work.Options.GiveUp].
func (c *Cards) GiveUp(ctx context.Context, claim *work.Claim) error {
	card, err := c.DB.GetCard(ctx, claim.Key)
	if db.Missing(err) || err == nil && card.State != db.CardStateConfirmed && card.State != db.CardStateUndoing {
		return nil
	} else if err != nil {
		return err
	}
	calls, err := c.DB.ListCardCalls(ctx, card.ID)
	if err != nil {
		return err
	}
	s, refusals := settlement{Cards: c, claim: claim, card: card}, map[int64]error{}
	for _, call := range calls {
		switch {
		case call.State == db.CallStateWaiting || call.State == db.CallStateStarted || call.State == db.CallStateUndoing:
			if err := s.giveUp(ctx, &call, errCrashes.Error()); err != nil {
				return err
			}
		case card.State == db.CardStateUndoing && undoable(call):
			refusals[call.ID] = errCrashes
		}
	}
	if s.card.State = db.CardStateApplied; card.AppliedAt == nil {
		s.card.AppliedAt = new(time.Now())
	}
	return s.finish(ctx, refusals)
}
