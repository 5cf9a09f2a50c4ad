package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

// An errand gets one message: what was heard, the receipt, and what the answer adds to that.

const (
	// transcriptBytes is how much of what was heard is quoted. A longer transcript is attached.
	transcriptBytes = 1500
	// sharedBytes is the longest answer that shares a message with a receipt, which must stay one on every platform.
	sharedBytes = 1000
)

// holdTranscripts keeps a short transcript in the turn until a step has something else to say.
func (t *turnStep) holdTranscripts(reply channels.Reply) {
	if t.turn.Heard != "" {
		t.transcripts, t.turn.Heard = slices.Insert(t.transcripts, 0, t.turn.Heard), ""
	}
	heard := strings.Join(t.transcripts, "\n\n")
	if t.turn.State == db.TurnStateOpen && reply.Markdown == "" && len(t.notices) == 0 && len(heard) <= sharedBytes/2 {
		t.turn.Heard, t.transcripts = heard, nil
	}
}

func quoteHeard(heard string) string {
	return "> 🎤 " + markup.Escape(text.Line(heard, transcriptBytes))
}

// postHeld posts what the turn has held back, because a card or its end follows.
func (t *turnStep) postHeld(ctx context.Context, tx *db.Tx) error {
	if t.turn.Heard != "" {
		if err := tx.ClearHeard(ctx, t.turn.ID); err != nil {
			return err
		}
		heard := channels.Reply{Markdown: quoteHeard(t.turn.Heard), Anchor: t.turn.Anchor, Dialog: t.turn.DialogID, Interim: true}
		if err := t.agent.Chats.Post(ctx, tx, t.env.Chat.ID, heard); err != nil {
			return err
		}
	}
	return t.agent.cards.PostHeld(ctx, tx, t.dialog.Dialog.ID, t.env.Chat.ID)
}

func (t *turnStep) post(ctx context.Context, tx *db.Tx, saved *savedStep, reply channels.Reply) (err error) {
	if t.turn.State == db.TurnStateFailed {
		if err := tx.Flush(ctx); err != nil {
			return err
		}
		reply.Buttons = []channels.Button{command.Button(t.env.Say.Sprintf("Retry"), fmt.Sprint("/retry ", saved.turn.ID), "retry")}
	}
	// A turn of one step has changed nothing.
	ends := t.turn.State != db.TurnStateOpen && t.turn.ID != 0
	if ends {
		if reply, err = t.withReceipts(ctx, tx, reply); err != nil {
			return err
		}
	}
	paragraphs := slices.Concat(t.notices, []string{reply.Markdown})
	if heard := strings.Join(t.transcripts, "\n\n"); heard != "" {
		paragraphs = slices.Insert(paragraphs, 0, quoteHeard(heard))
		if len(heard) > transcriptBytes {
			reply.Files = append(reply.Files, channels.File{Name: "transcript.txt", MIME: "text/plain; charset=utf-8", Data: []byte(heard)})
		}
	}
	// An empty reply says nothing, but ends a letter that waits for the rest of the turn.
	reply.Markdown = strings.Join(paragraphs, "\n\n")
	if strings.TrimSpace(reply.Markdown) == "" && (!ends || t.turn.State != db.TurnStateDone) {
		return nil
	}
	reply.Anchor, reply.Dialog, reply.Streamed = t.turn.Anchor, t.turn.DialogID, true
	reply.Interim = t.turn.State == db.TurnStateOpen || t.turn.ToSpeak != ""
	return t.agent.Chats.PostTo(ctx, tx, t.env.Chat, reply)
}

// dropEcho takes what the turn's receipts say off the start of its answer. The model still reads that, as the preface.
func (t *turnStep) dropEcho(ctx context.Context, tx *db.Tx, answer *dialog.Entry, reply *channels.Reply) error {
	if t.turn.ID == 0 || t.dialog.JobID != nil {
		return nil
	}
	changes, err := tx.ListTurnChanges(ctx, t.turn.ID)
	var told []string
	for _, call := range changes {
		if action.Risk(call.Preview.Risk) > action.Read {
			told = append(told, action.Said(call), call.Input)
		}
	}
	if len(told) > 0 {
		reply.Markdown = phrases.Beyond(answer.Text, told...)
		answer.Preface, answer.Text = strings.TrimSuffix(answer.Text, reply.Markdown), reply.Markdown
	}
	return err
}

// withReceipts joins a turn's last reply to its receipts, if it is short.
func (t *turnStep) withReceipts(ctx context.Context, tx *db.Tx, reply channels.Reply) (channels.Reply, error) {
	if len(reply.Markdown) > sharedBytes || len(reply.Buttons)+len(reply.Files) > 0 {
		return reply, t.agent.cards.PostHeld(ctx, tx, t.dialog.Dialog.ID, t.env.Chat.ID)
	}
	receipt, err := t.agent.cards.Release(ctx, tx, t.dialog.Dialog.ID, reply.Markdown)
	if receipt == nil {
		return reply, err
	}
	return *receipt, err
}
