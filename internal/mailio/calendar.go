package mailio

import (
	"context"
	"fmt"
	"net/url"

	"bridge/internal/text"
)

// CalendarLogin is the way into the calendar that came with a mailbox's sign-in. It is safe for concurrent use.
type CalendarLogin struct {
	// Address is the mailbox's.
	Address string
	// URL is on the only server that may be given the token.
	URL *url.URL
	// Graph says that the server is Microsoft Graph, and not a CalDAV server.
	Graph bool
	// Schedules says that the provider is known to send invitations and answers itself.
	Schedules bool

	account *Account
}

// NewCalendarLogin takes the arguments of [NewAccount] and the calendar's URL. It returns nil if that is empty, and uses no network.
func NewCalendarLogin(section string, s Settings, calendarURL string, save SaveToken) (*CalendarLogin, error) {
	if calendarURL == "" {
		return nil, nil
	}
	if s.OAuthRefreshToken == "" {
		return nil, text.Errorf("%s.calendar_url needs a sign-in with OAuth; run `bridge setup`, or remove it", section)
	}
	if err := CheckTokenURL(calendarURL); err != nil {
		return nil, fmt.Errorf("%s.calendar_url: %w", section, err)
	}
	a, err := NewAccount(section, s, save)
	if err != nil {
		return nil, err
	}
	if a.Preset.OneResource {
		a.tokens.scopes = []string{a.Preset.Calendar.Scope, "offline_access"}
	}
	address, err := url.Parse(calendarURL)
	known := a.Preset.Calendar
	return &CalendarLogin{Address: a.Address, URL: address, Graph: known.Graph, Schedules: known.URL != "", account: a}, err
}

// Token returns a current access token.
func (c *CalendarLogin) Token(ctx context.Context) (string, error) { return c.account.secret(ctx) }

// Expire makes the next call of Token fetch a new one.
func (c *CalendarLogin) Expire() { c.account.tokens.expire() }
