package calendar

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/publicsuffix"

	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/redact"
	"bridge/internal/text"
)

const maxBytes = 50 << 20

// browserAgent is sent for Outlook's published calendars, which answer 500 to all but browsers.
const browserAgent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

var errTooLarge = text.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)

// remote makes the requests of one source. Its errors hold no path or query, which may be a
// secret, and no page that the server sent.
type remote struct {
	address *url.URL
	login   *url.Userinfo
	// signIn is set in place of login for the calendar that came with the mailbox.
	signIn *mailio.CalendarLogin
	client http.Client
	// slow has no limit on the wait for an answer, since listing a large calendar can take minutes.
	slow *remote
}

func newRemote(address *url.URL, mayBePrivate bool) *remote {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	transport := &http.Transport{DialContext: dialer.DialContext, ResponseHeaderTimeout: 30 * time.Second, IdleConnTimeout: time.Minute}
	if mayBePrivate {
		transport.Proxy = http.ProxyFromEnvironment
	} else {
		dialer.Control = ssrf.New(ssrf.WithAnyPort()).Safe
	}
	r := &remote{address: new(*address), login: address.User, client: http.Client{
		Transport: transport, Timeout: 5 * time.Minute,
		// net/http would follow a redirect of PROPFIND or PUT with a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	r.address.User = nil
	slowTransport := transport.Clone()
	slowTransport.ResponseHeaderTimeout = 0
	r.slow = new(*r)
	r.slow.client.Transport = slowTransport
	return r
}

// status is an answer that is not a success.
type status int

func (s status) Error() string { return s.Unwrap().Error() }

// Unwrap returns its wording.
func (s status) Unwrap() error {
	switch s {
	case http.StatusUnauthorized, http.StatusForbidden:
		return text.Errorf("the server refused access (%d); check the user name, the password and its rights", int(s))
	case http.StatusPreconditionFailed:
		return text.Errorf("the event has been edited since, and going on would lose that edit")
	}
	return text.Errorf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

type answer struct {
	from       *url.URL
	body, etag string
}

// do sends a request, with headers given as names and values, and follows its redirects.
func (r *remote) do(ctx context.Context, method string, to *url.URL, body string, headers ...string) (answer, error) {
	for range 6 {
		req, err := http.NewRequestWithContext(ctx, method, to.String(), strings.NewReader(body))
		if err != nil {
			return answer{}, text.Errorf("the address is malformed")
		}
		for i := 0; i < len(headers); i += 2 {
			if headers[i+1] != "" {
				req.Header.Set(headers[i], headers[i+1])
			}
		}
		if strings.Contains(strings.ToLower(r.address.Path+to.Path), "/owa/calendar/") {
			req.Header.Set("User-Agent", browserAgent)
		}
		resp, err := r.send(req)
		if err != nil {
			return answer{}, err
		}
		data, err := readAll(resp.Body)
		resp.Body.Close()
		if next, _ := resp.Location(); next != nil && resp.StatusCode/100 == 3 {
			to = next
			continue
		}
		if r.signIn != nil && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
			err = accessDenied{status(resp.StatusCode), r.signIn.Graph}
		} else if resp.StatusCode/100 != 2 {
			err = status(resp.StatusCode)
		} else if err != nil && !errors.Is(err, errTooLarge) {
			err = unreachable(err)
		}
		return answer{to, data, resp.Header.Get("ETag")}, err
	}
	return answer{}, text.Errorf("the server redirects in a circle")
}

func (r *remote) send(req *http.Request) (*http.Response, error) {
	if r.signIn != nil {
		return r.sendSignedIn(req)
	}
	if password, _ := r.login.Password(); r.login != nil && r.trusts(req.URL) {
		req.SetBasicAuth(r.login.Username(), password)
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	return resp, nil
}

// trusts says whether the login may go to an address. iCloud hands accounts on to sibling hosts.
func (r *remote) trusts(to *url.URL) bool {
	if to.Scheme != "https" || net.ParseIP(to.Hostname()) != nil {
		return to.Scheme == r.address.Scheme && to.Host == r.address.Host
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(r.address.Hostname())
	return to.Hostname() == r.address.Hostname() || err == nil && strings.HasSuffix("."+to.Hostname(), "."+site)
}

func unreachable(err error) error {
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return text.Errorf("the address is on a private network; if that is meant, add the source with private set")
	}
	err = redact.WithoutURL(err)
	return trust.Outside.Wrap(text.Errorf("the server cannot be reached: %.200v", err.Error())) // it may quote a malformed answer
}

func readAll(from io.Reader) (string, error) {
	var data strings.Builder
	if n, err := io.Copy(&data, io.LimitReader(from, maxBytes+1)); n <= maxBytes {
		return data.String(), err
	}
	return "", errTooLarge
}
