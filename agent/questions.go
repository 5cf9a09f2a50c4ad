package agent

import (
	"context"
	"errors"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/assistant"
)

func needsZone(p action.Proposal) bool { return errors.Is(p.Err, action.ErrNoZone) }

// askZoneFirst drops the calls at the dialog's head, to have them made again once the zone is known.
// A small model would not find its own way back to them.
func (t *turnStep) askZoneFirst(ctx context.Context) error {
	calls, err := t.agent.DB.GetMessage(ctx, *t.dialog.Dialog.HeadID)
	if err != nil {
		return err
	}
	t.dialog.Dialog.HeadID = calls.ParentID
	return t.stopToAsk(ctx, command.AskZone(t.env))
}

// askVariable ends the turn with a question, and has it taken up again after the answer.
func (t *turnStep) askVariable(ctx context.Context, v assistant.Variable) error {
	if t.dialog.JobID != nil {
		return t.fail(ctx, t.env.Say.Sprintf("The assistant needs a value for %s.", markup.Code(v.Name)))
	}
	return t.stopToAsk(ctx, command.AskVariable(t.env.Say, v))
}

// stopToAsk ends the turn with a question of Bridge's own. It is taken up again after the answer.
func (t *turnStep) stopToAsk(ctx context.Context, response command.Response) error {
	t.turn.State = db.TurnStateStopped
	t.atCommit(func(ctx context.Context, tx *db.Tx, _ int64) error {
		return tx.Await(ctx, db.AwaitParams{ID: t.env.Chat.ID, Awaited: response.Await, Deferred: "/retry", AwaitedFrom: &t.env.Person.ID})
	})
	return t.commit(ctx, response.Reply)
}
