package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/questionstore"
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
	return t.stopToAsk(ctx, command.AskVariable(t.env, v))
}

// stopToAsk ends the turn with a question of Bridge's own. It is taken up again after the answer.
func (t *turnStep) stopToAsk(ctx context.Context, response command.Response) error {
	t.turn.State = db.TurnStateStopped
	t.atCommit(func(ctx context.Context, tx *db.Tx) error {
		saved, err := tx.GetDialog(ctx, t.dialog.Dialog.ID)
		if err != nil {
			return err
		}
		again := fmt.Sprint(questionstore.Again, *cmp.Or(saved.Dialog.HeadID, new(int64)), " ", response.Await)
		return questionstore.Ask(ctx, tx, t.env.Chat, t.env.Person.ID, response.Await, again)
	})
	return t.commit(ctx, response.Reply)
}

// How long a command's question takes a plain message as its answer.
const awaitLife, patientLife = 10 * time.Minute, 24 * time.Hour

// openQuestion returns the command that waits for an answer from a message's sender, and its arguments so far.
func (a *Agent) openQuestion(row db.ListWaitingRow) (asker command.Command, args string, open bool) {
	waited := row.Inbound.ReceivedAt.Sub(row.Chat.AwaitedSince)
	asker, args, open = a.commands.Find(row.Chat.Awaited)
	inTime := waited >= 0 && (waited <= awaitLife || asker.Patient && waited <= patientLife)
	return asker, args, open && inTime && questionstore.WaitsFor(row.Chat, row.Person.ID)
}

// closeQuestion ends a question that a message has passed over, or it would take some later one as its answer.
func (t *turnStep) closeQuestion(row db.ListWaitingRow) {
	if asker, _, open := t.agent.openQuestion(row); open && !asker.Patient {
		t.atCommit(func(ctx context.Context, tx *db.Tx) error {
			return tx.CloseQuestion(ctx, row.Chat.ID, row.Chat.AwaitedSince)
		})
	}
}
