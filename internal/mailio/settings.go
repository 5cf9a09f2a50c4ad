package mailio

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/oauth2"

	"bridge/internal/text"
)

// Settings describe a mailbox. The fields are those of config.Email, so that a caller can convert one to the other.
type Settings struct {
	Address, Preset, Username, Password, IMAPURL, SMTPURL string
	Allow                                                 []string
	AuthservID                                            string

	OAuthClientID, OAuthClientSecret, OAuthRefreshToken, OAuthTokenURL string
}

// NewAccount checks the settings and fills them from the provider's preset. It uses no network. Its errors
// name the keys of section. save may be nil.
func NewAccount(section string, s Settings, save SaveToken) (_ *Account, err error) {
	a := &Account{Password: s.Password}
	if a.Address, err = ParseAddress(s.Address); err != nil {
		return nil, fmt.Errorf("%s.address: %w", section, err)
	}
	a.Username = cmp.Or(s.Username, a.Address)
	if a.Preset, err = PresetFor(s, a.Address); err != nil {
		return nil, text.Errorf("%s.preset: %w; for another provider, set %[1]s.imap_url and %[1]s.smtp_url instead", section, err)
	}
	if a.IMAP, err = ParseServer("imap", cmp.Or(s.IMAPURL, a.Preset.IMAPURL)); err != nil {
		return nil, text.Errorf("%s.imap_url: %w; or set %[1]s.preset to one of %[3]s", section, err, presetNames())
	}
	if a.SMTP, err = ParseServer("smtp", cmp.Or(s.SMTPURL, a.Preset.SMTPURL)); err != nil {
		return nil, fmt.Errorf("%s.smtp_url: %w", section, err)
	}
	switch {
	case s.OAuthRefreshToken != "":
		return a, a.useOAuth(section, s, save)
	case s.Password == "":
		return nil, text.Errorf("%s.password: set it, or run `bridge setup` to sign in with OAuth", section)
	case a.Preset.Name != "" && a.Preset.PasswordHelp == "":
		a.loginFix = text.Errorf("this provider takes no password; run `bridge setup` to sign in with OAuth")
	default:
		a.loginFix = text.Errorf("check %s.username and %[1]s.password, which at most providers is an app password; "+
			"`bridge setup` says where to get one", section)
	}
	return a, nil
}

func (a *Account) useOAuth(section string, s Settings, save SaveToken) error {
	if s.OAuthClientID == "" {
		return text.Errorf("%s.oauth_client_id: set it to the client that %[1]s.oauth_refresh_token was issued to, "+
			"or run `bridge setup`", section)
	}
	endpoint := oauth2.Endpoint{TokenURL: cmp.Or(s.OAuthTokenURL, a.Preset.OAuth.TokenURL), AuthStyle: oauth2.AuthStyleInParams}
	if err := CheckTokenURL(endpoint.TokenURL); err != nil {
		return fmt.Errorf("%s.oauth_token_url: %w", section, err)
	}
	a.tokens = &tokens{
		client: oauth2.Config{ClientID: s.OAuthClientID, ClientSecret: s.OAuthClientSecret, Endpoint: endpoint},
		save:   save, token: &oauth2.Token{RefreshToken: s.OAuthRefreshToken}, saved: s.OAuthRefreshToken,
	}
	if a.Preset.OneResource {
		a.tokens.scopes = a.Preset.Scopes
	}
	a.loginFix = text.Errorf("check that the account has IMAP and SMTP turned on, and run `bridge setup` to sign in again")
	return nil
}

// PresetFor returns the named preset, else that of the IMAP server, else that of the address.
// The server goes first because it decides whose Authentication-Results are believed.
func PresetFor(s Settings, address string) (Preset, error) {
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
