package relay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"log/slog"
	"slices"
	"strings"
	"time"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

// Accept implements [channels.Inbox].
func (e *endpoint) Accept(ctx context.Context, batch channels.Batch) error {
	if i := slices.IndexFunc(batch.Messages, func(m channels.Message) bool { return m.ReplyTo != "" && !m.Pressed }); i >= 0 {
		e.awaitRecord(batch.Messages[i].Address.Chat, time.Second)
	} else if i := slices.IndexFunc(batch.Messages, mayDecide); i >= 0 {
		// The wait is short, since a yes must not count for a card that is sent after it.
		e.awaitRecord(batch.Messages[i].Address.Chat, 200*time.Millisecond)
	}
	return e.db.InTx(ctx, func(tx *db.Tx) error {
		for _, m := range batch.Messages {
			if err := e.store(ctx, tx, m); err != nil {
				return err
			}
		}
		if batch.Cursor.Name != "" {
			tx.AtCommit.SaveCursor(e.name, batch.Cursor.Name, batch.Cursor.Value)
		}
		return nil
	})
}

func mayDecide(m channels.Message) bool {
	return phrases.MayDecide(m.Text) || len(m.Files) == 1 && m.Files[0].Speech
}

func (e *endpoint) store(ctx context.Context, tx *db.Tx, m channels.Message) error {
	from, err := e.core.Admit(ctx, tx, e.name, &m)
	if err != nil {
		return err
	}
	if from == nil {
		e.Acknowledge(tx, e.name, m.Ack, text.For(m.From.Language).Sprintf("This assistant is private, and you have not been let in."))
		return nil
	}
	digest := sha256.Sum256([]byte(m.Text))
	if m.Edits != "" {
		// Platforms also report an edit when they add a link's preview.
		last, err := tx.LastVersion(ctx, e.name, m.Edits)
		if err != nil && !db.Missing(err) {
			return err
		}
		if bytes.Equal(last, digest[:8]) {
			return nil
		}
	}
	topic, err := e.resolveAnswer(ctx, tx, &m)
	if err != nil {
		return err
	}
	if m.Files, err = tx.AttachFiles(ctx, m.Files); err != nil {
		return err
	}
	stored, err := tx.StoreInbound(ctx, db.StoreInboundParams{
		Channel: e.name, Key: m.Key, ChatID: from.Chat.ID, PersonID: from.Person.ID, Topic: topic, Message: m,
		Edits: m.Edits, Digest: digest[:8], Command: channels.IsCommand(m.Text), Part: m.Part,
	})
	if db.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	if m.Notice != "" {
		notice := channels.Reply{Markdown: text.Label(text.For(from.Person.Language), m.Notice)}
		if err := e.Post(ctx, tx, from.Chat.ID, notice); err != nil {
			return err
		}
		return tx.FinishInbound(ctx, []int64{stored.ID})
	}
	acknowledges, err := e.core.Route(ctx, tx, *from, m, stored)
	if !acknowledges {
		e.Acknowledge(tx, e.name, m.Ack, "")
	}
	return err
}

// resolveAnswer returns the topic of the reply that m answers. If m is just the word for one
// of that reply's buttons, it becomes a press.
func (e *endpoint) resolveAnswer(ctx context.Context, tx *db.Tx, m *channels.Message) (topic string, err error) {
	if m.ReplyTo == "" || m.Pressed || m.Edits != "" {
		return "", nil
	}
	answered, err := tx.FindAnswered(ctx, e.name, m.Address.Chat, string(m.ReplyTo))
	if db.Missing(err) {
		return "", nil
	}
	// Anything beside the word might be a condition, so it makes the message a correction.
	word := strings.ToLower(strings.TrimRight(strings.TrimSpace(m.Text), ".!。！"))
	for _, button := range slices.Backward(answered.Buttons) {
		if (slices.Contains(button.Words, word) || len(button.Words) > 0 && strings.EqualFold(button.Label, word)) && len(m.Files) == 0 {
			m.Text, m.Pressed, m.Worded = button.Command, true, true
			break
		}
	}
	return answered.Topic, err
}

// Acknowledge responds to a press once tx has committed. It reports false if the channel has
// no such response, so that a note has to be posted instead.
func (r *Relay) Acknowledge(tx *db.Tx, channel, ack, note string) bool {
	e := r.endpoints[channel]
	if e == nil || ack == "" {
		return false
	}
	acknowledger, ok := e.adapter.(channels.Acknowledger)
	if !ok {
		return false
	}
	tx.After(func(committed bool) {
		if !committed {
			return
		}
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
			defer cancel()
			if err := acknowledger.Acknowledge(ctx, ack, note); err != nil {
				slog.Debug("a press was not acknowledged", "channel", channel, "error", err)
			}
		}()
	})
	return true
}

// Cursors implements [channels.Inbox].
func (e *endpoint) Cursors(ctx context.Context) (map[string]string, error) {
	rows, err := e.db.ListCursors(ctx, e.name)
	cursors := make(map[string]string, len(rows))
	for _, row := range rows {
		cursors[row.Name] = row.Value
	}
	return cursors, err
}

// Senders implements [channels.Inbox].
func (e *endpoint) Senders(ctx context.Context) ([]string, error) {
	return e.db.ListSenders(ctx, e.name)
}

// Move implements [channels.Inbox].
func (e *endpoint) Move(ctx context.Context, oldChat, newChat string) error {
	return e.db.MoveChat(ctx, newChat, e.name, oldChat)
}
