package agent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

const stoppedNote = "[The user stopped that request. Do not carry it out.]"

// stop is the step for /stop. It ends the sender's turn and drops their earlier messages; the
// owner's also stops anyone else's. What was being asked stays in the history, for /retry.
func (s *scene) stop(ctx context.Context) error {
	by := s.line[0]
	d, err := s.stoppedTurn(ctx, by)
	if err != nil {
		return err
	}
	return s.claim.Commit(ctx, func(tx *db.Tx) error {
		if d != nil {
			if _, _, err := d.save(ctx, tx, d.entries); err != nil {
				return err
			}
		}
		running, err := tx.ListRunningCards(ctx, s.dialog.Dialog.ID, by.Person.ID, by.Person.IsOwner)
		for _, card := range running {
			err = cmp.Or(err, tx.Interrupt(ctx, string(action.Kind), card))
		}
		if err != nil {
			return err
		}
		dropped, err := tx.DropWaiting(ctx, db.DropWaitingParams{
			ChatID: by.Chat.ID, DialogID: s.dialog.Dialog.ID, FromChat: by.Inbound.DialogID == nil, Before: by.Inbound.ID, PersonID: by.Person.ID, Anyones: by.Person.IsOwner,
		})
		if err != nil {
			return err
		}
		for _, id := range dropped {
			if err := tx.Interrupt(ctx, string(prepareKind), id); err != nil {
				return err
			}
		}
		var answers int64
		if s.dialog.JobID == nil && (by.Chat.Private() || by.Person.IsOwner) {
			if answers, err = tx.StopAnswer(ctx, by.Chat.ID); err != nil {
				return err
			}
		}
		say := text.For(by.Person.Language)
		reply := channels.Reply{Markdown: say.Sprintf("Stopped."), Anchor: by.Inbound.Message.Anchor, Streamed: d != nil}
		if d == nil && len(dropped)+len(running) == 0 && answers == 0 {
			reply.Markdown = say.Sprintf("Nothing of yours is running.")
		}
		if err := tx.FinishInbound(ctx, []int64{by.Inbound.ID}); err != nil || s.dialog.JobID != nil {
			return err
		}
		return s.Chats.Post(ctx, tx, by.Chat.ID, reply)
	})
}

// stoppedTurn drafts the end of the turn that by stops, if there is one.
func (s *scene) stoppedTurn(ctx context.Context, by db.ListWaitingRow) (d *draft, err error) {
	earlier := slices.DeleteFunc(slices.Clone(s.line), func(row db.ListWaitingRow) bool {
		return row.Inbound.ID >= by.Inbound.ID || row.Inbound.Lane == db.LaneStop
	})
	switch {
	case s.turn != nil:
		d = s.continueTurn()
	case len(earlier) > 0:
		d = s.beginTurn(earlier[0])
	}
	if d == nil || d.env.Person.ID != by.Person.ID && !by.Person.IsOwner {
		return nil, nil
	}
	_, stored, err := s.headCalls(ctx)
	if err != nil || action.Waits(cardState(stored)) {
		return nil, err
	}
	if err := d.abandonCalls(ctx, "Not run: the user stopped the turn."); err != nil {
		return nil, err
	}
	if d.take(earlier, math.MaxInt64); s.turn == nil && len(d.taken) == 0 {
		return nil, nil
	}
	d.add(dialog.Entry{Role: db.RoleNote, Text: stoppedNote})
	d.current.State = db.TurnStateStopped
	return d, nil
}
