package agent

import (
	"context"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// Admit returns a message's sender and chat, or nil for a stranger.
func (a *Agent) Admit(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (*db.Sender, error) {
	return people.Admit(ctx, tx, channel, m)
}

// Route puts a message that has just been stored in its lane, and wakes whoever serves that. It
// reports whether the agent will acknowledge the message.
func (a *Agent) Route(ctx context.Context, tx *db.Tx, from db.Sender, m channels.Message, stored db.StoreInboundRow) (bool, error) {
	lane := db.LaneDialog
	if c, _, ok := a.commands.Find(m.Text); ok {
		lane = c.Lane
	} else if len(m.Files) > 0 || m.History != "" || m.Unusable != "" {
		lane = db.LanePrepare
	}
	if refusal := a.refusal(text.For(from.Person.Language), m, lane, stored.Ahead); refusal != "" {
		if err := tx.FinishInbound(ctx, []int64{stored.ID}); err != nil {
			return false, err
		}
		return false, a.Chats.Post(ctx, tx, from.Chat.ID, channels.Reply{Markdown: refusal, Anchor: m.Anchor})
	}
	switch lane {
	case db.LaneControl:
		a.Work.Wake(ctx, tx, controlKind, from.Chat.ID)
	case db.LanePrepare:
		a.Work.Wake(ctx, tx, prepareKind, stored.ID)
	case db.LaneStop:
		if err := a.Work.Interrupt(ctx, tx, dialogKind, from.Chat.DialogID); err != nil {
			return false, err
		}
	default:
		a.WakeDialog(ctx, tx, from.Chat.DialogID)
		return false, nil
	}
	return lane == db.LaneControl, tx.SetLane(ctx, stored.ID, lane)
}

// refusal names the limit that a message is past, if any.
func (a *Agent) refusal(say *text.Printer, m channels.Message, lane db.Lane, ahead int64) string {
	size := len(m.Text)
	for _, quote := range m.Quotes {
		size += len(quote.Text)
	}
	switch {
	case size > a.Limits.MessageKiB<<10:
		return say.Sprintf("That message is longer than the limit of %d KiB, so I did not read it. Send it as a file.", a.Limits.MessageKiB)
	case ahead >= int64(a.Limits.Waiting) && (lane == db.LaneDialog || lane == db.LanePrepare):
		return say.Sprintf("You have reached the limit of %d waiting messages, so I did not take this one. Send it again later, or /stop the others.", a.Limits.Waiting)
	case size == 0 && lane == db.LaneDialog:
		return say.Sprintf("That message has nothing in it that I can read.")
	}
	return ""
}

// wakeChat has the dialog that a chat is on look at its line again.
func (a *Agent) wakeChat(ctx context.Context, tx *db.Tx, chat int64) error {
	dialog, err := tx.LockChatDialog(ctx, chat)
	a.WakeDialog(ctx, tx, dialog)
	return err
}
