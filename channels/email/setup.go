package email

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"bridge/config"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// Prompter asks a person questions. An error means that they cannot or will not answer.
type Prompter interface {
	Ask(ctx context.Context, question, fallback string) (string, error)
	AskSecret(ctx context.Context, question string) (string, error)
	Confirm(ctx context.Context, question string, fallback bool) (bool, error)
	Choose(ctx context.Context, question string, options ...string) (int, error)
	Printf(format string, args ...any)
}

// Setup asks for Bridge's mailbox until both IMAP and SMTP accept its login. It returns the
// settings by dotted key, to replace the whole section, or none if the person gives up. It
// sends no mail.
func Setup(ctx context.Context, ask Prompter) (map[string]string, error) {
	ask.Printf("Bridge needs a mailbox of its own. You write to it from your usual address.\n")
	return (&interview{ask: ask, section: channelSection}).run(ctx)
}

// SetupOwn is Setup for the owner's own mailbox, which the mail module reads. A mailbox that can
// be read is kept even if it cannot send.
func SetupOwn(ctx context.Context, ask Prompter) (map[string]string, error) {
	return (&interview{ask: ask, section: "modules.mail"}).run(ctx)
}

const channelSection = "email"

// interview holds the answers so far. Once a prompt has failed, err is set and no other is shown.
type interview struct {
	ask      Prompter
	section  string
	settings config.Email
	owner    string
	err      error
}

func (in *interview) run(ctx context.Context) (map[string]string, error) {
	for {
		in.askAddresses(ctx)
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
		in.ask.Printf("That did not work: %s\n", text.Explain(text.Local(), fault))
		_, readable := errors.AsType[*mailio.SendingError](fault)
		keep := readable && in.section != channelSection
		// A login that IMAP takes and SMTP refuses is not mended by typing it again.
		if _, refused := errors.AsType[*mailio.LoginError](fault); keep && refused {
			return in.keysForReading(), nil
		}
		again, err := in.ask.Confirm(ctx, "Try again?", true)
		switch {
		case err != nil:
			return nil, err
		case !again && keep:
			return in.keysForReading(), nil
		case !again:
			return nil, nil
		}
	}
	in.ask.Printf("IMAP and SMTP both work.\n")
	if in.section == channelSection {
		in.ask.Printf("Once Bridge is running, write to %s from %s.\n", in.settings.Address, in.owner)
	}
	return in.keys(), nil
}

// line asks until check, if there is one, accepts the answer. What is in *answer is the default.
func (in *interview) line(ctx context.Context, question string, answer *string, check func(string) error) {
	for in.err == nil {
		var typed string
		if typed, in.err = in.ask.Ask(ctx, question, *answer); in.err != nil {
			return
		}
		if check != nil {
			if err := check(typed); err != nil {
				in.ask.Printf("That will not work: %s.\n", text.Explain(text.Local(), err))
				continue
			}
		}
		*answer = typed
		return
	}
}

func (in *interview) secret(ctx context.Context, question string) (answer string) {
	if in.err == nil {
		answer, in.err = in.ask.AskSecret(ctx, question)
	}
	return answer
}

func (in *interview) choose(ctx context.Context, question string, options ...string) (choice int) {
	if in.err == nil {
		choice, in.err = in.ask.Choose(ctx, question, options...)
	}
	return choice
}

func (in *interview) say(hint string) {
	if in.err == nil && hint != "" {
		in.ask.Printf("%s\n", text.Label(text.Local(), hint))
	}
}

func (in *interview) askAddresses(ctx context.Context) {
	address := func(question string, answer *string, other string) {
		in.line(ctx, question, answer, func(typed string) error {
			parsed, err := mailio.ParseAddress(typed)
			if err == nil && parsed == other {
				return text.Errorf("it is Bridge's address, and Bridge never answers its own mail")
			}
			return err
		})
		*answer, _ = mailio.ParseAddress(*answer)
	}
	if in.section != channelSection {
		address("Your own address", &in.settings.Address, "")
		return
	}
	address("Bridge's address", &in.settings.Address, "")
	address("Your own address", &in.owner, in.settings.Address)
}

