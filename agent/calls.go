package agent

import (
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/llm"
)

// headCalls returns the calls at the dialog's head and, once they are proposed, their rows.
func (t *turnStep) headCalls(ctx context.Context) (asked []llm.Call, rows []db.ListMessageCallsRow, err error) {
	asked, err = dialog.Calls(t.dialog.HeadCalls)
	if err != nil || len(asked) == 0 {
		return nil, nil, err
	}
	rows, err = t.agent.DB.ListMessageCalls(ctx, *t.dialog.Dialog.HeadID)
	return asked, rows, err
}

// cardState is the state of the card that a step's calls share; applied if they need none.
func cardState(rows []db.ListMessageCallsRow) db.CardState {
	if i := slices.IndexFunc(rows, func(row db.ListMessageCallsRow) bool { return row.CardState != nil }); i >= 0 {
		return *rows[i].CardState
	}
	return db.CardStateApplied
}

// propose takes the calls through the gate. Reads run now, and again if this step is cut short.
func (t *turnStep) propose(ctx context.Context, asked []llm.Call) error {
	stopPreview := t.preview(ctx, &draft{})
	defer stopPreview()
	stoppable, release := t.claim.Interruptible(ctx)
	defer release()

	proposals := make([]action.Proposal, len(asked))
	for i, call := range asked {
		proposals[i] = t.agent.cards.Consider(stoppable, t.env, call.Name, call.Input)
	}
	if stoppable.Err() != nil {
		return ctx.Err()
	}
	if t.env.Small() && t.dialog.JobID == nil && slices.ContainsFunc(proposals, needsZone) {
		return t.askZoneFirst(ctx)
	}
	from := action.Origin{Env: t.env, Message: t.dialog.Dialog.HeadID, Anchor: t.turn.Anchor, Corrects: t.turn.Corrects}
	return t.claim.Commit(ctx, func(tx *db.Tx) error {
		t.agent.changed(ctx, tx, t.dialog.Dialog.ID)
		from.BeforeCard = func() error { return t.postHeld(ctx, tx) }
		card, err := t.agent.cards.Propose(ctx, tx, from, proposals)
		if err != nil || card == nil || from.Corrects == 0 {
			return err
		}
		// The correction has been made. What follows in this turn is no revision.
		turn := t.turn
		turn.Corrects = 0
		if card.State != db.CardStateConfirmed {
			turn.Heard = ""
		}
		dialog.SaveTurn(&tx.AtCommit, &turn)
		return nil
	})
}

// addResults pairs each call with how it stands now. Any later change becomes news.
func (t *turnStep) addResults(asked []llm.Call, rows []db.ListMessageCallsRow) {
	var all strings.Builder
	for i, row := range rows {
		entry := dialog.Entry{
			Role: db.RoleResult, CallID: asked[i].ID, Text: action.Result(row.Call, t.env.PageBytes),
			Failed: row.Call.State == db.CallStateFailed, Mark: action.MarkOf(row.Call),
		}
		if t.env.Small() && entry.Failed {
			entry.Text = t.agent.cards.InSmallWords(entry.Text)
		} else if t.env.Small() && i == len(rows)-1 && t.turn.State == db.TurnStateOpen {
			entry.Postscript = nextStep(asked[i].Name)
		}
		t.add(entry)
		t.markTold(row.Call)
		all.WriteString(entry.Text)
	}
	if kinds := redact.Kinds(all.String()); len(kinds) > 0 {
		t.notices = append(t.notices, t.env.Say.Sprintf("Hidden from the model: %s.", strings.Join(kinds, ", ")))
	}
}

// abandonCalls pairs any calls at the head with results, for a turn that ends early.
func (t *turnStep) abandonCalls(ctx context.Context, why string) error {
	asked, rows, err := t.headCalls(ctx)
	t.addResults(asked, rows)
	for _, call := range asked[len(rows):] {
		t.add(dialog.Entry{Role: db.RoleResult, CallID: call.ID, Text: why})
	}
	return err
}

// failWithCalls is fail for a turn that may end in calls, which get a result first.
func (t *turnStep) failWithCalls(ctx context.Context, result, sentence string) error {
	if err := t.abandonCalls(ctx, result); err != nil {
		return err
	}
	return t.fail(ctx, sentence)
}
