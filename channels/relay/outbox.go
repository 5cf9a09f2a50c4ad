package relay

import (
	"context"
	"crypto/rand"

	"bridge/channels"
	"bridge/db"
)

// newNonce leaves room for a part's number within the length that [channels.Part] promises.
func newNonce() string { return rand.Text()[:20] }

// Post queues a reply for a chat. It is sent once tx commits.
func (r *Relay) Post(ctx context.Context, tx *db.Tx, chat int64, reply channels.Reply) error {
	return r.queue(ctx, tx, chat, reply, nil)
}

// PostTo is Post for a chat that has been read already. It needs no round trip of its own.
func (r *Relay) PostTo(ctx context.Context, tx *db.Tx, chat db.Chat, reply channels.Reply) error {
	row, err := outbound(ctx, tx, chat.ID, reply, nil)
	if err == nil {
		tx.Next.QueueOutbound(row)
		r.work.Wake(ctx, tx, sendKind(chat.Channel), chat.ID)
	}
	return err
}

// Revise replaces every copy of a topic with what revision returns for the copy's chat.
func (r *Relay) Revise(ctx context.Context, tx *db.Tx, topic string, revision func(chat int64) channels.Reply) error {
	copies, err := tx.ListCopies(ctx, topic)
	if err != nil {
		return err
	}
	last := map[int64]int64{}
	for _, original := range copies {
		last[original.ChatID] = original.ID
	}
	for _, original := range copies {
		reply := revision(original.ChatID)
		reply.Topic = topic
		// Where revisions are new messages, one for each chat is enough.
		reply.Progress = reply.Progress || original.ID != last[original.ChatID]
		if err := r.queue(ctx, tx, original.ChatID, reply, &original.ID); err != nil {
			return err
		}
	}
	return nil
}

// Resend queues a refused reply again: one of a person's own, or anyone's for the owner.
func (r *Relay) Resend(ctx context.Context, reply int64, by db.Person) error {
	return r.db.InTx(ctx, func(tx *db.Tx) error {
		chat, err := tx.RequeueOutbound(ctx, reply, by.IsOwner, by.ID)
		if err == nil {
			r.work.Wake(ctx, tx, sendKind(chat.Channel), chat.ID)
		}
		return err
	})
}

// outbound returns a reply's row, having stored its large files.
func outbound(ctx context.Context, tx *db.Tx, chat int64, reply channels.Reply, revises *int64) (_ db.QueueOutboundParams, err error) {
	reply.Markdown = db.Clean(reply.Markdown)
	reply.Files, err = tx.AttachFiles(ctx, reply.Files)
	return db.QueueOutboundParams{ChatID: chat, Reply: reply, Topic: reply.Topic, Revises: revises, Nonce: newNonce()}, err
}

func (r *Relay) queue(ctx context.Context, tx *db.Tx, chat int64, reply channels.Reply, revises *int64) error {
	row, err := outbound(ctx, tx, chat, reply, revises)
	if err != nil {
		return err
	}
	channel, err := tx.QueueOutbound(ctx, row)
	if err != nil {
		return err
	}
	r.work.Wake(ctx, tx, sendKind(channel), chat)
	return nil
}
