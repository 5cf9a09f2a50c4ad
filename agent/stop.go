package agent

import (
	"context"
	"math"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// stop is the step for /stop. It ends the sender's turn and drops their earlier messages; the
// owner's also stops anyone else's. What was being asked stays in the history, for /retry.
func (s *dialogState) stop(ctx context.Context) error {
	by := s.waiting[0]
	t, err := s.stoppedTurn(ctx, by)
	if err != nil {
		return err
	}
	defer func() { *s.unfinished = dialog.Entry{} }()
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		if t != nil {
			if _, err := t.save(ctx, tx, t.entries); err != nil {
				return err
			}
			if err := t.postHeld(ctx, tx); err != nil {
				return err
			}
		}
		stopped, err := s.stopWork(ctx, tx, by)
		if err != nil {
			return err
		}
		say := text.For(by.Person.Language)
		reply := channels.Reply{Markdown: say.Sprintf("Stopped."), Anchor: by.Inbound.Message.Anchor, Streamed: t != nil || stopped}
		if t == nil && !stopped {
			reply.Markdown = say.Sprintf("Nothing of yours is running.")
		} else if t != nil && s.unfinished.Text != "" && by.Chat.ID == t.env.Chat.ID {
			reply.Markdown = s.unfinished.Text + "\n\n" + reply.Markdown
		}
		if err := tx.FinishInbound(ctx, []int64{by.Inbound.ID}); err != nil || s.dialog.JobID != nil {
			return err
		}
		return s.agent.Chats.Post(ctx, tx, by.Chat.ID, reply)
	})
}

// stopWork interrupts the sender's running cards, and drops their waiting messages and the rest of a long
// answer. It reports whether there was any of these.
func (s *dialogState) stopWork(ctx context.Context, tx *db.Tx, by db.ListWaitingRow) (bool, error) {
	running, err := tx.ListRunningCards(ctx, s.dialog.Dialog.ID, by.Person.ID, by.Person.IsOwner)
	if err != nil {
		return false, err
	}
	for _, card := range running {
		if err := tx.Interrupt(ctx, string(action.Kind), card); err != nil {
			return false, err
		}
	}
	dropped, err := tx.DropWaiting(ctx, db.DropWaitingParams{
		ChatID: by.Chat.ID, DialogID: s.dialog.Dialog.ID, FromChat: by.Inbound.DialogID == nil,
		Before: by.Inbound.ID, PersonID: by.Person.ID, Anyones: by.Person.IsOwner,
	})
	if err != nil {
		return false, err
	}
	for _, id := range dropped {
		if err := tx.Interrupt(ctx, string(prepareKind), id); err != nil {
			return false, err
		}
	}
	var answers int64
	if s.dialog.JobID == nil && (by.Chat.Private() || by.Person.IsOwner) {
		if answers, err = tx.StopAnswer(ctx, by.Chat.ID); err != nil {
			return false, err
		}
	}
	return len(running) > 0 || len(dropped) > 0 || answers > 0, nil
}

// stoppedTurn returns the step that ends the turn which by stops, if there is one.
func (s *dialogState) stoppedTurn(ctx context.Context, by db.ListWaitingRow) (t *turnStep, err error) {
	earlier := slices.DeleteFunc(slices.Clone(s.waiting), func(row db.ListWaitingRow) bool {
		return row.Inbound.ID >= by.Inbound.ID || row.Inbound.Lane == db.LaneStop
	})
	switch {
	case s.turn != nil:
		t = s.continueTurn()
	case len(earlier) > 0:
		t = s.beginTurn(earlier[0])
	}
	if t == nil || t.env.Person.ID != by.Person.ID && !by.Person.IsOwner {
		return nil, nil
	}
	_, rows, err := t.headCalls(ctx)
	if err != nil || action.Waits(cardState(rows)) {
		return nil, err
	}
	if err := t.abandonCalls(ctx, "Not run: the user stopped the turn."); err != nil {
		return nil, err
	}
	t.take(earlier, math.MaxInt64)
	if s.turn == nil && len(t.taken) == 0 {
		return nil, nil
	}
	if s.unfinished.Text != "" {
		t.add(*s.unfinished)
	}
	t.add(dialog.Entry{Role: db.RoleNote, Text: dialog.StoppedNote})
	t.turn.State = db.TurnStateStopped
	return t, nil
}
