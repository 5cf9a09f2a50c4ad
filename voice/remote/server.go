// Package remote hears and speaks through an OpenAI-compatible server.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"bridge/internal/backoff"
	"bridge/voice"
)

const (
	attempts = 4
	// maxPause is the longest Retry-After that is worth making a person wait for.
	maxPause = 30 * time.Second
	// patience bounds one request. A server on a small machine needs minutes for a long note.
	patience  = 10 * time.Minute
	maxAnswer = 50 << 20
)

// server is one section of the settings. Its errors name that section's keys, and never quote
// the server, which may echo the key or what was said.
type server struct {
	name, section string
	url, key      string
}

func newServer(name, section, baseURL, path, key string) server {
	return server{name, section, strings.TrimRight(baseURL, "/") + path, key}
}

func (s server) fault(format string) error {
	return &voice.Error{Reason: "the " + s.name + " " + strings.ReplaceAll(format, "*.", s.section+".")}
}

// payload is a request's body, which can be sent more than once.
type payload struct {
	contentType string
	size        int64
	open        func() io.Reader
}

// answer is a reply. Its status is 0 if none came.
type answer struct {
	status     int
	body       []byte
	retryAfter time.Duration
}

// post returns the body of a successful reply, and tries again after a passing fault.
func (s server) post(ctx context.Context, p payload) ([]byte, error) {
	for failures := 1; ; failures++ {
		a, err := s.send(ctx, p)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			return nil, s.fault("did not answer in time; check that it is running well")
		case len(a.body) > maxAnswer:
			return nil, s.fault("sent far too much; check *.base_url")
		case a.status == http.StatusOK:
			return a.body, nil
		}
		passing := a.status == 0 || a.status >= 500 || a.status == http.StatusTooManyRequests || a.status == http.StatusRequestTimeout
		if !passing || failures == attempts || a.retryAfter > maxPause {
			return nil, s.fault(explain(a.status))
		}
		if err := backoff.Sleep(ctx, max(backoff.Delay(failures), a.retryAfter)); err != nil {
			return nil, err
		}
	}
}

func (s server) send(ctx context.Context, p payload) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, p.open())
	if err != nil {
		return answer{}, err
	}
	req.ContentLength = p.size
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(p.open()), nil }
	req.Header.Set("Content-Type", p.contentType)
	if s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer{}, ctx.Err()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return answer{}, ctx.Err()
	}
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return answer{resp.StatusCode, body, time.Duration(seconds) * time.Second}, nil
}

func explain(status int) string {
	switch {
	case status == 0:
		return "cannot be reached; check *.base_url and that it is running"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "refused the key; check *.api_key"
	case status == http.StatusNotFound:
		return "does not know that address or model; check *.base_url and *.model"
	case status == http.StatusRequestEntityTooLarge:
		return "takes nothing this large; send something shorter"
	case status == http.StatusTooManyRequests:
		return "is over its rate limit or quota; try again later"
	case status >= 500:
		return fmt.Sprintf("is failing (HTTP %d); try again later", status)
	}
	return fmt.Sprintf("refused the request (HTTP %d); check *.model and that it takes this input", status)
}
