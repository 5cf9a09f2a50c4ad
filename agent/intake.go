package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// Admit returns a message's sender and chat, or nil for a stranger. It redacts the message,
// which has not been stored yet.
func (a *Agent) Admit(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (*db.Sender, error) {
	if m.From.Local {
		if err := tx.LockLocalChat(ctx, channel, m.Address.Chat); err != nil {
			return nil, err
		}
	}
	from, err := people.Admit(ctx, tx, channel, m)
	if limit := a.Limits.MessageKiB << 10; from != nil && len(m.Text) > limit {
		// It will be refused, so only its length is worth reading or storing.
		m.Text, m.Quotes, m.Files = strings.Repeat(" ", limit+1), nil, nil
	} else if from != nil {
		m.Text, m.Quotes = a.Redactor.Text(m.Text), a.redactQuotes(m.Quotes)
		m.Files = a.withoutLargeFiles(m.Files)
	}
	return from, err
}

// withoutLargeFiles keeps only the size of a file that will be refused for it.
func (a *Agent) withoutLargeFiles(files []channels.File) []channels.File {
	files = slices.Clone(files)
	for i, file := range files {
		if size := int64(len(file.Data)); size > int64(a.Limits.FileMiB)<<20 {
			files[i].Size, files[i].Data = size, nil
		}
	}
	return files
}

func (a *Agent) redactQuotes(quotes []channels.Quote) (redacted []channels.Quote) {
	for _, quote := range quotes {
		quote.Text = a.Redactor.Text(quote.Text)
		redacted = append(redacted, quote)
	}
	return redacted
}

// Route puts a message that has just been stored in its lane, and wakes whoever serves that. It
// reports whether the agent will acknowledge the message.
func (a *Agent) Route(ctx context.Context, tx *db.Tx, from db.Sender, m channels.Message, stored db.StoreInboundRow) (bool, error) {
	lane := a.laneOf(m)
	notice, refused := a.notice(text.For(from.Person.Language), m, lane, stored)
	if notice != "" {
		reply := channels.Reply{Markdown: notice, Anchor: m.Anchor, Interim: !refused && !stored.Paused}
		if refused && a.overflows(lane, stored) && !m.From.Local {
			reply.Topic = fmt.Sprint("flood:", from.Person.ID)
		}
		if err := a.postOnce(ctx, tx, from.Chat, reply); err != nil {
			return false, err
		}
	}
	if refused {
		return false, tx.FinishInbound(ctx, []int64{stored.ID})
	}
	if err := a.joinEarlier(ctx, tx, from, m, stored); err != nil {
		return false, err
	}
	switch lane {
	case db.LaneControl:
		a.Work.Wake(ctx, tx, controlKind, from.Chat.ID)
	case db.LanePrepare:
		a.Work.Wake(ctx, tx, prepareKind, stored.ID)
	case db.LaneStop:
		if err := a.interruptFor(ctx, tx, from, stored.Ahead > 0); err != nil {
			return false, err
		}
	default:
		a.Work.Wake(ctx, tx, dialogKind, from.Chat.DialogID)
		return false, nil
	}
	return lane == db.LaneControl, tx.SetLane(ctx, stored.ID, lane)
}

// interruptFor has a dialog see a /stop, at once if its sender may have something to stop.
func (a *Agent) interruptFor(ctx context.Context, tx *db.Tx, from db.Sender, waits bool) error {
	a.Work.Wake(ctx, tx, dialogKind, from.Chat.DialogID)
	if !from.Chat.Private() && !from.Person.IsOwner && !waits {
		if open, err := tx.OpenTurn(ctx, from.Chat.DialogID); db.Missing(err) || err == nil && open.Person.ID != from.Person.ID {
			return nil
		}
	}
	return a.Work.Interrupt(ctx, tx, dialogKind, from.Chat.DialogID)
}

// postOnce leaves out a reply whose topic has just been posted, so that a flood is not answered
// with a flood.
func (a *Agent) postOnce(ctx context.Context, tx *db.Tx, chat db.Chat, reply channels.Reply) error {
	if reply.Topic != "" {
		if posted, err := tx.PostedJustNow(ctx, reply.Topic, chat.Channel); err != nil || posted {
			return err
		}
	}
	return a.Chats.Post(ctx, tx, chat.ID, reply)
}

func (a *Agent) overflows(lane db.Lane, stored db.StoreInboundRow) bool {
	return stored.Ahead >= int64(a.Limits.Waiting) && (lane == db.LaneDialog || lane == db.LanePrepare)
}

func (a *Agent) laneOf(m channels.Message) db.Lane {
	switch c, _, isCommand := a.commands.Find(m.Text); {
	case isCommand && c.Name == stopCommand:
		return db.LaneStop
	case isCommand && c.AtOnce:
		return db.LaneControl
	case !isCommand && (len(m.Files) > 0 || m.History != "" || m.Unusable != ""):
		return db.LanePrepare
	}
	return db.LaneDialog
}

// notice is what a sender is told at once, if anything: a limit that refuses their message, or
// what has been done with it.
func (a *Agent) notice(say *text.Printer, m channels.Message, lane db.Lane, stored db.StoreInboundRow) (notice string, refused bool) {
	size := len(m.Text)
	for _, quote := range m.Quotes {
		size += len(quote.Text)
	}
	switch {
	case size > a.Limits.MessageKiB<<10:
		return say.Sprintf("That message is longer than the limit of %d KiB, so I did not read it. Send it as a file.", a.Limits.MessageKiB), true
	case a.overflows(lane, stored):
		return say.Sprintf("You have reached the limit of %d waiting messages, so I did not take this one, "+
			"and take no more until some are answered. Send them again later, or /stop the others.", a.Limits.Waiting), true
	case size == 0 && lane == db.LaneDialog:
		return say.Sprintf("That message has nothing in it that I can read."), true
	case stored.Paused && (!channels.IsCommand(m.Text) || lane == db.LaneDialog && stored.Ahead > 0):
		notice = say.Sprintf("I am paused. Your message is kept, and will be answered after /resume.") + "\n"
	}
	if kinds := redact.Kinds(m.Text); len(kinds) > 0 {
		notice += say.Sprintf("I removed a secret (%s) from your message before storing it, and no model will see it. "+
			"It is still in this chat, so delete it there.", strings.Join(kinds, ", "))
	}
	return notice, false
}

// wakeChat has the dialog that a chat is on look at its line again.
func (a *Agent) wakeChat(ctx context.Context, tx *db.Tx, chat int64) error {
	dialog, err := tx.LockChatDialog(ctx, chat)
	a.Work.Wake(ctx, tx, dialogKind, dialog)
	return err
}
