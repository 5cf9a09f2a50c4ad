// Package mailsetup asks a person for the settings of a mailbox, and tries them.
package mailsetup

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"bridge/internal/mailio"
	"bridge/internal/questions"
	"bridge/internal/text"
)

// Interview asks for a mailbox until both IMAP and SMTP accept its login. It sends no mail.
type Interview struct {
	Prompter questions.Prompter
	// Section is the part of the settings that the answers are for.
	Section string
	// AskAddresses asks for Settings.Address, and for any other address that the caller needs.
	AskAddresses func()
	// AskAboutServer, if it is set, asks further questions about a server that has no preset.
	AskAboutServer func()
	// Validate, if it is set, can refuse the answers before the login is tried.
	Validate func() error
	// SendingIsOptional accepts a mailbox that can be read but cannot send.
	SendingIsOptional bool

	// Settings holds the answers so far.
	Settings mailio.Settings
	// err is set once a prompt has failed. No other prompt is shown after that.
	err error
}

// OwnMailbox is the interview for a person's own mailbox, which is of use even if it cannot send.
func OwnMailbox(section string) questions.Interview {
	return func(ctx context.Context, prompter questions.Prompter) (map[string]string, error) {
		in := &Interview{Prompter: prompter, Section: section, SendingIsOptional: true}
		in.AskAddresses = func() { in.AskAddress(ctx, "Your own address", &in.Settings.Address, "") }
		return in.Run(ctx)
	}
}

// Run returns the settings by dotted key, or none if the person gives up.
func (in *Interview) Run(ctx context.Context) (map[string]string, error) {
	for {
		in.AskAddresses()
		fault := in.askLogin(ctx, in.askProvider(ctx))
		if in.err != nil {
			return nil, in.err
		}
		if fault == nil {
			fault = in.check(ctx)
		}
		if fault == nil {
			break
		}
		in.Prompter.Printf("That did not work: %s\n", text.Explain(text.Local(), fault))
		_, readable := errors.AsType[*mailio.SendingError](fault)
		keep := readable && in.SendingIsOptional
		// A login that IMAP takes and SMTP refuses is not mended by typing it again.
		if _, refused := errors.AsType[*mailio.LoginError](fault); keep && refused {
			return in.keysForReading(), nil
		}
		again, err := in.Prompter.Confirm(ctx, "Try again?", true)
		switch {
		case err != nil:
			return nil, err
		case !again && keep:
			return in.keysForReading(), nil
		case !again:
			return nil, nil
		}
	}
	in.Prompter.Printf("IMAP and SMTP both work.\n")
	return in.keys(), nil
}

// AskLine asks until check, which may be nil, accepts the answer. The present value of *answer is the default.
func (in *Interview) AskLine(ctx context.Context, question string, answer *string, check func(string) error) {
	for in.err == nil {
		typed, err := in.Prompter.Ask(ctx, question, *answer)
		if err != nil {
			in.err = err
			return
		}
		if check != nil {
			if err := check(typed); err != nil {
				in.Prompter.Printf("That will not work: %s.\n", text.Explain(text.Local(), err))
				continue
			}
		}
		*answer = typed
		return
	}
}

func (in *Interview) secret(ctx context.Context, question string) (answer string) {
	if in.err == nil {
		answer, in.err = in.Prompter.AskSecret(ctx, question)
	}
	return answer
}

func (in *Interview) choose(ctx context.Context, question string, options ...string) (choice int) {
	if in.err == nil {
		choice, in.err = in.Prompter.Choose(ctx, question, options...)
	}
	return choice
}

// Say prints a hint, unless it is empty.
func (in *Interview) Say(hint string) {
	if in.err == nil && hint != "" {
		in.Prompter.Printf("%s\n", text.Label(text.Local(), hint))
	}
}

