package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

const (
	maxCommands    = 100
	maxDescription = 100
)

// SetCommands implements [channels.Menu]. Discord lists a hundred commands; the rest still work when they are typed.
func (b *Bot) SetCommands(ctx context.Context, commands []channels.Command) error {
	menu := []discordgo.ApplicationCommand{}
	for _, c := range commands[:min(len(commands), maxCommands)] {
		localized := map[discordgo.Locale]string{}
		for _, locale := range []discordgo.Locale{discordgo.Russian, discordgo.ChineseCN, discordgo.ChineseTW} {
			if worded := text.Label(text.For(string(locale)), c.Summary); worded != c.Summary {
				localized[locale] = markup.Clip(worded, maxDescription)
			}
		}
		entry := discordgo.ApplicationCommand{
			Type: discordgo.ChatApplicationCommand, Name: c.Name,
			Description: markup.Clip(cmp.Or(c.Summary, c.Name), maxDescription), DescriptionLocalizations: &localized,
		}
		if c.Args != "" {
			entry.Options = append(entry.Options, &discordgo.ApplicationCommandOption{
				Type: discordgo.ApplicationCommandOptionString, Name: "args", Description: markup.Clip(c.Args, maxDescription),
			})
		}
		menu = append(menu, entry)
	}
	app, err := get[object](ctx, b.rest, "applications/@me")
	if err == nil {
		_, err = submit(ctx, b.rest, http.MethodPut, fmt.Sprintf("applications/%s/commands", app.ID), menu)
	}
	return err
}
