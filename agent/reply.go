package agent

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// commit stores the draft, and sends the reply if it says anything.
func (d *draft) commit(ctx context.Context, reply channels.Reply) error {
	commit := d.claim.Commit
	if d.final {
		commit = d.claim.Finish
	}
	return commit(ctx, func(tx *db.Tx) error {
		reply, entries := reply, slices.Clone(d.entries)
		if last := len(entries) - 1; d.current.State == db.TurnStateDone && last >= 0 && entries[last].Role == db.RoleAssistant {
			if err := d.rewriteAnswer(ctx, tx, &reply); err != nil {
				return err
			}
			if entries[last].Text != reply.Markdown {
				// What the provider wants back describes the text as it was.
				entries[last].Text, entries[last].Extra = reply.Markdown, nil
			}
		}
		turn, _, err := d.save(ctx, tx, entries)
		if err != nil {
			return err
		}
		if d.dialog.JobID != nil {
			return d.reportJob(ctx, tx, reply)
		}
		return d.post(ctx, tx, turn, reply)
	})
}

func (d *draft) rewriteAnswer(ctx context.Context, tx *db.Tx, reply *channels.Reply) error {
	for _, f := range d.features {
		if f.Answer != nil {
			if err := f.Answer(ctx, d.env.In(tx), reply); err != nil {
				return err
			}
		}
	}
	return nil
}

// fail ends the turn with one sentence and a Retry button. Its completed steps are kept.
func (d *draft) fail(ctx context.Context, sentence string) error {
	d.current.State = db.TurnStateFailed
	return d.commit(ctx, channels.Reply{Markdown: sentence})
}

// transcriptBytes is how much of what was heard is quoted. A longer transcript is attached.
const transcriptBytes = 1500

func (d *draft) post(ctx context.Context, tx *db.Tx, turn int64, reply channels.Reply) error {
	if d.current.State == db.TurnStateFailed {
		reply.Buttons = []channels.Button{{Label: d.env.Say.Sprintf("Retry"), Command: "/retry " + strconv.FormatInt(turn, 10), Words: []string{"retry"}}}
	}
	paragraphs := slices.Concat(d.notices, []string{reply.Markdown})
	if heard := strings.Join(d.transcripts, "\n\n"); heard != "" {
		paragraphs = slices.Insert(paragraphs, 0, "> 🎤 "+markup.Escape(text.Line(heard, transcriptBytes)))
		if len(heard) > transcriptBytes {
			reply.Files = append(reply.Files, channels.File{Name: "transcript.txt", MIME: "text/plain; charset=utf-8", Data: []byte(heard)})
		}
	}
	if reply.Markdown = strings.Join(paragraphs, "\n\n"); strings.TrimSpace(reply.Markdown) == "" {
		return nil
	}
	reply.Anchor, reply.Streamed = d.current.Anchor, true
	reply.Interim = d.current.State == db.TurnStateOpen || d.current.ToSpeak != ""
	return d.Chats.Post(ctx, tx, d.env.Chat.ID, reply)
}

// preview shows the chat that the turn is at work. A job works unseen.
func (d *draft) preview(ctx context.Context) (show func(markdown string), stop func()) {
	if d.dialog.JobID != nil {
		return nil, func() {}
	}
	show, stop = d.Chats.Preview(ctx, d.env.Chat, d.current.Anchor)
	if !d.assistant.Streams() {
		return nil, stop
	}
	return show, stop
}
