package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/oauth2"

	"bridge/config"
	"bridge/internal/mailio"
)

func (m *Mailbox) configure(s config.Email, save func(context.Context, string) error) error {
	var err error
	if m.address, err = parseAddress(s.Address); err != nil {
		return fmt.Errorf("email.address: %w", err)
	}
	if slices.ContainsFunc(s.Allow, func(a string) bool { return strings.EqualFold(a, m.address) }) {
		return errors.New("email.allow: it lists email.address, but Bridge never answers its own mail; give Bridge a mailbox of its own")
	}
	preset, err := presetFor(s, m.address)
	if err != nil {
		return err
	}
	m.account = &mailio.Account{Username: cmp.Or(s.Username, m.address), Password: s.Password}
	if m.account.IMAP, err = mailio.ParseServer("imap", cmp.Or(s.IMAPURL, preset.IMAPURL)); err != nil {
		return fmt.Errorf("email.imap_url: %w; or set email.preset to one of %s", err, presetNames())
	}
	if m.account.SMTP, err = mailio.ParseServer("smtp", cmp.Or(s.SMTPURL, preset.SMTPURL)); err != nil {
		return fmt.Errorf("email.smtp_url: %w", err)
	}
	id := strings.ToLower(strings.TrimSpace(cmp.Or(s.AuthservID, preset.Receiver)))
	if strings.ContainsAny(id, "; ") {
		return errors.New("email.authserv_id: write only the name that begins your server's Authentication-Results header, such as mx.example.com")
	}
	m.receiver = receiver{id: id, nameless: id == microsoft || preset.Receiver == microsoft}

	switch {
	case s.OAuthRefreshToken != "":
		return m.configureOAuth(s, preset, save)
	case s.Password == "":
		return errors.New("email.password: set it, or run `bridge setup` to sign in with OAuth")
	case preset.Name != "" && preset.PasswordHelp == "":
		m.loginFix = "this provider takes no password; run `bridge setup` to sign in with OAuth"
	default:
		m.loginFix = strings.TrimSpace("check email.username and email.password. " + preset.PasswordHelp)
	}
	return nil
}

func (m *Mailbox) configureOAuth(s config.Email, preset mailio.Preset, save func(context.Context, string) error) (err error) {
	if s.OAuthClientID == "" {
		return errors.New("email.oauth_client_id: set it to the client that email.oauth_refresh_token was issued to, or run `bridge setup`")
	}
	client := oauth2.Config{
		ClientID: s.OAuthClientID, ClientSecret: s.OAuthClientSecret,
		Endpoint: oauth2.Endpoint{TokenURL: cmp.Or(s.OAuthTokenURL, preset.OAuth.TokenURL)},
	}
	if m.account.Tokens, err = mailio.NewTokens(client, s.OAuthRefreshToken, save); err != nil {
		return fmt.Errorf("email.oauth_token_url: %w", err)
	}
	m.loginFix = "check that the account has IMAP and SMTP turned on, and run `bridge setup` to renew email.oauth_refresh_token"
	return nil
}

// presetFor returns the named preset, else that of the IMAP server, else that of the address.
// The server goes first because it decides whose Authentication-Results are believed.
func presetFor(s config.Email, address string) (mailio.Preset, error) {
	name := strings.ToLower(strings.TrimSpace(s.Preset))
	server, _ := mailio.ParseServer("imap", s.IMAPURL)
	for _, preset := range mailio.Presets {
		if name == preset.Name ||
			name == "" && preset.IMAPURL == "imaps://"+server.Host ||
			name == "" && s.IMAPURL == "" && slices.Contains(preset.Domains, domainOf(address)) {
			return preset, nil
		}
	}
	if name != "" {
		return mailio.Preset{}, fmt.Errorf("email.preset: %q is not one of %s; for another provider, set email.imap_url and email.smtp_url instead", s.Preset, presetNames())
	}
	return mailio.Preset{}, nil
}

func presetNames() string {
	var names []string
	for _, preset := range mailio.Presets {
		names = append(names, preset.Name)
	}
	return strings.Join(names, ", ")
}

// parseAddress returns an address in lower case.
func parseAddress(text string) (string, error) {
	address, err := mail.ParseAddress(text)
	if err != nil || !isPlainAddress(address.Address) {
		return "", errors.New("write one address in ASCII, such as name@example.com")
	}
	return strings.ToLower(address.Address), nil
}

// isPlainAddress rules out addresses that need quoting, and those that could turn into someone
// else's in lower case, as the Kelvin sign turns into k.
func isPlainAddress(address string) bool {
	return len(address) <= 254 && strings.Count(address, "@") == 1 && !strings.ContainsFunc(address, func(r rune) bool {
		return r <= ' ' || r >= unicode.MaxASCII || strings.ContainsRune(`"(),:;<>[\]`, r)
	})
}

func domainOf(address string) string { return address[strings.LastIndex(address, "@")+1:] }