// askProvider returns the provider's preset, which is empty for one that has none.
func (in *interview) askProvider(ctx context.Context) mailio.Preset {
	s := &in.settings
	presets := append(slices.Clone(mailio.Presets), mailio.Preset{Title: "Another provider, or my own server"})
	// The likely one goes first, which makes it the default.
	likely, _ := mailio.PresetFor(config.Email{}, s.Address)
	i := slices.IndexFunc(presets, func(p mailio.Preset) bool { return p.Name == likely.Name })
	presets = slices.Concat(presets[i:i+1], presets[:i], presets[i+1:])
	var titles []string
	for _, preset := range presets {
		titles = append(titles, preset.Title)
	}
	preset := presets[in.choose(ctx, "Who hosts the mailbox?", titles...)]
	if s.Preset = preset.Name; preset.Name != "" {
		s.IMAPURL, s.SMTPURL, s.Username, s.AuthservID = "", "", "", ""
		return preset
	}
	server := func(question, protocol string, answer *string) {
		*answer = cmp.Or(*answer, protocol+"s://"+protocol+"."+mailio.DomainOf(s.Address))
		in.line(ctx, question, answer, func(typed string) error {
			_, err := mailio.ParseServer(protocol, typed)
			return err
		})
	}
	server("IMAP server", "imap", &s.IMAPURL)
	server("SMTP server", "smtp", &s.SMTPURL)
	s.Username = cmp.Or(s.Username, s.Address)
	in.line(ctx, "Login name", &s.Username, nil)
	if in.section != channelSection {
		return preset
	}
	in.say("Bridge checks DKIM signatures itself. If the server checks DMARC on all mail, Bridge can believe that too.")
	in.line(ctx, "The name that begins its Authentication-Results header (empty if unsure)", &s.AuthservID, nil)
	return preset
}

// askLogin returns an error if the provider refuses to sign in.
func (in *interview) askLogin(ctx context.Context, preset mailio.Preset) error {
	s := &in.settings
	s.Password, s.OAuthRefreshToken = "", ""
	custom := preset.Name == ""
	password, oauth := custom || preset.PasswordHelp != "", custom || preset.OAuth.TokenURL != ""
	if password && oauth {
		oauth = in.choose(ctx, "How should Bridge log in?", "With a password", "With OAuth") == 1
	}
	if oauth {
		return in.askConsent(ctx, preset)
	}
	s.OAuthClientID, s.OAuthClientSecret, s.OAuthTokenURL = "", "", ""
	in.say(preset.PasswordHelp)
	s.Password = in.secret(ctx, "Password")
	return nil
}

func (in *interview) check(ctx context.Context) error {
	if in.section == channelSection {
		if _, err := New(Options{Settings: in.settings}); err != nil {
			return err
		}
	}
	account, err := mailio.NewAccount(in.section, in.settings, func(_ context.Context, token string) error {
		in.settings.OAuthRefreshToken = token
		return nil
	})
	if err != nil {
		return err
	}
	return account.Check(ctx)
}

func (in *interview) keysForReading() map[string]string {
	in.ask.Printf("IMAP works, so the mailbox is saved. Bridge can read it, sort it and save drafts, but cannot send until SMTP works.\n")
	return in.keys()
}

func (in *interview) keys() map[string]string {
	s, keys := in.settings, map[string]string{}
	for key, value := range map[string]string{
		"address": s.Address, "allow": in.owner, "preset": s.Preset,
		"imap_url": s.IMAPURL, "smtp_url": s.SMTPURL, "authserv_id": s.AuthservID,
		"username": s.Username, "password": s.Password,
		"oauth_client_id": s.OAuthClientID, "oauth_client_secret": s.OAuthClientSecret,
		"oauth_refresh_token": s.OAuthRefreshToken, "oauth_token_url": s.OAuthTokenURL,
	} {
		if value != "" {
			keys[in.section+"."+key] = value
		}
	}
	return keys
}
