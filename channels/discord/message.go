package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/internal/text"
)

// reader reads messages as the bot sees them in one server, or in direct channels.
type reader struct {
	self snowflake
	// role is the bot's own. Discord offers it beside the bot, under the same name.
	role  snowflake
	group bool
}

func (c channel) address() channels.Address {
	if (&discordgo.Channel{Type: c.Type}).IsThread() && c.Parent != 0 {
		return channels.Address{Chat: c.Parent.String(), Thread: c.ID.String()}
	}
	return channels.Address{Chat: c.ID.String()}
}

// isForum reports whether the channel holds only threads.
func (c channel) isForum() bool {
	return c.Type == discordgo.ChannelTypeGuildForum || c.Type == discordgo.ChannelTypeGuildMedia
}

// addressed reports whether a person wrote m to Bridge.
func (r reader) addressed(m message) bool {
	if !m.written() || m.Author.Bot || m.Webhook != 0 || m.Author.ID == r.self {
		return false
	}
	return !r.group || r.repliesToBridge(m) || slices.Contains(m.MentionRoles, r.role) ||
		slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == r.self })
}

func (r reader) repliesToBridge(m message) bool {
	return m.RepliesTo != nil && m.RepliesTo.Author.ID == r.self
}

func (r reader) convert(m message, address channels.Address) channels.Message {
	out := channels.Message{
		Key:     m.ID.String(),
		Address: address,
		Group:   r.group,
		From:    channels.Sender{ID: m.Author.ID.String(), Name: m.Author.name()},
		Text:    r.readable(m),
		Files:   filesOf(m, m, false),
		Part:    len(m.Forwards) > 0,
		Anchor:  anchor{id: m.ID, reply: r.group}.String(),
	}
	if address.Thread != "" {
		out.History = fmt.Sprintf("%s/%s", m.Channel, m.ID)
	}
	if replied := m.RepliesTo; replied != nil {
		own := replied.Author.ID == m.Author.ID
		if said := quotable(*replied); said != "" {
			out.Quotes = append(out.Quotes, channels.Quote{
				Kind: channels.Quoted, Author: replied.Author.name(), Text: said,
				// An embed is the text of a linked page, whoever posted the link.
				Own: (own || r.repliesToBridge(m)) && len(replied.Embeds) == 0,
			})
		}
		if r.repliesToBridge(m) {
			out.ReplyTo = channels.MessageID(replied.ID.String())
		} else {
			out.Files = append(out.Files, filesOf(*replied, *replied, !own)...)
			addForwards(&out, *replied)
		}
	}
	addForwards(&out, m)
	switch {
	case len(m.Stickers) > 0:
		out.Unusable = text.Key("sticker")
	case m.Poll != nil:
		out.Unusable = text.Key("poll")
	case len(m.Forwards) > 0 && len(out.Quotes)+len(out.Files) == 0:
		out.Unusable = text.Key("forwarded message")
	}
	return out
}

// convertEdit converts m as a new version of the message with its id.
func (r reader) convertEdit(m message, address channels.Address) channels.Message {
	edit := r.convert(m, address)
	edit.Edits, edit.Key = edit.Key, fmt.Sprintf("%s:edit:%d", edit.Key, m.Edited.UnixMicro())
	edit.Written, edit.Part = m.ID.time(), false
	return edit
}

// addForwards adds what m forwards. Discord does not say who wrote it.
func addForwards(out *channels.Message, m message) {
	for _, forward := range m.Forwards {
		if said := quotable(forward.Message); said != "" {
			out.Quotes = append(out.Quotes, channels.Quote{Kind: channels.Forwarded, Text: said, Written: forward.Message.Sent})
		}
		for _, file := range filesOf(m, forward.Message, true) {
			file.Written = forward.Message.Sent
			out.Files = append(out.Files, file)
		}
	}
}

// readable is m's text with people named, and without the mentions of Bridge.
func (r reader) readable(m message) string {
	var pairs []string
	for _, ours := range []string{"<@" + r.self.String() + ">", "<@&" + r.role.String() + ">"} {
		pairs = append(pairs, ours+" ", "", ours, "")
	}
	for _, person := range m.Mentions {
		pairs = append(pairs, "<@"+person.ID.String()+">", "@"+person.name())
	}
	// "<@!" is the older form of "<@".
	return strings.TrimSpace(strings.NewReplacer(pairs...).Replace(strings.ReplaceAll(m.Content, "<@!", "<@")))
}

// quotable is all the text of a message, as other bots often write theirs in embeds.
func quotable(m message) string {
	lines := []string{reader{}.readable(m)}
	for _, embed := range m.Embeds {
		lines = append(lines, embed.Title, embed.Description)
	}
	return joinLines(lines)
}

func joinLines(lines []string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// anchor is the message or interaction that a part answers.
type anchor struct {
	id snowflake
	// reply shows the part as a reply to that message, which helps only among several people.
	reply bool
}

func (a anchor) String() string {
	if a.reply {
		return "reply/" + a.id.String()
	}
	return a.id.String()
}

func parseAnchor(s string) anchor {
	s, reply := strings.CutPrefix(s, "reply/")
	id, err := parseSnowflake(s)
	return anchor{id: id, reply: reply && err == nil}
}

// channelOf is the channel that REST calls name: a thread is a channel of its own there.
func channelOf(to channels.Address) (snowflake, error) {
	return parseSnowflake(cmp.Or(to.Thread, to.Chat))
}

const threadContext = 50

// History implements [channels.Historian]. It stops at Bridge's latest message in the thread,
// since the dialog has what came before. All of it is outside text, whoever wrote it.
func (b *Bot) History(ctx context.Context, ref string) ([]channels.Quote, error) {
	var thread, before uint64
	if _, err := fmt.Sscanf(ref, "%d/%d", &thread, &before); err != nil {
		return nil, &channels.Refused{Reason: "not a reference to a Discord thread"}
	}
	self, err := b.whoami(ctx)
	if err != nil {
		return nil, err
	}
	newestFirst, err := get[[]message](ctx, b.rest, fmt.Sprintf("channels/%d/messages?limit=%d&before=%d", thread, threadContext, before))
	if err != nil {
		return nil, err
	}
	var quotes []channels.Quote
	for _, m := range newestFirst {
		if m.written() && m.Author.ID == self.ID {
			break
		}
		if m.Type == discordgo.MessageTypeThreadStarterMessage && m.RepliesTo != nil {
			m = *m.RepliesTo
		} else if !m.written() && m.Type != discordgo.MessageTypeChatInputCommand {
			continue
		}
		if text := summary(m); text != "" {
			quotes = append(quotes, channels.Quote{Kind: channels.Earlier, Author: m.Author.name(), Text: text})
		}
	}
	slices.Reverse(quotes)
	return quotes, nil
}

// summary is a message's text, that of its forwards, and the names of its files.
func summary(m message) string {
	lines := []string{quotable(m)}
	for _, forward := range m.Forwards {
		lines = append(lines, "[forwarded] "+summary(forward.Message))
	}
	for _, file := range m.Attachments {
		lines = append(lines, "[file: "+file.Filename+"]")
	}
	return joinLines(lines)
}