// AskAddress asks for a mail address. It refuses bridgeAddress, which may be empty.
func (in *Interview) AskAddress(ctx context.Context, question string, answer *string, bridgeAddress string) {
	in.AskLine(ctx, question, answer, func(typed string) error {
		parsed, err := mailio.ParseAddress(typed)
		if err == nil && parsed == bridgeAddress {
			return text.Errorf("it is Bridge's address, and Bridge never answers its own mail")
		}
		return err
	})
	*answer, _ = mailio.ParseAddress(*answer)
}

// askProvider returns the provider's preset, which is empty for one that has none.
func (in *Interview) askProvider(ctx context.Context) mailio.Preset {
	s := &in.Settings
	presets := append(slices.Clone(mailio.Presets), mailio.Preset{Title: "Another provider, or my own server"})
	// The likely one goes first, which makes it the default.
	likely, _ := mailio.PresetFor(mailio.Settings{}, s.Address)
	i := slices.IndexFunc(presets, func(p mailio.Preset) bool { return p.Name == likely.Name })
	presets = slices.Concat(presets[i:i+1], presets[:i], presets[i+1:])
	var titles []string
	for _, preset := range presets {
		titles = append(titles, preset.Title)
	}
	preset := presets[in.choose(ctx, "Who hosts the mailbox?", titles...)]
	s.Preset = preset.Name
	if preset.Name != "" {
		s.IMAPURL, s.SMTPURL, s.Username, s.AuthservID = "", "", "", ""
		return preset
	}
	server := func(question, protocol string, answer *string) {
		*answer = cmp.Or(*answer, protocol+"s://"+protocol+"."+mailio.DomainOf(s.Address))
		in.AskLine(ctx, question, answer, func(typed string) error {
			_, err := mailio.ParseServer(protocol, typed)
			return err
		})
	}
	server("IMAP server", "imap", &s.IMAPURL)
	server("SMTP server", "smtp", &s.SMTPURL)
	s.Username = cmp.Or(s.Username, s.Address)
	in.AskLine(ctx, "Login name", &s.Username, nil)
	if in.AskAboutServer != nil {
		in.AskAboutServer()
	}
	return preset
}

// askLogin returns an error if the provider refuses to sign in.
func (in *Interview) askLogin(ctx context.Context, preset mailio.Preset) error {
	s := &in.Settings
	s.Password, s.OAuthRefreshToken = "", ""
	custom := preset.Name == ""
	password := custom || preset.PasswordHelp != ""
	oauth := custom || preset.OAuth.TokenURL != ""
	if password && oauth {
		oauth = in.choose(ctx, "How should Bridge log in?", "With a password", "With OAuth") == 1
	}
	if oauth {
		return in.askOAuth(ctx, preset)
	}
	s.OAuthClientID, s.OAuthClientSecret, s.OAuthTokenURL = "", "", ""
	in.Say(preset.PasswordHelp)
	s.Password = in.secret(ctx, "Password")
	return nil
}

func (in *Interview) check(ctx context.Context) error {
	if in.Validate != nil {
		if err := in.Validate(); err != nil {
			return err
		}
	}
	account, err := mailio.NewAccount(in.Section, in.Settings, func(_ context.Context, token string) error {
		in.Settings.OAuthRefreshToken = token
		return nil
	})
	if err != nil {
		return err
	}
	return account.Check(ctx)
}

func (in *Interview) keysForReading() map[string]string {
	in.Prompter.Printf("IMAP works, so the mailbox is saved. " +
		"Bridge can read it, sort it and save drafts, but cannot send until SMTP works.\n")
	return in.keys()
}

func (in *Interview) keys() map[string]string {
	s := in.Settings
	keys := map[string]string{}
	for key, value := range map[string]string{
		"address": s.Address, "preset": s.Preset,
		"imap_url": s.IMAPURL, "smtp_url": s.SMTPURL, "authserv_id": s.AuthservID,
		"username": s.Username, "password": s.Password,
		"oauth_client_id": s.OAuthClientID, "oauth_client_secret": s.OAuthClientSecret,
		"oauth_refresh_token": s.OAuthRefreshToken, "oauth_token_url": s.OAuthTokenURL,
	} {
		if value != "" {
			keys[in.Section+"."+key] = value
		}
	}
	return keys
}
