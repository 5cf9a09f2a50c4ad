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

// command is a slash command, or its one option.
type command struct {
	Type        int    `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Localized holds the description by the locale of a person's client.
	Localized map[string]string `json:"description_localizations,omitempty"`
	Options   []command         `json:"options,omitempty"`
}

// SetCommands implements [channels.Menu]. Discord lists a hundred commands; the rest still work when they are typed.
func (b *Bot) SetCommands(ctx context.Context, commands []channels.Command) error {
	menu := []command{}
	for _, c := range commands[:min(len(commands), maxCommands)] {
		entry := command{
			Type: int(discordgo.ChatApplicationCommand), Name: c.Name,
			Description: markup.Clip(cmp.Or(c.Summary, c.Name), maxDescription), Localized: map[string]string{},
		}
		for _, locale := range []string{"ru", "zh-CN", "zh-TW"} {
			if worded := text.Label(text.For(locale), c.Summary); worded != c.Summary {
				entry.Localized[locale] = markup.Clip(worded, maxDescription)
			}
		}
		if c.Args != "" {
			description := markup.Clip(c.Args, maxDescription)
			entry.Options = []command{{Type: int(discordgo.ApplicationCommandOptionString), Name: "args", Description: description}}
		}
		menu = append(menu, entry)
	}
	app, err := get[object](ctx, b.rest, "applications/@me")
	if err == nil {
		_, err = submit(ctx, b.rest, http.MethodPut, fmt.Sprintf("applications/%s/commands", app.ID), menu)
	}
	return err
}
