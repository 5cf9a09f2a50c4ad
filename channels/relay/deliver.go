package relay

import (
	"context"
	"errors"
	"log/slog"

	"bridge/channels"
	"bridge/db"
	"bridge/db/work"
	"bridge/internal/backoff"
)

// deliver sends a chat's waiting replies, in order.
func (l *link) deliver(ctx context.Context, claim *work.Claim) error {
	limit := int32(2)
	if l.limits.Letters {
		limit = letterRows
	}
	for repeat := claim.Resumed; ; repeat = false {
		rows, err := l.db.ListOutbound(ctx, claim.Key, limit)
		if err != nil {
			return err
		}
		s, ok := l.nextShipment(rows)
		if !ok {
			return nil
		}
		err = l.ship(ctx, claim, s, repeat)
		if refused := refusal(err); refused != nil {
			slog.Warn("a reply was refused for good", "channel", l.name, "reason", refused.Reason)
			err = claim.Commit(ctx, func(tx *db.Tx) error { return tx.RefuseOutbound(ctx, l.name+": "+refused.Reason, s.ids) })
		}
		// A row that came after the list has woken this work again.
		if err != nil || len(rows) == len(s.ids) && len(rows) < int(limit) {
			return err
		}
	}
}

// ship sends the parts that have not been sent, and records each.
func (l *link) ship(ctx context.Context, claim *work.Claim, s shipment, repeat bool) error {
	parts, lastText := l.parts(s)
	if int(s.PartsSent) >= len(parts) {
		return claim.Commit(ctx, func(tx *db.Tx) error { return s.finish(ctx, tx) })
	}
	out := l.courier(s.chat)
	defer out.done()
	for i := int(s.PartsSent); i < len(parts); i++ {
		part := parts[i]
		part.Repeat, repeat = repeat, false
		var replaces channels.MessageID
		if i == 0 && lastText >= 0 {
			var err error
			if replaces, err = l.placeOf(ctx, out, s); err != nil {
				return err
			}
		}
		id, err := out.carry(ctx, part, replaces)
		if err != nil {
			return err
		}
		if err := s.record(ctx, claim, i, len(parts), id, i == lastText); err != nil {
			return err
		}
	}
	return nil
}

// placeOf returns the message that a shipment's first part replaces, if there is one.
func (l *link) placeOf(ctx context.Context, out *courier, s shipment) (channels.MessageID, error) {
	if _, edits := l.adapter.(channels.Editor); !edits {
		return "", nil
	}
	if s.Reply.Streamed {
		return out.state.takePreview(), nil
	}
	if s.Revises == nil {
		return "", nil
	}
	id, err := l.db.FindSentMessage(ctx, *s.Revises)
	if db.Missing(err) {
		return "", nil
	}
	return channels.MessageID(id), err
}

// record notes that part i of n has been accepted. It outlasts a shutdown, which would
// otherwise send the part again.
func (s shipment) record(ctx context.Context, claim *work.Claim, i, n int, id channels.MessageID, lastText bool) error {
	ctx, cancel := work.Lingering(ctx)
	defer cancel()
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if lastText && (s.Reply.Topic != "" || len(s.Reply.Buttons) > 0) {
			first := s.ID
			if s.Revises != nil {
				first = *s.Revises
			}
			err := tx.SaveSentMessage(ctx, db.SaveSentMessageParams{ChatID: s.ChatID, MessageID: string(id), FirstID: first, ShownID: s.ID})
			if err != nil {
				return err
			}
		}
		if i < n-1 {
			return tx.NotePartsSent(ctx, s.ID, int32(i+1))
		}
		return s.finish(ctx, tx)
	})
}

func (s shipment) finish(ctx context.Context, tx *db.Tx) error {
	return tx.FinishOutbound(ctx, channels.Reply{Topic: s.Reply.Topic, Buttons: s.Reply.Buttons}, s.ids)
}

// courier makes one chat's calls, ahead of its previews.
type courier struct {
	*link
	to    channels.Address
	chat  db.Chat
	pace  *pace
	state *chatState
}

func (l *link) courier(chat db.Chat) *courier {
	c := &courier{link: l, to: address(chat), chat: chat, pace: l.paceOf(chat), state: l.useChat(chat.ID)}
	c.state.calling.Lock()
	return c
}

func (c *courier) done() {
	c.state.calling.Unlock()
	c.leaveChat(c.chat.ID)
}

func address(chat db.Chat) channels.Address {
	return channels.Address{Chat: chat.Chat, Thread: chat.Thread}
}

// carry gets a part onto the platform: in place of a message if one is given and can be
// edited, else as a new one. It returns only when that is done or refused for good.
func (c *courier) carry(ctx context.Context, part channels.Part, replaces channels.MessageID) (channels.MessageID, error) {
	for failures := 1; ; failures++ {
		if err := c.pace.wait(ctx, c.overall); err != nil {
			return "", err
		}
		id, err := c.call(ctx, part, replaces)
		moved, isMoved := errors.AsType[*channels.Moved](err)
		switch {
		case err == nil:
			return id, nil
		case refusal(err) != nil && replaces != "":
			replaces = ""
		case refusal(err) != nil:
			return "", err
		case isMoved && moved.Chat != c.to.Chat:
			if err := c.Move(ctx, c.to.Chat, moved.Chat); err != nil {
				return "", err
			}
			c.to.Chat, replaces = moved.Chat, ""
		default:
			if failures == 1 && ctx.Err() == nil {
				slog.Warn("a send failed and will be tried again", "channel", c.name, "error", err)
			}
			if !c.pace.heed(err) {
				part.Repeat = true
				if err := backoff.Sleep(ctx, backoff.Delay(failures)); err != nil {
					return "", err
				}
			}
		}
	}
}

func (c *courier) call(ctx context.Context, part channels.Part, replaces channels.MessageID) (channels.MessageID, error) {
	ctx, cancel := work.Lingering(ctx)
	defer cancel()
	if editor, ok := c.adapter.(channels.Editor); ok && replaces != "" {
		return replaces, editor.Edit(ctx, c.to, replaces, part)
	}
	return c.adapter.Send(ctx, c.to, part)
}
