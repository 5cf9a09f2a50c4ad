package discord

import (
	"context"
	"fmt"
	"slices"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
)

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
