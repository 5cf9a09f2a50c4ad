package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/channels/markup"
)

const (
	maxCommands    = 100
	maxDescription = 100
)

// command is a slash command, or its one option.
type command struct {
	Type        int       `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Options     []command `json:"options,omitempty"`
}

// SetCommands implements [channels.Menu]. Commands past Discord's hundred work when typed.
func (b *Bot) SetCommands(ctx context.Context, commands []channels.Command) error {
	menu := []command{}
	for _, c := range commands[:min(len(commands), maxCommands)] {
		entry := command{Type: int(discordgo.ChatApplicationCommand), Name: c.Name, Description: markup.Clip(cmp.Or(c.Summary, c.Name), maxDescription)}
		if c.Args != "" {
			entry.Options = []command{{Type: int(discordgo.ApplicationCommandOptionString), Name: "args", Description: markup.Clip(c.Args, maxDescription)}}
		}
		menu = append(menu, entry)
	}
	app, err := b.application(ctx)
	if err == nil {
		_, err = submit(ctx, b.rest, http.MethodPut, fmt.Sprintf("applications/%s/commands", app.ID), menu)
	}
	return err
}
