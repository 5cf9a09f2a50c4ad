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

// interview asks for a mailbox until both IMAP and SMTP accept its login. It sends no mail.
type interview struct {
	prompter questions.Prompter
	// section is the part of the settings that the answers are for.
	section string
	// validate can refuse the answers before the login is tried. It is nil for a person's own mailbox.
	validate func(mailio.Settings) error

	// settings holds the answers so far, and owner the address from which the person writes to Bridge.
	settings mailio.Settings
	owner    string
	// calendarURL is set if the sign-in gave the account's calendar too.
	calendarURL string
	// err is set once a prompt has failed. No other prompt is shown after that.
	err error
}

// BridgeMailbox is the interview for Bridge's mailbox. It puts the address from which the owner writes in "allow".
func BridgeMailbox(section string, validate func(mailio.Settings) error) questions.Interview {
	return func(ctx context.Context, prompter questions.Prompter) (map[string]string, error) {
		prompter.Printf("Bridge needs a mailbox of its own. You write to it from your usual address.\n")
		return (&interview{prompter: prompter, section: section, validate: validate}).run(ctx)
	}
}

// OwnMailbox is the interview for a person's own mailbox, which is of use even if it cannot send.
func OwnMailbox(section string) questions.Interview {
	return func(ctx context.Context, prompter questions.Prompter) (map[string]string, error) {
		return (&interview{prompter: prompter, section: section}).run(ctx)
	}
}

func (in *interview) isForBridge() bool { return in.validate != nil }

// run returns the settings by dotted key, or none if the person gives up.
func (in *interview) run(ctx context.Context) (map[string]string, error) {
	for {
		if in.isForBridge() {
			in.askAddress(ctx, "Bridge's address", &in.settings.Address, "")
			in.askAddress(ctx, "Your own address", &in.owner, in.settings.Address)
		} else {
			in.askAddress(ctx, "Your own address", &in.settings.Address, "")
		}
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
		in.prompter.Printf("That did not work: %s\n", text.Explain(text.Local(), fault))
		_, readable := errors.AsType[*mailio.SendingError](fault)
		keep := readable && !in.isForBridge()
		// A login that IMAP takes and SMTP refuses is not mended by typing it again.
		if _, refused := errors.AsType[*mailio.LoginError](fault); keep && refused {
			return in.keysForReading(), nil
		}
		again, err := in.prompter.Confirm(ctx, "Try again?", true)
		switch {
		case err != nil:
			return nil, err
		case !again && keep:
			return in.keysForReading(), nil
		case !again:
			return nil, nil
		}
	}
	in.prompter.Printf("IMAP and SMTP both work.\n")
	if in.isForBridge() {
		in.prompter.Printf("Once Bridge is running, write to %s from %s.\n", in.settings.Address, in.owner)
	}
	return in.keys(), nil
}

// askLine asks until check, which may be nil, accepts the answer. The present value of *answer is the default.
func (in *interview) askLine(ctx context.Context, question string, answer *string, check func(string) error) {
	for in.err == nil {
		typed, err := in.prompter.Ask(ctx, question, *answer)
		if err != nil {
			in.err = err
			return
		}
		if check != nil {
			if err := check(typed); err != nil {
				in.prompter.Printf("That will not work: %s.\n", text.Explain(text.Local(), err))
				continue
			}
		}
		*answer = typed
		return
	}
}

func (in *interview) secret(ctx context.Context, question string) (answer string) {
	if in.err == nil {
		answer, in.err = in.prompter.AskSecret(ctx, question)
	}
	return answer
}

func (in *interview) choose(ctx context.Context, question string, options ...string) (choice int) {
	if in.err == nil {
		choice, in.err = in.prompter.Choose(ctx, question, options...)
	}
	return choice
}

// say prints a hint, unless it is empty.
func (in *interview) say(hint string) {
	if in.err == nil && hint != "" {
		in.prompter.Printf("%s\n", text.Label(text.Local(), hint))
	}
}

// askAddress asks for a mail address. It refuses bridgeAddress, which may be empty.
func (in *interview) askAddress(ctx context.Context, question string, answer *string, bridgeAddress string) {
	in.askLine(ctx, question, answer, func(typed string) error {
		parsed, err := mailio.ParseAddress(typed)
		if err == nil && parsed == bridgeAddress {
			return text.Errorf("it is Bridge's address, and Bridge never answers its own mail")
		}
		return err
	})
	*answer, _ = mailio.ParseAddress(*answer)
}

// askProvider returns the provider's preset, which is empty for one that has none.
func (in *interview) askProvider(ctx context.Context) mailio.Preset {
	s := &in.settings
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
		in.askLine(ctx, question, answer, func(typed string) error {
			_, err := mailio.ParseServer(protocol, typed)
			return err
		})
	}
	server("IMAP server", "imap", &s.IMAPURL)
	server("SMTP server", "smtp", &s.SMTPURL)
	s.Username = cmp.Or(s.Username, s.Address)
	in.askLine(ctx, "Login name", &s.Username, nil)
	if in.isForBridge() {
		in.say("Bridge checks DKIM signatures itself. If the server checks DMARC on all mail, Bridge can believe that too.")
		in.askLine(ctx, "The name that begins its Authentication-Results header (empty if unsure)", &s.AuthservID, nil)
	}
	return preset
}

// askLogin returns an error if the provider refuses to sign in.
func (in *interview) askLogin(ctx context.Context, preset mailio.Preset) error {
	s := &in.settings
	s.Password, s.OAuthRefreshToken, in.calendarURL = "", "", ""
	custom := preset.Name == ""
	password := custom || preset.PasswordHelp != ""
	oauth := custom || preset.OAuth.TokenURL != ""
	if password && oauth {
		if in.offersCalendar(preset) {
			in.say("With OAuth, one sign-in gives the calendar too.")
		}
		oauth = in.choose(ctx, "How should Bridge log in?", "With a password", "With OAuth") == 1
	}
	if oauth {
		return in.askOAuth(ctx, preset)
	}
	s.OAuthClientID, s.OAuthClientSecret, s.OAuthTokenURL = "", "", ""
	in.say(preset.PasswordHelp)
	s.Password = in.secret(ctx, "Password")
	return nil
}

func (in *interview) check(ctx context.Context) error {
	if in.isForBridge() {
		if err := in.validate(in.settings); err != nil {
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
	in.prompter.Printf("IMAP works, so the mailbox is saved. " +
		"Bridge can read it, sort it and save drafts, but cannot send until SMTP works.\n")
	return in.keys()
}

func (in *interview) keys() map[string]string {
	s := in.settings
	keys := map[string]string{}
	for key, value := range map[string]string{
		"address": s.Address, "allow": in.owner, "preset": s.Preset,
		"imap_url": s.IMAPURL, "smtp_url": s.SMTPURL, "authserv_id": s.AuthservID,
		"username": s.Username, "password": s.Password,
		"oauth_client_id": s.OAuthClientID, "oauth_client_secret": s.OAuthClientSecret,
		"oauth_refresh_token": s.OAuthRefreshToken, "oauth_token_url": s.OAuthTokenURL, "calendar_url": in.calendarURL,
	} {
		if value != "" {
			keys[in.section+"."+key] = value
		}
	}
	return keys
}
