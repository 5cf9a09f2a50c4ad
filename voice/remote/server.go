// Package remote transcribes and synthesises speech through an OpenAI-compatible server.
package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"bridge/internal/backoff"
	"bridge/internal/text"
)

const (
	attempts = 4
	// maxPause is the longest Retry-After that is worth making a person wait for.
	maxPause = 30 * time.Second
	// requestTimeout bounds one request. A server on a small machine needs minutes for a long note.
	requestTimeout = 10 * time.Minute
	maxAnswer      = 50 << 20
)

// server is the server that one section of the settings names. Its errors name that section's keys, and never quote the server,
// which may echo the key or what was said.
type server struct{ section, baseURL, key string }

// payload is a request's body, which can be sent more than once.
type payload struct {
	path, contentType string
	size              int64
	open              func() io.Reader
}

// answer is a reply. Its status is 0 if none came.
type answer struct {
	status     int
	body       []byte
	retryAfter time.Duration
}

// post returns the body of a successful reply, and tries again after a temporary fault.
func (s server) post(ctx context.Context, p payload) ([]byte, error) {
	for failures := 1; ; failures++ {
		a, err := s.send(ctx, p)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			return nil, text.Errorf("the server in %s.base_url did not answer in time; check that it is running well", s.section)
		case len(a.body) > maxAnswer:
			return nil, text.Errorf("the server in %s.base_url sent far too much; check that address", s.section)
		case a.status == http.StatusOK:
			return a.body, nil
		}
		temporary := a.status == 0 || a.status >= 500 || a.status == http.StatusTooManyRequests || a.status == http.StatusRequestTimeout
		if !temporary || failures == attempts || a.retryAfter > maxPause {
			return nil, s.explain(a.status)
		}
		if err := backoff.Sleep(ctx, max(backoff.Delay(failures), a.retryAfter)); err != nil {
			return nil, err
		}
	}
}

func (s server) send(ctx context.Context, p payload) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(s.baseURL, "/")+p.path, p.open())
	if err != nil {
		return answer{}, err
	}
	req.ContentLength = p.size
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(p.open()), nil }
	req.Header.Set("Content-Type", p.contentType)
	if s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	// A redirect could take the key, the audio or the text to a server that nobody chose.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, ctx.Err()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return answer{}, ctx.Err()
	}
	return answer{resp.StatusCode, body, backoff.RetryAfter(resp.Header)}, nil
}

func (s server) explain(status int) error {
	switch {
	case status == 0:
		return text.Errorf("the server in %s.base_url cannot be reached; check that address, and that it is running", s.section)
	case status/100 == 3:
		return text.Errorf("the server in %s.base_url redirects elsewhere; give the final address", s.section)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return text.Errorf("the server refused the key; check %s.api_key", s.section)
	case status == http.StatusNotFound:
		return text.Errorf("the server does not know that address or model; check %s.base_url and %[1]s.model", s.section)
	case status == http.StatusRequestEntityTooLarge:
		return text.Errorf("the server in %s.base_url takes nothing this large; send something shorter", s.section)
	case status == http.StatusTooManyRequests:
		return text.Errorf("the server in %s.base_url is over its rate limit or quota; try again later", s.section)
	case status >= 500:
		return text.Errorf("the server in %s.base_url is failing (HTTP %d); try again later", s.section, status)
	}
	return text.Errorf("the server refused the request (HTTP %d); check %s.model, and that it takes this input", status, s.section)
}
