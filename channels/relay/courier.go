package relay

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/backoff"
	"bridge/work"
)

// courier makes one chat's calls, ahead of its previews.
type courier struct {
	*link
	claim *work.Claim
	to    channels.Address
	chat  db.Chat
	pace  *pace
	state *chatState
	// finished closes when all that it sent has been recorded.
	finished chan struct{}
}

func (l *link) courier(claim *work.Claim, chat db.Chat) *courier {
	c := &courier{link: l, claim: claim, to: address(chat), chat: chat, pace: l.paceOf(chat), state: l.useChat(chat.ID), finished: make(chan struct{})}
	c.pace.delivery.Store(&c.finished)
	c.state.calling.Lock()
	return c
}

func (c *courier) done() {
	close(c.finished)
	c.state.calling.Unlock()
	c.leaveChat(c.chat.ID)
}

// awaitRecord gives a delivery that is under way in a chat a moment to be recorded, because a
// reply to its message can come in first.
func (l *link) awaitRecord(chat string) {
	l.mu.Lock()
	p := l.paces[chat]
	l.mu.Unlock()
	if p != nil && p.delivery.Load() != nil {
		select {
		case <-*p.delivery.Load():
		case <-time.After(time.Second):
		}
	}
}

func address(chat db.Chat) channels.Address {
	return channels.Address{Chat: chat.Chat, Thread: chat.Thread}
}

// carry gets a part onto the platform: in place of a message if one is given and can be
// edited, else as a new one. It waits when the platform asks for that. After any other passing
// failure, it returns [work.RetryAfter].
func (c *courier) carry(ctx context.Context, part channels.Part, replaces channels.MessageID) (channels.MessageID, error) {
	for {
		if err := c.pace.wait(ctx, c.overall); err != nil {
			return "", err
		}
		if err := c.claim.Confirm(ctx); err != nil {
			return "", err
		}
		id, err := c.call(ctx, part, replaces)
		if err == nil || channels.Refusal(err) != nil {
			c.pace.failing.Store(false)
		}
		moved, isMoved := errors.AsType[*channels.Moved](err)
		switch {
		case err == nil:
			return id, nil
		case channels.Refusal(err) != nil && replaces != "":
			replaces = ""
		case channels.Refusal(err) != nil:
			return "", err
		case isMoved && moved.Chat != c.to.Chat:
			if err := c.Move(ctx, c.to.Chat, moved.Chat); err != nil {
				return "", err
			}
			c.to.Chat, replaces = moved.Chat, ""
		case ctx.Err() != nil:
			return "", ctx.Err()
		default:
			if !c.pace.failing.Swap(true) {
				slog.Warn("a send failed and will be tried again", "channel", c.name, "error", err)
			}
			if !c.pace.heed(err) {
				return "", work.RetryAfter(backoff.Delay(c.claim.Failures + 1))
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
	if part.Repeat {
		after, err := c.db.LastSent(ctx, c.chat.ID)
		if err != nil {
			return "", err
		}
		part.After = channels.MessageID(after)
	}
	return c.adapter.Send(ctx, c.to, part)
}
