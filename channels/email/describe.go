package email

import (
	"context"

	"bridge/channels"
	"bridge/config"
	"bridge/internal/mailio"
	"bridge/internal/mailio/mailsetup"
	"bridge/internal/questions"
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

// interview asks for Bridge's mailbox, and for the address from which its owner writes.
func interview(ctx context.Context, prompter questions.Prompter) (map[string]string, error) {
	prompter.Printf("Bridge needs a mailbox of its own. You write to it from your usual address.\n")
	var owner string
	in := &mailsetup.Interview{Prompter: prompter, Section: channelName}
	in.AskAddresses = func() {
		in.AskAddress(ctx, "Bridge's address", &in.Settings.Address, "")
		in.AskAddress(ctx, "Your own address", &owner, in.Settings.Address)
	}
	in.AskAboutServer = func() {
		in.Say("Bridge checks DKIM signatures itself. If the server checks DMARC on all mail, Bridge can believe that too.")
		in.AskLine(ctx, "The name that begins its Authentication-Results header (empty if unsure)", &in.Settings.AuthservID, nil)
	}
	in.Validate = func() error {
		_, err := New(Options{Settings: config.Email(in.Settings)})
		return err
	}
	keys, err := in.Run(ctx)
	if len(keys) > 0 {
		prompter.Printf("Once Bridge is running, write to %s from %s.\n", in.Settings.Address, owner)
		keys[channelName+".allow"] = owner
	}
	return keys, err
}
