package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/llm"
)

// resolveCalls is the step for a turn whose last message is the model's calls. It proposes
// them, waits for their card, or hands their results back.
func (s *scene) resolveCalls(ctx context.Context) (more bool, err error) {
	asked, stored, err := s.headCalls(ctx)
	state := cardState(stored)
	waits := action.Waits(state)
	// A card never blocks the chat: a message that comes first ends its turn.
	if err != nil || state == db.CardStateConfirmed || waits && s.next() == nil {
		return false, err
	}
	d := s.continueTurn()
	trouble, err := d.setUp(ctx)
	switch {
	case err != nil:
		return false, err
	case len(stored) == 0 && trouble != nil:
		// Without its assistant's settings, nobody knows what the turn may do.
		return true, cmp.Or(d.abandonCalls(ctx, "Not run: "+trouble.Error()), d.fail(ctx, setUpFailure(d.env.Say, trouble)))
	case len(stored) == 0:
		return true, d.propose(ctx, asked)
	case waits || state == db.CardStateReplaced:
		d.current.State = db.TurnStateDone
	case state == db.CardStateRejected || state == db.CardStateExpired:
		d.current.State = db.TurnStateStopped
	case d.endsWithReceipts(stored):
		d.finishWithReceipts(stored)
	}
	d.addResults(asked, stored)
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
	_, stopPreview := d.preview(ctx)
	defer stopPreview()
	stoppable, release := d.claim.Interruptible(ctx)
	defer release()

	proposals := make([]action.Proposal, len(asked))
	for i, call := range asked {
		proposals[i] = d.cards.Consider(stoppable, d.env, call.Name, call.Input)
	}
	if stoppable.Err() != nil {
		return ctx.Err()
	}
	if d.env.Small() && d.dialog.JobID == nil && slices.ContainsFunc(proposals, needsZone) {
		return d.askZoneFirst(ctx)
	}
	from := action.Origin{Env: d.env, Message: d.dialog.Dialog.HeadID, Anchor: d.current.Anchor, Corrects: d.current.Corrects}
	return d.claim.Commit(ctx, func(tx *db.Tx) error {
		d.changed(ctx, tx, d.dialog.Dialog.ID)
		card, err := d.cards.Propose(ctx, tx, from, proposals)
		if err != nil || card == nil || from.Corrects == 0 {
			return err
		}
		// The correction has been made. What follows in this turn is neither revised nor narrowed.
		turn := d.current
		turn.Corrects, turn.OnlyThese = 0, nil
		_, err = saveTurn(ctx, tx, turn)
		return err
	})
}

// addResults pairs each call with how it stands now. Any later change becomes news.
func (d *draft) addResults(asked []llm.Call, stored []db.ListMessageCallsRow) {
	var all strings.Builder
	for i, row := range stored {
		entry := dialog.Entry{
			Role: db.RoleResult, CallID: asked[i].ID, Text: action.Result(row.Call, d.env.PageBytes),
			Failed: row.Call.State == db.CallStateFailed, Mark: action.MarkOf(row.Call),
		}
		if d.env.Small() && entry.Failed {
			entry.Text = d.cards.InSmallWords(entry.Text)
		} else if d.env.Small() && i == len(stored)-1 && d.current.State == db.TurnStateOpen {
			entry.Postscript = nextStep(asked[i].Name)
		}
		d.add(entry)
		d.markTold(row.Call)
		all.WriteString(entry.Text)
	}
	if kinds := redact.Kinds(all.String()); len(kinds) > 0 {
		d.notices = append(d.notices, d.env.Say.Sprintf("Hidden from the model: %s.", strings.Join(kinds, ", ")))
	}
}

// abandonCalls pairs any calls at the head with results, for a turn that ends early.
func (d *draft) abandonCalls(ctx context.Context, why string) error {
	asked, stored, err := d.headCalls(ctx)
	d.addResults(asked, stored)
	for _, call := range asked[len(stored):] {
		d.add(dialog.Entry{Role: db.RoleResult, CallID: call.ID, Text: why})
	}
	return err
}
