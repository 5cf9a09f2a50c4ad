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

func (r *Relay) queue(ctx context.Context, tx *db.Tx, chat int64, reply channels.Reply, revises *int64) error {
	files, err := tx.AttachFiles(ctx, reply.Files)
	if err != nil {
		return err
	}
	reply.Markdown, reply.Files = db.Clean(reply.Markdown), files
	channel, err := tx.QueueOutbound(ctx, db.QueueOutboundParams{
		ChatID: chat, Reply: reply, Topic: reply.Topic, Revises: revises, Nonce: newNonce(),
	})
	if err != nil {
		return err
	}
	r.work.Wake(ctx, tx, sendKind(channel), chat)
	return nil
}
