package agent

import (
	"context"

	"bridge/agent/action"
	"bridge/agent/people"
	"bridge/channels"
	"bridge/db"
)

// Do runs one action as the owner, outside any chat, in the dialog that a chat of theirs is on.
// If the action needs a card, approve is shown it, and again if its target then changes. The
// engine must be a guest, since Do waits for it to be idle.
func (a *Agent) Do(ctx context.Context, channel string, in channels.Address, id, input string, approve func(card channels.Reply) (bool, error)) (db.Call, error) {
	var proposal action.Proposal
	var card *db.Card
	var owner db.Person
	err := a.DB.InTx(ctx, func(tx *db.Tx) (err error) {
		if owner, err = tx.GetOwner(ctx); err != nil {
			return err
		}
		chat, err := people.ChatOf(ctx, tx, channel, channels.Message{Address: in}, owner)
		if err != nil {
			return err
		}
		env, err := a.Env(ctx, tx.Queries, chat.DialogID, owner.ID)
		if err != nil {
			return err
		}
		proposal = a.cards.Consider(ctx, env, id, input)
		card, err = a.cards.Propose(ctx, tx, action.Origin{Env: env}, []action.Proposal{proposal})
		return err
	})
	if err != nil || card == nil {
		return proposal.Call, err
	}
	for {
		if err := a.Work.Idle(ctx); err != nil {
			return db.Call{}, err
		}
		if *card, err = a.DB.GetCard(ctx, card.ID); err != nil {
			return db.Call{}, err
		}
		if card.State != db.CardStateWaiting {
			break
		}
		if err := a.askToApprove(ctx, *card, owner, approve); err != nil {
			return db.Call{}, err
		}
	}
	calls, err := a.DB.ListCardCalls(ctx, card.ID)
	if err != nil {
		return db.Call{}, err
	}
	return calls[0], nil
}

func (a *Agent) askToApprove(ctx context.Context, card db.Card, owner db.Person, approve func(channels.Reply) (bool, error)) error {
	shown, err := a.cards.Render(ctx, a.DB.Queries, card)
	if err != nil {
		return err
	}
	decision := a.cards.Reject
	approved, unasked := approve(shown)
	if approved {
		decision = a.cards.Confirm
	}
	// A card that nobody could be asked about must not stay waiting.
	ctx = context.WithoutCancel(ctx)
	if err := a.DB.InTx(ctx, func(tx *db.Tx) error {
		_, err := a.cards.Decide(ctx, tx, action.Ref(card), action.Decider{Person: owner}, decision)
		return err
	}); err != nil {
		return err
	}
	return unasked
}
