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

// sender makes the calls of one delivery. The chat's previews wait until it is done.
type sender struct {
	*endpoint
	claim *work.Claim
	to    channels.Address
	chat  db.Chat
	rate  *chatRate
	state *chatState
	// finished closes when all that it sent has been recorded.
	finished chan struct{}
}

func (e *endpoint) newSender(claim *work.Claim, chat db.Chat) *sender {
	c := &sender{
		endpoint: e, claim: claim, to: address(chat), chat: chat,
		rate: e.rateOf(chat), state: e.useChat(chat.ID), finished: make(chan struct{}),
	}
	c.rate.lastDelivery.Store(&c.finished)
	c.state.calling.Lock()
	return c
}

func (c *sender) done() {
	close(c.finished)
	c.state.calling.Unlock()
	c.leaveChat(c.chat.ID)
}

// awaitRecord gives a delivery that is under way in a chat a moment to be recorded, because a
// reply to its message can come in first.
func (e *endpoint) awaitRecord(chat string, patience time.Duration) {
	e.mu.Lock()
	p := e.rates[chat]
	e.mu.Unlock()
	if p != nil && p.lastDelivery.Load() != nil {
		select {
		case <-*p.lastDelivery.Load():
		case <-time.After(patience):
		}
	}
}

func address(chat db.Chat) channels.Address {
	return channels.Address{Chat: chat.Chat, Thread: chat.Thread}
}

// sendPart edits the message that a part replaces, or else sends the part as a new message. It waits as long as
// the platform asks. After any other passing failure it returns [work.RetryAfter].
func (c *sender) sendPart(ctx context.Context, part channels.Part, replaces channels.MessageID) (channels.MessageID, error) {
	for {
		if err := c.rate.wait(ctx, c.overall); err != nil {
			return "", err
		}
		if err := c.claim.Confirm(ctx); err != nil {
			return "", err
		}
		id, err := c.call(ctx, part, replaces)
		if err == nil || channels.Refusal(err) != nil {
			c.rate.failing.Store(false)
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
			c.to.Chat = moved.Chat
			replaces = ""
		case ctx.Err() != nil:
			return "", ctx.Err()
		default:
			if !c.rate.failing.Swap(true) {
				slog.Warn("a send failed and will be tried again", "channel", c.name, "error", err)
			}
			if !c.rate.holdIfThrottled(err) {
				return "", work.RetryAfter(backoff.Delay(c.claim.Failures + 1))
			}
		}
	}
}

func (c *sender) call(ctx context.Context, part channels.Part, replaces channels.MessageID) (channels.MessageID, error) {
	ctx, cancel := work.OutlastShutdown(ctx)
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
