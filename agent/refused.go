package agent

import (
	"context"
	"errors"
	"slices"

	"bridge/agent/dialog"
	"bridge/db"
	"bridge/llm"
)

// completeDespiteRefusal keeps a request that the provider refuses from being sent with every later
// message. It leaves out what may be the cause, and keeps it out if that brings an answer.
func (t *turnStep) completeDespiteRefusal(ctx context.Context, req llm.Request) (llm.Response, error) {
	response, refusal := t.completeOrFallBack(ctx, req)
	if !isRefusal(refusal) {
		return response, refusal
	}
	if loaded := t.dialog.Dialog.Loaded; len(loaded) > 0 {
		fewer := req
		fewer.Tools, _ = t.agent.cards.Offer(ctx, t.env, nil)
		if response, err := t.completeOrFallBack(ctx, fewer); !isRefusal(err) {
			if err == nil {
				t.notices = append(t.notices, t.env.Say.Sprintf("The model's server refuses some of the loaded tools, so I have put them away."))
				t.atCommit(func(ctx context.Context, tx *db.Tx) error {
					return tx.UnloadCapabilities(ctx, t.dialog.Dialog.ID)
				})
			}
			return response, err
		}
	}
	cuts, err := t.cuts(ctx)
	if err != nil {
		return response, err
	}
	whole, position := t.dialog, t.turn.Position
	for _, last := range cuts {
		t.dialog.Dialog.HeadID, t.dialog.Length = nil, 0
		if last != nil {
			t.dialog.Dialog.HeadID, t.dialog.Length = &last.ID, last.Position+last.Tokens()
		}
		t.turn.Position = t.dialog.Length
		if response, err := t.completeOrFallBack(ctx, req); err == nil {
			t.notices = append(t.notices, t.env.Say.Sprintf("The model's server refuses some earlier messages, "+
				"so I have gone on without them. /branch still has them."))
			return response, nil
		}
	}
	t.dialog, t.turn.Position = whole, position
	return response, refusal
}

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Fault == llm.Rejected
}

// cuts returns the entries after which a new turn might branch off: the last answer, and then nil
// for the very start. There are none unless the turn before went unanswered too.
func (t *turnStep) cuts(ctx context.Context) ([]*dialog.Entry, error) {
	if t.turn.ID != 0 {
		return nil, nil
	}
	path, err := dialog.Load(ctx, t.agent.DB.Queries, t.dialog, t.turn.Position, int64(t.Profile.Context(ctx)))
	for i, e := range slices.Backward(path.Entries) {
		isLast := i == len(path.Entries)-1
		// A small model's turn can end with its receipts.
		isReceipt := t.env.Small() && e.Role == db.RoleResult && !e.Failed && e.Postscript == "" &&
			(isLast || path.Entries[i+1].Role != db.RoleResult)
		if isAnswer := e.Role == db.RoleAssistant && len(e.Calls) == 0 || isReceipt; isAnswer && isLast {
			return nil, err
		} else if isAnswer {
			return []*dialog.Entry{&e, nil}, err
		}
	}
	if len(path.Entries) == 0 {
		return nil, err
	}
	return []*dialog.Entry{nil}, err
}
