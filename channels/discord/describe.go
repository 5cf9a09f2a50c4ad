package discord

import (
	"context"

	"bridge/channels"
	"bridge/config"
	"bridge/internal/questions"
	"bridge/internal/text"
)

// Describe returns the channel's description under these settings.
func Describe(settings config.Discord) channels.Description {
	return channels.Description{
		Name:  channelName,
		Title: "Discord",
		On:    settings.Token != "",
		Allow: settings.Allow,
		Open:  func() (channels.Channel, error) { return New(settings) },
		Check: func(ctx context.Context, say *text.Printer) (string, error) {
			bot, err := New(settings)
			if err != nil {
				return "", err
			}
			name, link, err := bot.Invite(ctx)
			return say.Sprintf("the bot is %s; this link adds it to a server of yours:\n%s", name, link), err
		},
		Form: questions.Form{
			Help: "At https://discord.com/developers/applications, make an application. " +
				"On its Bot page, turn on Message Content Intent, press Reset Token, and paste the token.",
			Fields: []questions.Field{{Key: "token", Question: "Discord bot token", Hidden: true}},
		},
	}
}
