package mailsetup

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake/cloud"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

// signer chooses the first provider and OAuth, and signs in on each page that is shown.
type signer struct {
	issuer  *cloud.Issuer
	screen  strings.Builder
	signIns int
}

func (p *signer) Ask(_ context.Context, question, _ string) (string, error) {
	switch question {
	case "Your own address":
		return mail.Bot, nil
	case "OAuth client id":
		return cloud.ClientID, nil
	}
	pages := regexp.MustCompile(`http\S+/authorize\S+`).FindAllString(p.screen.String(), -1)
	if p.signIns++; p.signIns > len(pages) {
		return "", io.EOF
	}
	return p.issuer.SignIn(pages[p.signIns-1]), nil
}

func (*signer) AskSecret(context.Context, string) (string, error) { return "", nil }

func (*signer) Confirm(_ context.Context, question string, _ bool) (bool, error) {
	return strings.Contains(question, "calendar"), nil
}

func (*signer) Choose(_ context.Context, _ string, options ...string) (int, error) {
	return max(slices.Index(options, "With OAuth"), 0), nil
}

func (p *signer) Printf(format string, args ...any) { fmt.Fprintf(&p.screen, format, args...) }

func TestOneSignInGivesTheMailboxAndTheCalendar(t *testing.T) {
	servers, presets := mail.New(t).Settings(), mailio.Presets
	t.Cleanup(func() { mailio.Presets = presets })
	for _, c := range []struct {
		preset, unticked string
		apart            bool
		signIns          int
		calendar, says   string
	}{
		{"gmail", "", false, 1, "https://apidata.googleusercontent.com/caldav/v2/" + mail.Bot + "/user", "enable the CalDAV API"},
		{"gmail", cloud.GoogleCalendar, false, 1, "", "only the mailbox is connected"},
		{"outlook", "", false, 1, "https://graph.microsoft.com/v1.0", "redirect URI http://localhost"},
		{"outlook", "", true, 3, "https://graph.microsoft.com/v1.0", "one request at a time"},
	} {
		p := &signer{issuer: cloud.NewGoogle(t).Issuer}
		if c.preset == "outlook" {
			p.issuer = cloud.NewGraph(t).Issuer
		}
		p.issuer.Unticked, p.issuer.Apart = c.unticked, c.apart
		preset := presets[slices.IndexFunc(presets, func(p mailio.Preset) bool { return p.Name == c.preset })]
		preset.Domains, preset.IMAPURL, preset.SMTPURL = []string{mailio.DomainOf(mail.Bot)}, servers.IMAPURL, servers.SMTPURL
		preset.OAuth.AuthURL, preset.OAuth.DeviceAuthURL, preset.OAuth.TokenURL = p.issuer.URL+"/authorize", p.issuer.URL, p.issuer.URL
		mailio.Presets = []mailio.Preset{preset}

		keys, err := OwnMailbox("m")(t.Context(), p)
		screen, token := p.screen.String(), keys["m.oauth_refresh_token"]
		if err != nil || token == "" || keys["m.calendar_url"] != c.calendar || p.signIns != c.signIns ||
			!strings.Contains(screen, c.says) || strings.Contains(screen, token) {
			t.Fatalf("%+v gave %v, %v after %s", c, keys, err, screen)
		}
		settings := mailio.Settings{Address: mail.Bot, Preset: c.preset, OAuthClientID: cloud.ClientID, OAuthRefreshToken: token}
		login, err := mailio.NewCalendarLogin("m", settings, c.calendar, nil)
		if login != nil {
			_, err = login.Token(t.Context())
		}
		if err != nil {
			t.Errorf("%+v gives no token for the calendar: %v", c, err)
		}
	}
}
