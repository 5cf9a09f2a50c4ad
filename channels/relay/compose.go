package relay

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// shipment is what goes out as one: an outbox row or, as a letter, all the rows of a turn.
type shipment struct {
	db.Outbound // the first row, with the joined reply
	ids         []int64
	chat        db.Chat
	// language is that of a private chat's person.
	language string
	// final says that no other row waits.
	final bool
}

// nextShipment takes the front of a chat's waiting rows. It reports false if there is nothing
// to send yet.
func (l *link) nextShipment(rows []db.ListOutboundRow) (shipment, bool) {
	if len(rows) == 0 {
		return shipment{}, false
	}
	s := shipment{Outbound: rows[0].Outbound, ids: []int64{rows[0].Outbound.ID}, chat: rows[0].Chat, language: rows[0].Language}
	_, edits := l.adapter.(channels.Editor)
	if s.Reply.Progress && (l.limits.Letters || s.Revises != nil && !edits) {
		s.Reply = channels.Reply{}
		return s, true
	}
	if !l.limits.Letters {
		return s, true
	}
	answers := s.Revises != nil
	for _, row := range rows[1:] {
		if !s.Reply.Interim {
			break
		}
		s.ids = append(s.ids, row.Outbound.ID)
		if next := row.Outbound.Reply; !next.Progress {
			s.Reply = join(s.Reply, next)
		}
	}
	// An answer goes below the thread's latest letter. What nobody asked for starts its own.
	if answers || s.Reply.Anchor != "" {
		s.Reply.Anchor = s.chat.Anchor
	}
	return s, !s.Reply.Interim || len(rows) == letterRows
}

// letterRows is more rows than a turn makes.
const letterRows = 200

func join(a, b channels.Reply) channels.Reply {
	a.Markdown = strings.TrimSpace(a.Markdown + "\n\n" + b.Markdown)
	a.Buttons, a.Files = slices.Concat(a.Buttons, b.Buttons), slices.Concat(a.Files, b.Files)
	a.Interim, a.Anchor = b.Interim, cmp.Or(b.Anchor, a.Anchor)
	if b.Topic != "" {
		a.Topic = b.Topic
	}
	return a
}

// mostTexts is how many messages a reply may take, so that it does not hold up its chat for long.
const mostTexts = 8

// texts renders a reply. One that would take too many messages becomes its start, and a file.
func (l *link) texts(say *text.Printer, markdown string) ([]channels.Text, []channels.File) {
	texts := l.adapter.Render(markdown)
	if len(texts) <= mostTexts {
		return texts, nil
	}
	whole := channels.File{Name: "answer.md", MIME: "text/markdown; charset=utf-8", Data: []byte(markdown)}
	notice := l.adapter.Render(say.Sprintf("This is only the start. All of it is in %s.", markup.Code(whole.Name)))
	return append(texts[:1], notice...), []channels.File{whole}
}

// parts cuts a shipment into messages: its texts, with the buttons on the last, then its files.
// It returns the index of that last text too.
func (l *link) parts(s shipment) (parts []channels.Part, last int) {
	say, markdown := text.For(s.language), s.Reply.Markdown
	var files []channels.File
	var inLetter int64
	for _, file := range s.Reply.Files {
		if l.limits.Upload > 0 && inLetter+file.Bytes() > l.limits.Upload {
			markdown += "\n\n" + say.Sprintf("%s is larger than the %d MiB that this channel takes.", markup.Code(file.Name), l.limits.Upload>>20)
			continue
		}
		if files = append(files, file); l.limits.Letters {
			inLetter += file.Bytes()
		}
	}
	texts, whole := l.texts(say, markdown)
	files = append(whole, files...)
	for _, t := range texts {
		parts = append(parts, channels.Part{Text: t})
	}
	if last = len(parts) - 1; last >= 0 {
		parts[last].Buttons = s.Reply.Buttons
		if l.limits.Letters {
			parts[last].Files, files = files, nil
		}
	}
	for _, file := range files {
		parts = append(parts, channels.Part{Files: []channels.File{file}})
	}
	for i := range parts {
		parts[i].Nonce, parts[i].Language = s.Nonce+strconv.Itoa(i), s.language
	}
	if len(parts) > 0 {
		parts[0].Anchor = s.Reply.Anchor
	}
	return parts, last
}
