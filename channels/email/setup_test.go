package email

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio/mailsetup"
)

func TestPresetsFillWhatIsLeftEmpty(t *testing.T) {
	for _, c := range []struct {
		settings config.Email
		want     string
	}{
		{config.Email{Address: "B@GMail.com"}, "imap.gmail.com:993 smtp.gmail.com:465 b@gmail.com mx.google.com"},
		{config.Email{Address: "b@hotmail.com"}, "outlook.office365.com:993 smtp.office365.com:587 b@hotmail.com mx.microsoft.com"},
		{config.Email{Address: "b@own.example", Preset: " Fastmail"}, "imap.fastmail.com:993 smtp.fastmail.com:465 b@own.example messagingengine.com"},
		{config.Email{Address: "b@me.com", Username: "b"}, "imap.mail.me.com:993 smtp.mail.me.com:587 b icloud.com"},
		{config.Email{Address: "b@ya.ru"}, "imap.yandex.com:993 smtp.yandex.com:465 b@ya.ru "},
		{config.Email{Address: "b@own.example", IMAPURL: "imaps://imap.gmail.com:993"}, "imap.gmail.com:993 smtp.gmail.com:465 b@own.example mx.google.com"},
		// Google's name means nothing in a mailbox that Google does not host.
		{config.Email{Address: "b@gmail.com", IMAPURL: "imap://own.example", SMTPURL: "smtp://own.example"}, "own.example:143 own.example:587 b@gmail.com "},
	} {
		c.settings.Password = "x"
		box := newBox(t, Options{Settings: c.settings})
		a := box.account
		equal(t, c.settings.Address, fmt.Sprintf("%s:%s %s:%s %s %s", a.IMAP.Host, a.IMAP.Port, a.SMTP.Host, a.SMTP.Port, a.Username, box.receiver.id), c.want)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for key, change := range map[string]func(*config.Email){
		"address":         func(s *config.Email) { s.Address = "bridge" },
		"allow":           func(s *config.Email) { s.Allow = []string{mail.Bot} },
		"preset":          func(s *config.Email) { s.Preset = "gmial" },
		"imap_url":        func(s *config.Email) { s.IMAPURL = "" },
		"smtp_url":        func(s *config.Email) { s.SMTPURL = "smtps://me:secret@host.example" },
		"password":        func(s *config.Email) { s.Password = "" },
		"authserv_id":     func(s *config.Email) { s.AuthservID = "mx.example; dmarc=pass" },
		"oauth_client_id": func(s *config.Email) { s.OAuthRefreshToken = "secret" },
		"oauth_token_url": func(s *config.Email) {
			s.OAuthRefreshToken, s.OAuthClientID, s.OAuthTokenURL = "secret", "id", "http://host.example/token"
		},
	} {
		settings := offline
		change(&settings)
		if _, err := New(Options{Settings: settings}); err == nil || !strings.HasPrefix(err.Error(), "email."+key+":") || strings.Contains(err.Error(), "secret") {
			t.Errorf("a bad %s gives %v", key, err)
		}
	}
}

// issuer is an OAuth server that, like Microsoft's, replaces the refresh token at each use.
type issuer struct {
	url string

	mu sync.Mutex
	// issued numbers the one refresh token that works.
	issued    int
	challenge string
	outages   int
	// stale is how many access tokens come next that the mail servers refuse.
	stale int
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{}
	server := httptest.NewServer(i)
	t.Cleanup(server.Close)
	i.url = server.URL
	return i
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	granted := r.FormValue("refresh_token") == fmt.Sprint("refresh-", i.issued) || r.FormValue("device_code") == "device" ||
		r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge
	switch {
	case r.URL.Path == "/device":
		fmt.Fprint(w, `{"device_code":"device","user_code":"WXYZ","verification_uri":"https://login.example","interval":1,"expires_in":60}`)
	case i.outages > 0:
		i.outages--
		w.WriteHeader(http.StatusServiceUnavailable)
	case !granted || r.FormValue("client_id") != "client":
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s"}`, r.FormValue("refresh_token"))
	default:
		i.issued++
		token := oauth2.Token{AccessToken: mail.AccessToken, RefreshToken: fmt.Sprint("refresh-", i.issued), ExpiresIn: 3600}
		if i.stale > 0 {
			i.stale, token.AccessToken = i.stale-1, "stale"
		}
		_ = json.NewEncoder(w).Encode(token)
	}
}

func TestOAuthLogsInToBothServersAndStoresEachNewRefreshToken(t *testing.T) {
	r, tokens := newRig(t), newIssuer(t)
	settings := r.Settings()
	settings.Password, settings.OAuthClientID, settings.OAuthRefreshToken, settings.OAuthTokenURL = "", "client", "refresh-0", tokens.url
	revoked := newBox(t, Options{Settings: settings})
	full := true
	restart := func() {
		r.box = newBox(t, Options{Settings: settings, SaveRefreshToken: func(_ context.Context, token string) error {
			if full {
				full = false
				return errors.New("the disk is full")
			}
			settings.OAuthRefreshToken = token
			return nil
		}})
	}
	restart()
	tokens.outages = 1
	stop := r.start()
	r.Say(t, 1, "hello")
	r.answer(r.next(), "n", "hi")
	stop()
	equal(t, "the stored token", settings.OAuthRefreshToken, "refresh-1")

	restart()
	tokens.stale = 1
	if _, err := r.box.Send(t.Context(), channels.Address{Chat: ann}, channels.Part{Nonce: "n"}); err == nil {
		t.Error("a stale token was taken")
	}
	r.answer(channels.Message{Address: channels.Address{Chat: ann}}, "n", "with a fresh token")
	equal(t, "the stored token", settings.OAuthRefreshToken, "refresh-3")

	err := revoked.Run(t.Context(), r.inbox)
	if err == nil || !strings.Contains(err.Error(), "bridge setup") || strings.Contains(err.Error(), "refresh-0") {
		t.Errorf("a revoked token gives %v", err)
	}
}

// person answers prompts from a list, and leaves when it is used up.
type person struct {
	answers []string
	screen  strings.Builder
	// browse turns the screen into the answer "BROWSE".
	browse func(screen string) string
}

func (p *person) Ask(_ context.Context, _, fallback string) (string, error) {
	if len(p.answers) == 0 {
		return "", io.EOF
	}
	answer := p.answers[0]
	switch p.answers = p.answers[1:]; answer {
	case "":
		return fallback, nil
	case "BROWSE":
		return p.browse(p.screen.String()), nil
	}
	return answer, nil
}

func (p *person) AskSecret(ctx context.Context, question string) (string, error) {
	return p.Ask(ctx, question, "")
}

func (p *person) Confirm(ctx context.Context, question string, _ bool) (bool, error) {
	answer, err := p.Ask(ctx, question, "")
	return answer == "yes", err
}

func (p *person) Choose(ctx context.Context, question string, options ...string) (int, error) {
	answer, err := p.Ask(ctx, question, options[0])
	return max(slices.IndexFunc(options, func(option string) bool { return strings.Contains(option, answer) }), 0), err
}

func (p *person) Printf(format string, args ...any) { fmt.Fprintf(&p.screen, format, args...) }

func TestSetupAsksAgainUntilBothServersAcceptTheLogin(t *testing.T) {
	r := newRig(t)
	s := r.Settings()
	p := &person{answers: []string{
		"nonsense", mail.Bot, mail.Bot, "Ann <USER1@people.example>", "Another", "http://wrong", s.IMAPURL, s.SMTPURL, "", mail.Receiver, "password", "typo", "yes",
		"", "", "", "", "smtp://" + strings.TrimPrefix(s.IMAPURL, "imap://"), "", "", "", mail.Password, "yes",
		"", "", "", "", s.SMTPURL, "", "", "", mail.Password,
	}}
	keys, err := interview(t.Context(), p)
	if err != nil {
		t.Fatalf("%v\n%s", err, &p.screen)
	}
	equal(t, "settings", fmt.Sprint(keys), fmt.Sprint(map[string]string{
		"email.address": mail.Bot, "email.allow": ann, "email.username": mail.Bot, "email.password": mail.Password,
		"email.imap_url": s.IMAPURL, "email.smtp_url": s.SMTPURL, "email.authserv_id": mail.Receiver,
	}))
	for _, said := range []string{"never answers its own", "refused the login", "opening SMTP"} {
		equal(t, "said "+said, strings.Contains(p.screen.String(), said), true)
	}
}

func TestSetupOfTheOwnersMailboxAsksNothingOfSendersAndCanBeGivenUp(t *testing.T) {
	s := newRig(t).Settings()
	answers := []string{mail.Bot, "Another", s.IMAPURL, s.SMTPURL, "", "password"}
	keys, err := mailsetup.OwnMailbox("modules.mail")(t.Context(), &person{answers: append(answers, mail.Password)})
	equal(t, "settings", fmt.Sprint(keys, err), fmt.Sprint(map[string]string{
		"modules.mail.address": mail.Bot, "modules.mail.username": mail.Bot, "modules.mail.password": mail.Password,
		"modules.mail.imap_url": s.IMAPURL, "modules.mail.smtp_url": s.SMTPURL,
	}, nil))
	if keys, err := mailsetup.OwnMailbox("modules.mail")(t.Context(), &person{answers: append(answers, "typo", "no")}); keys != nil || err != nil {
		t.Errorf("giving up gives %v, %v", keys, err)
	}
}

func TestSetupKeepsTheOwnersMailboxThatCannotSend(t *testing.T) {
	r := newRig(t)
	s := r.Settings()
	r.TurnOffSMTPLogin()
	for why, c := range map[string]struct{ smtp, again string }{
		"turned SMTP login off": {s.SMTPURL, ""},
		"opening SMTP":          {"smtp://" + strings.TrimPrefix(s.IMAPURL, "imap://"), "no"},
	} {
		p := &person{answers: []string{mail.Bot, "Another", s.IMAPURL, c.smtp, "", "password", mail.Password, c.again}}
		keys, err := mailsetup.OwnMailbox("modules.mail")(t.Context(), p)
		if said := p.screen.String(); err != nil || keys["modules.mail.password"] != mail.Password ||
			!strings.Contains(said, why) || !strings.Contains(said, "cannot send") {
			t.Errorf("%v, %v after %s", keys, err, said)
		}
	}
	p := &person{answers: []string{mail.Bot, ann, "Another", s.IMAPURL, s.SMTPURL, "", "", "password", mail.Password, "no"}}
	if keys, err := interview(t.Context(), p); keys != nil || err != nil {
		t.Errorf("a channel that cannot answer gives %v, %v", keys, err)
	}
}

func TestSetupSaysWhatAPersonalMicrosoftAccountNeedsBeforeAskingForAClient(t *testing.T) {
	p := &person{answers: []string{"b@hotmail.com", ""}}
	if _, err := mailsetup.OwnMailbox("modules.mail")(t.Context(), p); !errors.Is(err, io.EOF) || !strings.Contains(p.screen.String(), "personal account has no directory") {
		t.Errorf("Setup gave %v after %s", err, &p.screen)
	}
}

func TestSetupSuggestsTheProviderAndStopsWhenThePersonLeaves(t *testing.T) {
	p := &person{answers: []string{"b@fastmail.com", ann, ""}}
	if _, err := interview(t.Context(), p); !errors.Is(err, io.EOF) || !strings.Contains(p.screen.String(), "Fastmail's settings") {
		t.Errorf("Setup gave %v after %s", err, &p.screen)
	}
}

func TestSetupObtainsTheFirstTokenWithNoBrowserOnThisMachine(t *testing.T) {
	t.Parallel()
	for flow, last := range map[string][]string{"redirect": {"http://127.0.0.1:8471?code=code&state=another", "BROWSE"}, "device": nil} {
		t.Run(flow, func(t *testing.T) {
			r, tokens := newRig(t), newIssuer(t)
			s := r.Settings()
			p := &person{answers: append([]string{
				mail.Bot, ann, "Another", s.IMAPURL, s.SMTPURL, "", "", "OAuth", flow, tokens.url + "/" + flow, tokens.url, "mail", "client", "",
			}, last...)}
			p.browse = func(screen string) string {
				query, _ := url.ParseQuery(regexp.MustCompile(`/redirect\?(\S+)`).FindStringSubmatch(screen)[1])
				tokens.challenge = query.Get("code_challenge")
				return query.Get("redirect_uri") + "/?code=code&state=" + query.Get("state")
			}
			keys, err := interview(t.Context(), p)
			if err != nil {
				t.Fatalf("%v\n%s", err, &p.screen)
			}
			equal(t, "the token, which the test login replaced", keys["email.oauth_refresh_token"], "refresh-2")
			equal(t, "token URL", keys["email.oauth_token_url"], tokens.url)
			equal(t, "the code is shown", strings.Contains(p.screen.String(), "WXYZ"), flow == "device")
		})
	}
}
