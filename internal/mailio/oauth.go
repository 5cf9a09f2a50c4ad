package mailio

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"bridge/internal/oauth"
	"bridge/internal/text"
)

// SaveToken stores the OAuth refresh token whenever the provider replaces it.
type SaveToken func(ctx context.Context, token string) error

// tokens turns an OAuth refresh token into access tokens. It is safe for concurrent use.
type tokens struct {
	client oauth2.Config
	// scopes are named in each refresh. Without them the provider gives all that was granted.
	scopes []string
	save   SaveToken // may be nil

	mu    sync.Mutex
	token *oauth2.Token
	saved string
}

// CheckTokenURL fails if secrets may not be sent to an address.
func CheckTokenURL(address string) error {
	u, err := url.Parse(address)
	if err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && isLoopback(u.Hostname())) {
		return nil
	}
	return text.Errorf("write the provider's URL, starting with https://")
}

func (t *tokens) access(ctx context.Context, timeout time.Duration) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A refresh that has begun is finished and stored, since it may retire the old token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	token, err := t.current(ctx)
	if err != nil {
		return "", TokenError(err)
	}
	t.token = token
	if t.save != nil && token.RefreshToken != t.saved {
		if err := t.save(ctx, token.RefreshToken); err != nil {
			slog.Error("the new mail refresh token could not be stored; the next login tries again", "error", err)
		} else {
			t.saved = token.RefreshToken
		}
	}
	return token.AccessToken, nil
}

// current refreshes the token if need be.
func (t *tokens) current(ctx context.Context) (*oauth2.Token, error) {
	if t.token.Valid() {
		return t.token, nil
	}
	client := t.client
	client.Scopes = t.scopes
	return oauth.Refresh(ctx, client, t.token.RefreshToken, nil)
}

// expire makes the next login fetch a new access token.
func (t *tokens) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.token = &oauth2.Token{RefreshToken: t.token.RefreshToken}
}

// TokenError describes a token server's failure without its response, which may hold secrets.
func TokenError(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return text.Errorf("asking for an OAuth token: %w", err)
	}
	status := answer.Response.StatusCode
	if (status == http.StatusBadRequest || status == http.StatusUnauthorized) && answer.ErrorCode != "temporarily_unavailable" {
		reason := cmp.Or(answer.ErrorCode, answer.Response.Status)
		return &LoginError{text.Errorf("the OAuth server refused the login: %s; run `bridge setup` to sign in again", reason)}
	}
	return text.Errorf("asking for an OAuth token: %w", errors.New(answer.Response.Status))
}

// secret returns the password, or a current access token.
func (a *Account) secret(ctx context.Context) (string, error) {
	if a.tokens == nil {
		return a.Password, nil
	}
	return a.tokens.access(ctx, a.timeout(0))
}

// refusedBy is the error for a failed login. A temporary failure is no fault of the credentials.
func (a *Account) refusedBy(server Server, reason string, temporary bool) error {
	if temporary {
		return text.Errorf("%s takes no login for now: %s", server.Host, reason)
	}
	if a.tokens != nil {
		a.tokens.expire()
	}
	return &LoginError{text.Errorf("%s refused the login: %s; %w", server.Host, reason, a.loginFix)}
}

// xoauth2 is the SASL mechanism with which Google and Microsoft take an access token.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (string, []byte, error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next acknowledges an error report, so that the refusal follows. Nil would mean "done".
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }
