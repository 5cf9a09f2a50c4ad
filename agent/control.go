package agent

import (
	"context"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/work"
	"bridge/internal/text"
)

// control runs a chat's presses and quick commands, in order, beside whatever turn is running.
func (a *Agent) control(ctx context.Context, claim *work.Claim) error {
	for {
		id, err := a.DB.NextControl(ctx, claim.Key)
		if db.Missing(err) {
			return nil
		} else if err != nil {
			return err
		}
		row, err := a.DB.GetInbound(ctx, id)
		if err != nil {
			return err
		}
		from := db.Sender{Person: row.Person, Chat: row.Chat}
		err = claim.Commit(ctx, func(tx *db.Tx) error {
			if err := a.runCommand(ctx, tx, from, row.Inbound); err != nil {
				return err
			}
			// The messages behind it have waited.
			return a.wakeChat(ctx, tx, from.Chat.ID)
		})
		if hopeless(ctx, claim, err) {
			err = a.setAside(ctx, claim, from, row.Inbound)
		}
		if err != nil {
			return err
		}
	}
}

// runCommand runs a stored command and queues its response.
func (a *Agent) runCommand(ctx context.Context, tx *db.Tx, from db.Sender, m db.Inbound) error {
	// First, because a command may put its message back in line.
	if err := tx.FinishInbound(ctx, []int64{m.ID}); err != nil {
		return err
	}
	dialog, err := tx.GetDialog(ctx, from.Chat.DialogID)
	if err != nil {
		return err
	}
	c, args, _ := a.commands.Find(m.Message.Text)
	response, err := c.Execute(ctx, command.Request{Sender: from, Tx: tx, Inbound: m, Dialog: dialog, Args: args, Say: text.For(from.Person.Language)})
	if err != nil {
		return err
	}
	acknowledged := m.Lane == db.LaneControl && a.Chats.Acknowledge(tx, m.Channel, m.Message.Ack, response.Note)
	if response.Note != "" && !acknowledged {
		response.Markdown = markup.Escape(response.Note)
	}
	if response.Markdown == "" && len(response.Files) == 0 {
		return nil
	}
	response.Anchor = m.Message.Anchor
	return a.Chats.Post(ctx, tx, from.Chat.ID, response.Reply)
}

// maxFailures is how often one step may fail before its message is set aside.
const maxFailures = 5

// hopeless reports whether a step that has just failed has failed often enough to give up.
func hopeless(ctx context.Context, claim *work.Claim, err error) bool {
	return err != nil && ctx.Err() == nil && claim.Failures >= maxFailures-1
}

// setAside tells a sender that their message cannot be handled, so that it blocks no other.
func (a *Agent) setAside(ctx context.Context, claim *work.Claim, from db.Sender, m db.Inbound) error {
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.FinishInbound(ctx, []int64{m.ID}); err != nil {
			return err
		}
		if err := a.wakeChat(ctx, tx, from.Chat.ID); err != nil {
			return err
		}
		return a.Chats.Post(ctx, tx, from.Chat.ID, channels.Reply{Markdown: internalFailure(text.For(from.Person.Language)), Anchor: m.Message.Anchor, Streamed: true})
	})
}
