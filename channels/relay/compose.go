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

// delivery is what goes out as one: an outbox row or, as a letter, all the rows of a turn.
type delivery struct {
	db.Outbound // the first row, with the joined reply
	ids         []int64
	chat        db.Chat
	// language is that of a private chat's person.
	language string
	// final says that no other row waits.
	final bool
}

// nextDelivery takes the front of a chat's waiting rows. It reports false if there is nothing
// to send yet.
func (e *endpoint) nextDelivery(rows []db.ListOutboundRow) (delivery, bool) {
	if len(rows) == 0 {
		return delivery{}, false
	}
	s := delivery{Outbound: rows[0].Outbound, ids: []int64{rows[0].Outbound.ID}, chat: rows[0].Chat, language: rows[0].Language}
	_, edits := e.adapter.(channels.Editor)
	if s.Reply.Progress && (e.limits.Letters || s.Revises != nil && !edits) {
		s.Reply = channels.Reply{}
		return s, true
	}
	if !e.limits.Letters {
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
func (e *endpoint) texts(say *text.Printer, markdown string) ([]channels.Text, []channels.File) {
	texts := e.adapter.Render(markdown)
	if len(texts) <= mostTexts {
		return texts, nil
	}
	whole := channels.File{Name: "answer.md", MIME: "text/markdown; charset=utf-8", Data: []byte(markdown)}
	notice := e.adapter.Render(say.Sprintf("This is only the start. All of it is in %s.", markup.Code(whole.Name)))
	return append(texts[:1], notice...), []channels.File{whole}
}

// parts cuts a delivery into messages: its texts, with the buttons on the last, then its files.
// It returns the index of that last text too.
func (e *endpoint) parts(s delivery) (parts []channels.Part, last int) {
	say, markdown := text.For(s.language), s.Reply.Markdown
	var files []channels.File
	var inLetter int64
	for _, file := range s.Reply.Files {
		if e.limits.Upload > 0 && inLetter+file.Bytes() > e.limits.Upload {
			markdown += "\n\n" + say.Sprintf("%s is larger than the %d MiB that this channel takes.", markup.Code(file.Name), e.limits.Upload>>20)
			continue
		}
		files = append(files, file)
		if e.limits.Letters {
			inLetter += file.Bytes()
		}
	}
	texts, whole := e.texts(say, markdown)
	files = append(whole, files...)
	for _, t := range texts {
		parts = append(parts, channels.Part{Text: t})
	}
	last = len(parts) - 1
	if last >= 0 {
		parts[last].Buttons = s.Reply.Buttons
		if e.limits.Letters {
			parts[last].Files, files = files, nil
		}
	}
	for _, file := range files {
		parts = append(parts, channels.Part{Files: []channels.File{file}})
	}
	for i := range parts {
		parts[i].Nonce, parts[i].Language, parts[i].Dialog = s.Nonce+strconv.Itoa(i), s.language, s.Reply.Dialog
	}
	if len(parts) > 0 {
		parts[0].Anchor = s.Reply.Anchor
	}
	return parts, last
}
