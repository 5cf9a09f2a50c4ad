package discord

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
)

// nonceWindow is safely inside the "few minutes" for which Discord remembers a nonce.
const nonceWindow = time.Minute

// post is the body of a call that creates or edits a message.
type post struct {
	Content      string                      `json:"content"`
	Components   []component                 `json:"components"`
	Flags        discordgo.MessageFlags      `json:"flags"`
	Mentions     noPings                     `json:"allowed_mentions"`
	Attachments  []upload                    `json:"attachments,omitempty"`
	Reference    *discordgo.MessageReference `json:"message_reference,omitempty"`
	Nonce        string                      `json:"nonce,omitempty"`
	EnforceNonce bool                        `json:"enforce_nonce,omitempty"`
}

// noPings goes with every post, since an edit without it allows all mentions again.
type noPings struct{}

func (noPings) MarshalJSON() ([]byte, error) { return []byte(`{"parse":[],"replied_user":false}`), nil }

type upload struct {
	Index    int     `json:"id"`
	Name     string  `json:"filename"`
	Seconds  float64 `json:"duration_secs,omitempty"`
	Waveform []byte  `json:"waveform,omitempty"`
}

func newPost(part channels.Part) (post, error) {
	rows, err := rowsOf(part.Buttons)
	return post{Content: part.Text.Rich, Components: rows, Flags: discordgo.MessageFlagsSuppressEmbeds}, err
}

// Send implements [channels.Channel].
func (b *Bot) Send(ctx context.Context, to channels.Address, part channels.Part) (channels.MessageID, error) {
	chat, err := channelOf(to)
	if err != nil {
		return "", err
	}
	p, err := newPost(part)
	if err != nil {
		return "", err
	}
	p.Nonce, p.EnforceNonce = part.Nonce, part.Nonce != ""
	if a := parseAnchor(part.Anchor); a.reply {
		p.Reference = &discordgo.MessageReference{MessageID: a.id.String(), FailIfNotExists: new(false)}
	}

	var id snowflake
	if part.Repeat {
		id, err = b.findSent(ctx, chat, p, part)
	}
	if id == 0 && err == nil {
		id, err = b.create(ctx, chat, p, part.Files)
		if hasCode(err, codeReplyNeedsHistory) {
			p.Reference = nil
			id, err = b.create(ctx, chat, p, part.Files)
		}
	}
	if err != nil {
		return "", err
	}
	return channels.MessageID(id.String()), nil
}

// findSent looks for an earlier attempt that is too old for its nonce to be remembered, and
// returns zero if there is none. History holds no nonces, so it goes by content. Parts go out
// in order, so only Bridge's latest message can be the one. To be told from an equal message,
// such as yesterday's reminder, it must also be newer than the last that is known to have
// arrived.
func (b *Bot) findSent(ctx context.Context, chat snowflake, p post, part channels.Part) (snowflake, error) {
	known, _ := parseSnowflake(string(part.After)) // zero if there is none
	after := max(known, parseAnchor(part.Anchor).id)
	self, err := b.whoami(ctx)
	if err != nil {
		return 0, err
	}
	newestFirst, err := get[[]message](ctx, b.rest, fmt.Sprintf("channels/%s/messages?limit=%d", chat, pageSize))
	if err != nil && !isRefused(err) {
		return 0, err
	}
	i := slices.IndexFunc(newestFirst, func(m message) bool { return m.Author.ID == self.ID })
	if i < 0 {
		return 0, nil
	}
	latest := newestFirst[i]
	if latest.ID > after && b.rest.transport.now().Sub(latest.ID.time()) > nonceWindow && p.matches(latest, part.Files) {
		return latest.ID, nil
	}
	return 0, nil
}

func (p post) matches(m message, files []channels.File) bool {
	answersAnother := p.Reference != nil && m.RepliesTo != nil && m.RepliesTo.ID.String() != p.Reference.MessageID
	sameSize := func(a discordgo.MessageAttachment, f channels.File) bool { return a.Size == len(f.Data) }
	return !answersAnother && strings.TrimSpace(m.Content) == strings.TrimSpace(p.Content) &&
		slices.EqualFunc(m.buttons(), buttonsIn(p.Components), func(a, b component) bool { return a.CustomID == b.CustomID }) &&
		slices.EqualFunc(m.Attachments, files, sameSize)
}

// create sends speech as a voice message where it can, and as a file where it cannot.
func (b *Bot) create(ctx context.Context, chat snowflake, p post, files []channels.File) (snowflake, error) {
	path := fmt.Sprintf("channels/%s/messages", chat)
	if len(files) == 0 {
		sent, err := decode[object](submit(ctx, b.rest, http.MethodPost, path, p))
		return sent.ID, err
	}
	file, fallbackName := files[0], "file" // A part has one at most.
	if file.Speech {
		fallbackName, file.MIME = "speech.ogg", "audio/ogg"
		if described, ok := asVoice(ctx, file.Data); ok {
			voice := p
			voice.Flags |= discordgo.MessageFlagsIsVoiceMessage
			if id, err := b.upload(ctx, path, voice, described, file); !hasCode(err, codeVoiceNotAllowed, discordgo.ErrCodeMissingPermissions) {
				return id, err
			}
		}
	}
	return b.upload(ctx, path, p, upload{Name: cmp.Or(printable(file.Name), fallbackName)}, file)
}

func (b *Bot) upload(ctx context.Context, path string, p post, described upload, file channels.File) (snowflake, error) {
	p.Attachments = []upload{described}
	contentType, body, err := discordgo.MultipartBodyWithJSON(p, []*discordgo.File{
		{Name: described.Name, ContentType: printable(file.MIME), Reader: bytes.NewReader(file.Data)},
	})
	if err != nil {
		return 0, err
	}
	sent, err := decode[object](b.rest.call(ctx, http.MethodPost, path, contentType, body))
	return sent.ID, err
}

// printable drops what would end a header line.
func printable(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsControl), " ") }

// Edit implements [channels.Editor].
func (b *Bot) Edit(ctx context.Context, to channels.Address, id channels.MessageID, part channels.Part) error {
	chat, err := channelOf(to)
	if err != nil {
		return err
	}
	message, err := parseSnowflake(string(id))
	if err != nil {
		return err
	}
	p, err := newPost(part)
	if err != nil {
		return err
	}
	_, err = submit(ctx, b.rest, http.MethodPatch, fmt.Sprintf("channels/%s/messages/%s", chat, message), p)
	return err
}

// Typing implements [channels.Typist].
func (b *Bot) Typing(ctx context.Context, to channels.Address) error {
	chat, err := channelOf(to)
	if err != nil {
		return err
	}
	return b.rest.callWithoutBody(ctx, http.MethodPost, fmt.Sprintf("channels/%s/typing", chat))
}
