package agent

import (
	"context"
	"strings"
	"time"

	"bridge/channels"
	"bridge/db"
)

const (
	// togetherWithin is how far apart messages can arrive and still count as sent together.
	togetherWithin = 3 * time.Second
	// moreWithin is how long a message waits for the part that is likely to be behind it.
	moreWithin = time.Second
)

// joinEarlier interrupts the step that has just begun on an earlier part, so that it is taken again with m.
func (a *Agent) joinEarlier(ctx context.Context, tx *db.Tx, from db.Sender, m channels.Message, stored db.StoreInboundRow) error {
	if !m.Part && !stored.BehindPart || m.Edits != "" || channels.IsCommand(m.Text) {
		return nil
	}
	earlier := db.JustBegunParams{ID: stored.ID, ChatID: from.Chat.ID, PersonID: from.Person.ID, Seconds: togetherWithin.Seconds()}
	if begun, err := tx.JustBegun(ctx, earlier); err != nil || !begun {
		return err
	}
	return a.Work.Interrupt(ctx, tx, dialogKind, from.Chat.DialogID)
}

// awaitsParts reports whether the asker's next messages lack a part, and if so has the dialog woken for it.
func (s *dialogState) awaitsParts(ctx context.Context) (bool, error) {
	var last db.ListWaitingRow
	if s.turn != nil {
		last.Inbound.ReceivedAt = s.turn.Turn.StartedAt
	}
	for i, row := range s.waiting {
		m := row.Inbound
		apart := m.ReceivedAt.Sub(last.Inbound.ReceivedAt) > togetherWithin
		if m.PersonID != s.asker() || m.ChatID != s.waiting[0].Chat.ID || s.agent.isCommand(row) || i > 0 && apart {
			return false, nil
		}
		if m.Lane == db.LanePrepare {
			return !apart && (m.Part || last.Inbound.Part), nil // Its preparation wakes the dialog.
		}
		last = row
	}
	until := last.Inbound.ReceivedAt.Add(moreWithin)
	if !last.Inbound.Message.More || !last.ReadAt.Before(until) {
		return false, nil
	}
	return true, s.claim.Commit(ctx, func(tx *db.Tx) error { return s.agent.Work.WakeAt(ctx, tx, dialogKind, s.dialog.Dialog.ID, until) })
}

// caption is what the sender says of a message's files. For a part, another part may have that.
func (p *preparation) caption(ctx context.Context) (string, error) {
	if m := p.Inbound.Message; m.Text != "" || !m.Part {
		return m.Text, nil
	}
	parts, err := p.agent.DB.ListSentWith(ctx, p.Inbound.ID, togetherWithin.Seconds())
	var caption string
	for _, part := range parts {
		caption = strings.TrimSpace(caption + "\n" + part.Text)
	}
	return caption, err
}
