package calendar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/config"
	"bridge/db/settingstore"
	"bridge/internal/backoff"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// SignIn returns the way into the calendar that the mailbox's sign-in gave, or nil if it gave none.
func SignIn(settings config.Mail, store *settingstore.Store) (*mailio.CalendarLogin, error) {
	login, save := store.Rotated(settings.Email())
	return mailio.NewCalendarLogin("modules.mail", mailio.Settings(login), settings.CalendarURL, save)
}

// With adds the source of a sign-in, which may be nil. Its name is the mailbox's address, which no other source can have.
func (s *Service) With(login *mailio.CalendarLogin) *Service {
	if login == nil {
		return s
	}
	r := newRemote(login.URL, true)
	r.signIn, r.slow.signIn = login, login
	src := &source{name: login.Address, key: connection{Username: login.Address}, remote: &server{remote: r}}
	if login.Graph {
		src.remote.outlook = &outlook{remote: r, owner: []string{login.Address}}
	}
	s.signedIn = src
	return s
}

const (
	// A server that asks for a pause is tried so many times, unless it asks for more than longestPause.
	throttledTries = 4
	longestPause   = 15 * time.Second
)

// notSent is a failure that comes before any request.
type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

// sendSignedIn adds the access token. It replaces one that is refused, and pauses when it is told to.
func (r *remote) sendSignedIn(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != r.address.Scheme || req.URL.Host != r.address.Host {
		return nil, notSent{text.Errorf("the server points to another host, which the sign-in is not for")}
	}
	for try := 1; ; try++ {
		token, err := r.signIn.Token(req.Context())
		if err != nil {
			return nil, notSent{err}
		}
		attempt := req.Clone(req.Context())
		attempt.Header.Set("Authorization", "Bearer "+token)
		if attempt.Body, err = req.GetBody(); err != nil {
			return nil, notSent{err}
		}
		resp, err := r.client.Do(attempt)
		if err != nil {
			return nil, unreachable(err)
		}
		pause := time.Second << (try - 1)
		if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
			pause = time.Duration(seconds) * time.Second
		}
		reads := slices.Contains([]string{http.MethodGet, "PROPFIND", "REPORT"}, req.Method)
		busy := resp.StatusCode == http.StatusTooManyRequests || reads && resp.StatusCode == http.StatusServiceUnavailable
		switch {
		case resp.StatusCode == http.StatusUnauthorized && try == 1:
			r.signIn.Expire()
			pause = 0
		case !busy || try == throttledTries || pause > longestPause:
			return resp, nil
		}
		resp.Body.Close()
		if err := backoff.Sleep(req.Context(), pause); err != nil {
			return nil, notSent{err}
		}
	}
}

// accessDenied is a refusal for which a password is no cure.
type accessDenied struct {
	status
	graph bool
}

func (d accessDenied) Error() string { return d.Unwrap().Error() }

// Unwrap returns its wording.
func (d accessDenied) Unwrap() error {
	if d.graph {
		return text.Errorf("Microsoft refused access (%d); run `bridge setup`, sign in to your mailbox again, and allow the calendar",
			int(d.status))
	}
	return text.Errorf("the server refused access (%d); at Google, enable the CalDAV API for your OAuth client, "+
		"and allow the calendar when you sign in to your mailbox in `bridge setup`", int(d.status))
}

// syncSignedIn reads a CalDAV account such as Google's, whose main calendar is named by the user's address.
func (s *source) syncSignedIn(ctx context.Context, old []*collection) (all []*collection, err error) {
	if s.account == nil {
		if s.account, err = s.remote.discover(ctx, s.remote.address); err != nil {
			return nil, err
		}
	}
	if all, err = s.remote.sync(ctx, s.account, old); err != nil {
		return nil, err
	}
	for _, c := range all {
		// Google lists some deleted events, and then has neither data nor an ETag for them.
		maps.DeleteFunc(c.objects, func(_ string, o *object) bool { return o.etag == "" && len(o.Series) == 0 })
	}
	if i := slices.IndexFunc(all, func(c *collection) bool { return strings.Contains(c.address.Path, "/"+s.name+"/events") }); i > 0 {
		all = slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	return all, nil
}

var sequenceLine = lazy.Regexp(`(?m)^SEQUENCE:(\d{1,9})\r?\n`)

// putSignedIn writes as Google wants it. That takes no If-None-Match, and refuses a revision that is older than
// its own, deleted or not, so Undo's data is sent again as a newer one.
func (r *remote) putSignedIn(ctx context.Context, to *url.URL, etag, data string) (answer, error) {
	put := func() (answer, error) {
		return r.do(ctx, http.MethodPut, to, data, "If-Match", etag, "Content-Type", "text/calendar; charset=utf-8")
	}
	got, err := put()
	if !errors.Is(err, status(http.StatusConflict)) {
		return got, err
	}
	stored, _ := r.get(ctx, to) // A deleted event is one revision past its data.
	latest := 0
	for _, match := range sequenceLine().FindAllStringSubmatch(stored.body+data, -1) {
		revision, _ := strconv.Atoi(match[1])
		latest = max(latest, revision)
	}
	const begin = "\nBEGIN:VEVENT\r\n"
	data = strings.ReplaceAll(sequenceLine().ReplaceAllString(data, ""), begin, fmt.Sprintf("%sSEQUENCE:%d\r\n", begin, latest+2))
	return put()
}
