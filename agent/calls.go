package agent

import (
	"context"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/llm"
	"bridge/channels"
	"bridge/db"
)

// resolveCalls is the step for a turn whose last message is the model's calls. It proposes
// them, waits for their card, or hands their results back.
func (s *scene) resolveCalls(ctx context.Context) (more bool, err error) {
	d := s.continueTurn()
	asked, stored, err := s.headCalls(ctx)
	switch {
	case err != nil:
		return false, err
	case len(stored) == 0:
		return true, d.propose(ctx, asked)
	}
	switch cardState(stored) {
	case db.CardStateConfirmed:
		return false, nil
	case db.CardStateWaiting, db.CardStateEditing:
		// A card never blocks the chat: a message that comes first ends its turn.
		if s.next() == nil {
			return false, nil
		}
		d.current.State = db.TurnStateDone
	case db.CardStateRejected, db.CardStateReplaced, db.CardStateExpired:
		d.current.State = db.TurnStateDone
	}
	d.addResults(ctx, asked, stored)
	return true, d.commit(ctx, channels.Reply{})
}

// headCalls returns the calls at the dialog's head and, once they are proposed, their rows.
func (s *scene) headCalls(ctx context.Context) (asked []llm.Call, stored []db.ListMessageCallsRow, err error) {
	if asked, err = dialog.Calls(s.dialog.HeadCalls); err != nil || len(asked) == 0 {
		return nil, nil, err
	}
	stored, err = s.DB.ListMessageCalls(ctx, *s.dialog.Dialog.HeadID)
	return asked, stored, err
}

// cardState is the state of the card that a step's calls share; applied if they need none.
func cardState(stored []db.ListMessageCallsRow) db.CardState {
	if i := slices.IndexFunc(stored, func(row db.ListMessageCallsRow) bool { return row.CardState != nil }); i >= 0 {
		return *stored[i].CardState
	}
	return db.CardStateApplied
}

// propose takes the calls through the gate. Reads run now, and again if this step is cut short.
func (d *draft) propose(ctx context.Context, asked []llm.Call) error {
	_, stopPreview := d.Chats.Preview(ctx, d.Chat, d.current.Anchor)
	defer stopPreview()
	stoppable, release := d.claim.Interruptible(ctx)
	defer release()

	env := d.env(ctx, d.DB.Queries, d.dialog, d.Person)
	proposals := make([]action.Proposal, len(asked))
	for i, call := range asked {
		proposals[i] = d.cards.Consider(stoppable, env, call.Name, call.Input)
		d.cards.RunIfRead(stoppable, env, &proposals[i])
	}
	if stoppable.Err() != nil {
		return ctx.Err()
	}
	from := action.Origin{
		Env: env, Message: d.dialog.Dialog.HeadID, Chat: &d.Chat.ID, Anchor: d.current.Anchor,
		Corrects: d.current.Corrects, ReadOutside: d.current.ReadOutside,
	}
	return d.claim.Commit(ctx, func(tx *db.Tx) error {
		card, err := d.cards.Propose(ctx, tx, from, proposals)
		if err != nil || card == nil {
			return err
		}
		// Later cards of this turn are new ones, not revisions.
		turn := d.current
		turn.Corrects = 0
		_, err = saveTurn(ctx, tx, turn)
		return err
	})
}

// addResults pairs each call with how it stands now. Any later change becomes news.
func (d *draft) addResults(ctx context.Context, asked []llm.Call, stored []db.ListMessageCallsRow) {
	pageBytes := d.env(ctx, d.DB.Queries, d.dialog, d.Person).PageBytes
	for i, row := range stored {
		d.add(dialog.Entry{
			Role: db.RoleResult, CallID: asked[i].ID, Text: action.Result(row.Call, pageBytes),
			Failed: row.Call.State == db.CallStateFailed, Outside: row.Call.Outside,
		})
		if row.Call.Told != row.Call.State {
			d.told = append(d.told, row.Call)
		}
	}
}

// abandonCalls pairs any calls at the head with results, for a turn that ends early.
func (d *draft) abandonCalls(ctx context.Context, why string) error {
	asked, stored, err := d.headCalls(ctx)
	d.addResults(ctx, asked, stored)
	for _, call := range asked[len(stored):] {
		d.add(dialog.Entry{Role: db.RoleResult, CallID: call.ID, Text: why})
	}
	return err
}
