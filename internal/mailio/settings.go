package mailio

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
	"bridge/internal/text"
)

// Section is where an account's settings stand, for the wording of errors.
type Section struct {
	Name string
	// SignIn says how to get an OAuth refresh token into it.
	SignIn string
}

// NewAccount checks the settings and fills them from the provider's preset. It uses no network.
// save stores the OAuth refresh token whenever the provider replaces it.
func NewAccount(in Section, s config.Email, save func(context.Context, string) error) (_ *Account, err error) {
	a := &Account{Password: s.Password}
	if a.Address, err = ParseAddress(s.Address); err != nil {
		return nil, text.Errorf("%s.address: %w", in.Name, err)
	}
	a.Username = cmp.Or(s.Username, a.Address)
	if a.Preset, err = PresetFor(s, a.Address); err != nil {
		return nil, text.Errorf("%s.preset: %w; for another provider, set %[1]s.imap_url and %[1]s.smtp_url instead", in.Name, err)
	}
	if a.IMAP, err = ParseServer("imap", cmp.Or(s.IMAPURL, a.Preset.IMAPURL)); err != nil {
		return nil, text.Errorf("%s.imap_url: %w; or set %[1]s.preset to one of %[3]s", in.Name, err, presetNames())
	}
	if a.SMTP, err = ParseServer("smtp", cmp.Or(s.SMTPURL, a.Preset.SMTPURL)); err != nil {
		return nil, text.Errorf("%s.smtp_url: %w", in.Name, err)
	}
	switch {
	case s.OAuthRefreshToken != "":
		return a, a.useOAuth(in, s, save)
	case s.Password == "":
		return nil, text.Errorf("%s.password: set it, or %s to sign in with OAuth", in.Name, in.SignIn)
	case a.Preset.Name != "" && a.Preset.PasswordHelp == "":
		a.LoginFix = "this provider takes no password; " + in.SignIn + " to sign in with OAuth"
	default:
		a.LoginFix = strings.TrimSpace(fmt.Sprintf("check %s.username and %[1]s.password. %s", in.Name, a.Preset.PasswordHelp))
	}
	return a, nil
}

func (a *Account) useOAuth(in Section, s config.Email, save func(context.Context, string) error) (err error) {
	if s.OAuthClientID == "" {
		return text.Errorf("%s.oauth_client_id: set it to the client that %[1]s.oauth_refresh_token was issued to, or %s", in.Name, in.SignIn)
	}
	client := oauth2.Config{
		ClientID: s.OAuthClientID, ClientSecret: s.OAuthClientSecret,
		Endpoint: oauth2.Endpoint{TokenURL: cmp.Or(s.OAuthTokenURL, a.Preset.OAuth.TokenURL)},
	}
	if a.Tokens, err = NewTokens(client, s.OAuthRefreshToken, save); err != nil {
		return text.Errorf("%s.oauth_token_url: %w", in.Name, err)
	}
	a.LoginFix = fmt.Sprintf("check that the account has IMAP and SMTP turned on, and %s to renew %s.oauth_refresh_token", in.SignIn, in.Name)
	return nil
}

// Check logs in to both servers. It reads and sends no mail.
func (a *Account) Check(ctx context.Context) error {
	folder, err := a.Open(ctx, "INBOX")
	if err == nil {
		folder.Close()
		err = a.CheckSMTP(ctx)
	}
	return a.Explain(err)
}

// Explain adds the fix to a refused login, and leaves any other error as it is.
func (a *Account) Explain(err error) error {
	if refused, ok := errors.AsType[*LoginError](err); ok {
		return fmt.Errorf("%w; %s", refused, a.LoginFix)
	}
	return err
}

// PresetFor returns the named preset, else that of the IMAP server, else that of the address.
// The server goes first because it decides whose Authentication-Results are believed.
func PresetFor(s config.Email, address string) (Preset, error) {
	name := strings.ToLower(strings.TrimSpace(s.Preset))
	server, _ := ParseServer("imap", s.IMAPURL)
	for _, preset := range Presets {
		if name == preset.Name ||
			name == "" && preset.IMAPURL == "imaps://"+server.Host ||
			name == "" && s.IMAPURL == "" && slices.Contains(preset.Domains, DomainOf(address)) {
			return preset, nil
		}
	}
	if name != "" {
		return Preset{}, text.Errorf("%q is not one of %s", s.Preset, presetNames())
	}
	return Preset{}, nil
}

func presetNames() string {
	var names []string
	for _, preset := range Presets {
		names = append(names, preset.Name)
	}
	return strings.Join(names, ", ")
}

// ParseAddress returns an address in lower case.
func ParseAddress(content string) (string, error) {
	address, err := mail.ParseAddress(content)
	if err != nil || !IsPlainAddress(address.Address) {
		return "", text.Errorf("write one address in ASCII, such as name@example.com")
	}
	return strings.ToLower(address.Address), nil
}

// IsPlainAddress rules out addresses that need quoting, and those that could turn into someone
// else's in lower case, as the Kelvin sign turns into k.
func IsPlainAddress(address string) bool {
	return len(address) <= 254 && strings.Count(address, "@") == 1 && !strings.ContainsFunc(address, func(r rune) bool {
		return r <= ' ' || r >= unicode.MaxASCII || strings.ContainsRune(`"(),:;<>[\]`, r)
	})
}

// DomainOf returns what follows the last @.
func DomainOf(address string) string { return address[strings.LastIndex(address, "@")+1:] }
