package email

import (
	"context"

	"bridge/channels"
	"bridge/config"
	"bridge/internal/mailio"
	"bridge/internal/mailio/mailsetup"
	"bridge/internal/text"
)

// LatestToken returns the settings with their latest OAuth refresh token, and a function that stores the next one.
type LatestToken func(config.Email) (config.Email, func(context.Context, string) error)

// Describe returns the channel's description under these settings.
func Describe(settings config.Email, limits config.Limits, latest LatestToken) channels.Description {
	return channels.Description{
		Name:  channelName,
		Title: "Email, as a way to reach Bridge",
		On:    settings.On(),
		Allow: settings.Allow,
		Open: func() (channels.Channel, error) {
			current, save := latest(settings)
			return New(Options{Settings: current, Limits: limits, SaveRefreshToken: save})
		},
		Check: func(ctx context.Context, say *text.Printer) (string, error) {
			current, save := latest(settings)
			return mailio.CheckLogin(ctx, say, channelName, mailio.Settings(current), save)
		},
		Interview: interview,
	}
}

var interview = mailsetup.BridgeMailbox(channelName, func(answers mailio.Settings) error {
	_, err := New(Options{Settings: config.Email(answers)})
	return err
})
