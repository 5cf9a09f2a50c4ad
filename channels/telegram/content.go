package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"bridge/channels"
)

// content is what a message holds.
type content struct {
	text     string
	entities []models.MessageEntity
	files    []channels.File
	unusable string
	// shared words a place or a contact.
	shared string
}

func read(m *models.Message) content {
	if m.RichMessage != nil {
		return readRich(m.RichMessage)
	}
	c := content{text: m.Text, entities: m.Entities, unusable: unusable(m), shared: shared(m)}
	if m.Text == "" {
		c.text, c.entities = m.Caption, m.CaptionEntities
	}
	if c.unusable == "" {
		c.files = files(m)
	}
	return c
}

func unusable(m *models.Message) string {
	switch {
	case m.Sticker != nil:
		return "sticker"
	case m.Animation != nil:
		return "GIF"
	case m.Poll != nil:
		return "poll"
	case m.Checklist != nil:
		return "checklist"
	case m.Dice != nil, m.Game != nil:
		return "game"
	case m.Story != nil:
		return "story"
	case m.PaidMedia != nil:
		return "paid media"
	case m.Invoice != nil:
		return "invoice"
	case m.Giveaway != nil, m.GiveawayWinners != nil:
		return "giveaway"
	case m.Widget != nil:
		return "widget"
	}
	return ""
}

func files(m *models.Message) []channels.File {
	one := func(id, name, mime string, size int64, speech bool) []channels.File {
		return []channels.File{{Ref: id, Name: name, MIME: mime, Size: size, Speech: speech}}
	}
	photo := m.Photo
	if m.LivePhoto != nil && len(photo) == 0 {
		photo = m.LivePhoto.Photo
	}
	switch {
	case m.Voice != nil:
		return one(m.Voice.FileID, "voice.ogg", cmp.Or(m.Voice.MimeType, "audio/ogg"), m.Voice.FileSize, true)
	case m.Audio != nil:
		return one(m.Audio.FileID, m.Audio.FileName, m.Audio.MimeType, m.Audio.FileSize, true)
	case m.VideoNote != nil:
		return one(m.VideoNote.FileID, "video-note.mp4", "video/mp4", int64(m.VideoNote.FileSize), true)
	case m.Video != nil:
		return one(m.Video.FileID, cmp.Or(m.Video.FileName, "video.mp4"), m.Video.MimeType, m.Video.FileSize, false)
	case m.Document != nil:
		d := m.Document
		return one(d.FileID, d.FileName, d.MimeType, d.FileSize, channels.IsAudio(d.FileName, d.MimeType))
	case len(photo) > 0:
		largest := slices.MaxFunc(photo, func(a, b models.PhotoSize) int { return cmp.Compare(a.Width, b.Width) })
		return one(largest.FileID, "photo.jpg", "image/jpeg", int64(largest.FileSize), false)
	}
	return nil
}

// addressee is the bot that a text names.
type addressee int

const (
	nobody addressee = iota
	us
	anotherBot
)

// typed returns the text without the bot's name, and the bot that it names.
func (c content) typed(bot botID, username string) (string, addressee) {
	to := nobody
	text := c.rewrite(func(e models.MessageEntity, text string) string {
		command, name, named := strings.Cut(text, "@")
		ours := strings.EqualFold(name, username)
		switch {
		case e.Type == models.MessageEntityTypeMention && ours, e.Type == models.MessageEntityTypeTextMention && bot.is(e.User):
			to = us
			return ""
		case e.Type == models.MessageEntityTypeBotCommand && ours:
			to = us
			return command
		case e.Type == models.MessageEntityTypeBotCommand && named && e.Offset == 0:
			to = anotherBot
		}
		return withAddress(e, text)
	})
	return text, to
}

// shown returns the text as it stands, or what is shared in its place.
func (c content) shown() string { return cmp.Or(c.rewrite(withAddress), c.shared) }

// withAddress writes a link's address after its text.
func withAddress(e models.MessageEntity, text string) string {
	if e.Type == models.MessageEntityTypeTextLink && e.URL != text {
		return text + " (" + e.URL + ")"
	}
	return text
}

// rewrite replaces the text of each entity. Where one is removed, the gap is closed.
func (c content) rewrite(replace func(e models.MessageEntity, text string) string) string {
	if len(c.entities) == 0 {
		return strings.TrimSpace(c.text)
	}
	units := utf16.Encode([]rune(c.text))
	var out strings.Builder
	done := 0
	for _, e := range c.entities {
		if e.Offset < done || e.Length <= 0 || e.Length > len(units)-e.Offset {
			continue
		}
		text := string(utf16.Decode(units[e.Offset : e.Offset+e.Length]))
		replaced := replace(e, text)
		if replaced == text {
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:e.Offset])) + replaced)
		done = e.Offset + e.Length
		if replaced == "" {
			for _, gap := range []string{",:", " "} {
				if done < len(units) && strings.ContainsRune(gap, rune(units[done])) {
					done++
				}
			}
		}
	}
	return strings.TrimSpace(out.String() + string(utf16.Decode(units[done:])))
}
