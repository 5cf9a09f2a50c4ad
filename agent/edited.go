package agent

import (
	"context"
	"fmt"
	"math"
	"time"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// edited is the step for a new version of a message. It becomes the original's sibling, and is
// answered at once if that was the latest.
func (s *dialogState) edited(ctx context.Context, row db.ListWaitingRow) (more bool, err error) {
	original, err := s.agent.DB.FindWritten(ctx, s.dialog.Dialog.ID, source(row.Inbound))
	if db.Missing(err) {
		return s.editedElsewhere(ctx, row)
	} else if err != nil {
		return false, err
	}
	head := s.dialog.Dialog.HeadID
	latest, err := s.agent.DB.LastWritten(ctx, *head)
	if err != nil && !db.Missing(err) {
		return false, err
	}
	// The new branch has no trace of what was done on the old one.
	done, err := s.agent.DB.ListChangesSince(ctx, s.dialog.Dialog.ID, original.ID)
	if err != nil {
		return false, err
	}
	for _, call := range done {
		prepared := &s.waiting[0].Inbound.Prepared
		note := fmt.Sprintf("This edits a message that has led to %s %.200s (%s). "+
			"That stands: adjust it if need be, and do not repeat it", call.Action, call.Input, call.State)
		prepared.Notes, prepared.Tainted = append(prepared.Notes, note), prepared.Tainted || call.Tainted
	}
	s.dialog.Dialog.HeadID, s.dialog.Length = original.ParentID, original.Position
	t := s.beginTurn(row)
	if latest.Source == original.Source {
		return t.ask(ctx)
	}
	t.take(s.waiting[:1], math.MaxInt64)
	t.turn.State = db.TurnStateDone
	return true, s.claim.Commit(ctx, func(tx *db.Tx) error {
		saved, err := t.save(ctx, tx, t.entries)
		if err != nil {
			return err
		}
		if err := tx.MoveHead(ctx, head, s.dialog.Dialog.ID); err != nil {
			return err
		}
		return t.post(ctx, tx, saved, channels.Reply{
			Markdown: t.env.Say.Sprintf("You have edited an earlier message. I can go on from there, and keep this branch too."),
			Buttons:  []channels.Button{command.Button(t.env.Say.Sprintf("Branch from there"), fmt.Sprint("/branch ", *saved.head), "branch")},
		})
	})
}

// editedElsewhere handles an edit whose original is not in this dialog. It is answered only if the original
// never reached Bridge, as when it lacked a mention. For an old message that can no longer be told.
func (s *dialogState) editedElsewhere(ctx context.Context, row db.ListWaitingRow) (more bool, err error) {
	m := row.Inbound
	if seen, err := s.agent.DB.WasStored(ctx, m.Channel, m.Edits); err != nil {
		return false, err
	} else if !seen && time.Since(m.Message.Written) < keyLife {
		return s.beginTurn(row).ask(ctx)
	}
	notice := text.For(row.Person.Language).Sprintf("The message that you edited is not part of this dialog, so I have left it. " +
		"Send it anew if you want an answer.")
	return true, s.claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.TakeInbound(ctx, m.ID); err != nil {
			return err
		}
		return s.agent.Chats.Post(ctx, tx, m.ChatID, channels.Reply{Markdown: notice, Anchor: m.Message.Anchor})
	})
}
