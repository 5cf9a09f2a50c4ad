package agent

import (
	"context"

	"bridge/db"
	"bridge/work"
)

// Each function here drops work that has crashed the process every time; see [work.Options.GiveUp].

func (a *Agent) giveUpDialog(ctx context.Context, claim *work.Claim) error {
	s, err := a.readDialog(ctx, claim)
	if db.Missing(err) || err == nil && s.turn == nil && len(s.waiting) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	return s.giveUp(ctx)
}

func (a *Agent) giveUpControl(ctx context.Context, claim *work.Claim) error {
	id, err := a.DB.NextControl(ctx, claim.Key)
	if db.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return a.giveUpMessage(ctx, claim, id)
}

func (a *Agent) giveUpPrepare(ctx context.Context, claim *work.Claim) error {
	return a.giveUpMessage(ctx, claim, claim.Key)
}

func (a *Agent) giveUpMessage(ctx context.Context, claim *work.Claim, id int64) error {
	row, err := a.DB.GetInbound(ctx, id)
	if db.Missing(err) || err == nil && row.Inbound.Lane == db.LaneDone {
		return nil
	} else if err != nil {
		return err
	}
	return a.setAside(ctx, claim, db.Sender{Person: row.Person, Chat: row.Chat}, row.Inbound)
}

// giveUpFollow leaves an answer unspoken, and its dialog with the title that it has.
func (a *Agent) giveUpFollow(ctx context.Context, claim *work.Claim) error {
	row, err := a.DB.GetTurn(ctx, claim.Key)
	if db.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.MarkSpoken(ctx, row.Turn.ID); err != nil {
			return err
		}
		return tx.SuggestTitle(ctx, "", row.Turn.DialogID)
	})
}
