package relay

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/work"
)

// deliver sends a chat's waiting replies, in order.
func (e *endpoint) deliver(ctx context.Context, claim *work.Claim) error {
	limit := int32(2)
	if e.limits.Letters {
		limit = letterRows
	}
	for repeat := claim.Resumed; ; repeat = false {
		rows, err := e.db.ListOutbound(ctx, claim.Key, limit)
		if err != nil {
			return err
		}
		s, ok := e.nextDelivery(rows)
		if !ok {
			return nil
		}
		// A row that comes after the list wakes this work again.
		s.final = len(rows) == len(s.ids) && len(rows) < int(limit)
		if err := e.sendParts(ctx, claim, s, repeat); err != nil || s.final {
			return err
		}
	}
}

// sendParts sends the parts that have not been sent, and records each.
func (e *endpoint) sendParts(ctx context.Context, claim *work.Claim, s delivery, repeat bool) error {
	parts, lastText := e.parts(s)
	if int(s.PartsSent) >= len(parts) && s.Refusal == "" {
		return claim.Commit(ctx, func(tx *db.Tx) error {
			s.finish(tx, "")
			return nil
		})
	}
	out := e.newSender(claim, s.chat)
	defer out.done()
	// A part that is refused does not hold back the others.
	var refused *channels.Refused
	if s.Refusal != "" {
		refused = &channels.Refused{Reason: s.Refusal}
	}
	arrived := s.PartsSent > 0
	for i := int(s.PartsSent); i < len(parts); i++ {
		var replaces channels.MessageID
		var err error
		if i == 0 && lastText >= 0 {
			if replaces, err = e.placeOf(ctx, out, s); err != nil {
				return err
			}
		}
		part := parts[i]
		if !e.limits.Stored {
			if part.Files, err = e.db.LoadFiles(ctx, part.Files); err != nil {
				return err
			}
		}
		part.Repeat = repeat
		id, err := out.sendPart(ctx, part, replaces)
		if channels.Refusal(err) != nil {
			refused = channels.Refusal(err)
			s.Refusal = refused.Reason
			continue
		} else if err != nil {
			return err
		}
		arrived = true
		repeat = false // An earlier attempt got no further than the first part that is not refused.
		sent := sentPart{
			id: id, count: i + 1, last: i == len(parts)-1 && refused == nil,
			lastText: i == lastText, revised: s.Revises != nil && id == replaces,
		}
		if stopped, err := s.record(ctx, claim, sent); stopped || err != nil {
			return err
		}
	}
	if refused == nil {
		return nil
	}
	return e.refuse(ctx, claim, s, refused, arrived || lastText < 0)
}

// refuse keeps a delivery as undelivered, and tells the chat if that may still be reached.
func (e *endpoint) refuse(ctx context.Context, claim *work.Claim, s delivery, refused *channels.Refused, tell bool) error {
	slog.Warn("a reply was refused for good", "channel", e.name, "reason", refused.Reason)
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.RefuseOutbound(ctx, refused.Reason, s.ids); err != nil || !tell {
			return err
		}
		say := text.For(s.language)
		reason := strings.TrimRight(text.Label(say, refused.Reason), ".")
		notice := say.Sprintf("A part of my reply could not be sent: %s.", markup.Escape(reason))
		return e.Post(ctx, tx, s.ChatID, channels.Reply{Markdown: notice})
	})
}

// placeOf returns the message that a delivery's first part replaces, if there is one.
func (e *endpoint) placeOf(ctx context.Context, out *sender, s delivery) (channels.MessageID, error) {
	if _, edits := e.adapter.(channels.Editor); !edits {
		return "", nil
	}
	if s.Reply.Streamed {
		return out.previewOf(ctx, s)
	}
	if s.Revises == nil {
		return "", nil
	}
	id, err := e.db.FindSentMessage(ctx, *s.Revises)
	if db.Missing(err) {
		return "", nil
	}
	return channels.MessageID(id), err
}

// previewOf returns the preview that a streamed reply replaces. That is recorded first, because an
// edit carries no nonce: after a crash, the reply would otherwise be sent again as a new message.
func (c *sender) previewOf(ctx context.Context, s delivery) (channels.MessageID, error) {
	if s.LastSent != "" {
		return channels.MessageID(s.LastSent), nil
	}
	id := c.state.takePreview()
	if id == "" {
		return "", nil
	}
	return id, c.claim.Commit(ctx, func(tx *db.Tx) error {
		_, err := tx.NotePartsSent(ctx, db.NotePartsSentParams{ID: s.ID, LastSent: string(id)})
		return err
	})
}

// sentPart is a part that the platform has accepted.
type sentPart struct {
	id channels.MessageID
	// count is how many parts are done, with this one.
	count          int
	last, lastText bool
	// revised says that it is an older message, edited.
	revised bool
}

// record notes that a part was sent, even during a shutdown, so that it is not sent again. It reports
// whether the reader has stopped the rest.
func (s delivery) record(ctx context.Context, claim *work.Claim, sent sentPart) (stopped bool, err error) {
	ctx, cancel := work.OutlastShutdown(ctx)
	defer cancel()
	commit := claim.Commit
	if sent.last && s.final {
		commit = claim.Finish
	}
	err = commit(ctx, func(tx *db.Tx) error {
		if sent.lastText && (s.Reply.Topic != "" || len(s.Reply.Buttons) > 0) {
			message := db.SaveSentMessageParams{ChatID: s.ChatID, MessageID: string(sent.id), FirstID: *cmp.Or(s.Revises, &s.ID), ShownID: s.ID}
			if err := tx.SaveSentMessage(ctx, message); err != nil {
				return err
			}
		}
		newest := string(sent.id)
		if sent.revised {
			newest = ""
		}
		if sent.last {
			s.finish(tx, newest)
			return nil
		}
		progress := db.NotePartsSentParams{ID: s.ID, PartsSent: int32(sent.count), LastSent: newest, Refusal: s.Refusal}
		waits, err := tx.NotePartsSent(ctx, progress)
		stopped = !waits
		return err
	})
	return stopped, err
}

// finish has tx mark the rows as sent. newest is the id of the chat's newest message, or empty if that has not changed.
func (s delivery) finish(tx *db.Tx, newest string) {
	kept := channels.Reply{Topic: s.Reply.Topic, Buttons: s.Reply.Buttons}
	for _, id := range s.ids {
		tx.AtCommit.FinishOutbound(kept, newest, id)
	}
}
