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
func (d *draft) completeDespiteRefusal(ctx context.Context, req llm.Request) (llm.Response, error) {
	response, refusal := d.completeOrFallBack(ctx, req)
	if !isRefusal(refusal) {
		return response, refusal
	}
	if loaded := d.dialog.Dialog.Loaded; len(loaded) > 0 {
		fewer := req
		fewer.Tools, _ = d.cards.Offer(ctx, d.env, nil)
		if response, err := d.completeOrFallBack(ctx, fewer); !isRefusal(err) {
			if err == nil {
				d.notices = append(d.notices, d.env.Say.Sprintf("The model's server refuses some of the loaded tools, so I have put them away."))
				d.write(func(ctx context.Context, tx *db.Tx, _ int64) error {
					return tx.UnloadCapabilities(ctx, d.dialog.Dialog.ID)
				})
			}
			return response, err
		}
	}
	cuts, err := d.cuts(ctx)
	if err != nil {
		return response, err
	}
	whole, position := d.dialog, d.current.Position
	for _, last := range cuts {
		d.dialog.Dialog.HeadID, d.dialog.Length = nil, 0
		if last != nil {
			d.dialog.Dialog.HeadID, d.dialog.Length = &last.ID, last.Position+last.Tokens()
		}
		d.current.Position = d.dialog.Length
		if response, err := d.completeOrFallBack(ctx, req); err == nil {
			d.notices = append(d.notices, d.env.Say.Sprintf("The model's server refuses some earlier messages, so I have gone on without them. /branch still has them."))
			return response, nil
		}
	}
	d.dialog, d.current.Position = whole, position
	return response, refusal
}

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Fault == llm.Rejected
}

// cuts returns the entries after which a new turn might branch off: the last answer, and then nil
// for the very start. There are none unless the turn before went unanswered too.
func (d *draft) cuts(ctx context.Context) ([]*dialog.Entry, error) {
	if d.current.ID != 0 {
		return nil, nil
	}
	path, err := dialog.Load(ctx, d.DB.Queries, d.dialog, d.current.Position, int64(d.profile.Context(ctx)))
	for i, e := range slices.Backward(path.Entries) {
		isLast := i == len(path.Entries)-1
		// A small model's turn can end with its receipts.
		isReceipt := d.env.Small() && e.Role == db.RoleResult && !e.Failed && e.Postscript == "" &&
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
