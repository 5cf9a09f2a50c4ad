// Package wire is what the providers share: HTTP and server-sent events, faults and retries,
// the tidying of histories and replies, and the cached context size.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bridge/internal/backoff"
	"bridge/llm"
)

const (
	// idleTimeout is long because a model on a small CPU is silent while it reads the prompt,
	// and Ollama also while it writes a call. Keep-alive probes find a dead peer much sooner.
	idleTimeout = 10 * time.Minute
	// drainTimeout bounds the wait for the end of a body after its last event. A body that is
	// read to its end leaves the connection open for the next request.
	drainTimeout = 50 * time.Millisecond
	maxBody      = 64 << 20
	maxEvent     = 16 << 20
	maxErrorBody = 64 << 10
)

var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	MaxIdleConnsPerHost: 256,
	IdleConnTimeout:     90 * time.Second,
}

// Client talks to one model at one server. It follows no redirect, which could take the key elsewhere.
type Client struct {
	// Size shrinks when a request is refused as too long.
	Size ContextSize

	transport   http.RoundTripper
	header      http.Header
	key         string
	workarounds workarounds
}

// NewClient returns a client that sends header with each request, and keeps key out of errors.
func NewClient(header http.Header, key string) *Client {
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Bridge")
	return &Client{transport: transport, header: header, key: key}
}

// NewBearerClient returns a client that sends key, unless it is empty, as a bearer token.
func NewBearerClient(key string) *Client {
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return NewClient(header, key)
}

// Get decodes the JSON at an address. It tries once, and its error is an [*llm.Error].
func Get[T any](ctx context.Context, c *Client, address string) (T, error) {
	return Fetch[T](ctx, c, http.MethodGet, address, nil)
}

// Fetch is [Get] with any method, and a body.
func Fetch[T any](ctx context.Context, c *Client, method, address string, question []byte) (value T, err error) {
	response, err := c.send(ctx, method, address, question)
	if err != nil {
		return value, c.exported(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return value, c.exported(err)
	}
	if json.Unmarshal(body, &value) != nil {
		return value, c.exported(errNoAPI)
	}
	return value, nil
}

// Follow posts a question, and yields each JSON value of the answer as it comes. An error is an [*llm.Error], and comes last.
func Follow[T any](ctx context.Context, c *Client, address string, question []byte) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		response, err := c.send(ctx, http.MethodPost, address, question)
		if err != nil {
			yield(none, c.exported(err))
			return
		}
		defer response.Body.Close()
		for values := json.NewDecoder(response.Body); values.More(); {
			var value T
			if err := values.Decode(&value); err != nil {
				yield(none, c.exported(err))
				return
			}
			if !yield(value, nil) {
				return
			}
		}
	}
}

// send returns a response with status 200, or a failure.
func (c *Client) send(ctx context.Context, method, address string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &failure{fault: llm.UnknownModel, detail: "the server's address is not a valid URL"}
	}
	request.Header = c.header.Clone()
	client := http.Client{
		Transport:     c.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	explanation, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	refusal := classify(response.StatusCode, explanation)
	refusal.after = max(refusal.after, backoff.RetryAfter(response.Header))
	return nil, refusal
}

func unreachable(err error) *failure {
	f := &failure{fault: llm.Unreachable, detail: err.Error(), retries: maxRetries}
	if request, ok := errors.AsType[*url.Error](err); ok {
		f.detail = request.Err.Error() // without the address, which may hold a secret
		if request.Timeout() {
			f.retries = 1
		}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		f.retries = 0
	}
	return f
}

// stream posts body and feeds the events of the response to the decoder.
func (c *Client) stream(ctx context.Context, address string, body []byte, decoder Decoder) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	idle := time.AfterFunc(idleTimeout, cancel)
	defer idle.Stop()

	response, err := c.send(ctx, http.MethodPost, address, body)
	if err == nil {
		defer response.Body.Close()
		limited := &io.LimitedReader{R: response.Body, N: maxBody}
		events := idleReader{limited, idle}
		switch kind := response.Header.Get("Content-Type"); {
		case strings.HasPrefix(kind, "text/html"):
			return errNoAPI
		case strings.HasPrefix(kind, "application/x-ndjson"):
			err = readLines(events, decoder)
		default:
			err = readEvents(events, decoder)
		}
		if err != nil && limited.N == 0 || errors.Is(err, bufio.ErrTooLong) {
			return errEndless
		}
	}
	switch {
	case err == nil:
		idle.Reset(drainTimeout)
		_, _ = io.Copy(io.Discard, response.Body)
	case ctx.Err() != nil:
		return errSilent
	}
	return err
}

// idleReader restarts the idle timer whenever bytes arrive.
type idleReader struct {
	io.Reader
	idle *time.Timer
}

func (w idleReader) Read(p []byte) (int, error) {
	w.idle.Reset(idleTimeout)
	return w.Reader.Read(p)
}

// readEvents returns nil after the decoder's last event, or if the stream ends or breaks when
// the decoder has a whole reply. A body of plain JSON counts as one event.
func readEvents(body io.Reader, decoder Decoder) error {
	reader := bufio.NewReader(body)
	if first, _ := reader.Peek(1); len(first) > 0 && (first[0] == '{' || first[0] == '[') {
		data, err := io.ReadAll(io.LimitReader(reader, maxEvent))
		if err != nil {
			return err
		} else if len(data) == maxEvent {
			return errEndless
		}
		if last, err := decoder.Event(data); err != nil || last || decoder.Whole() {
			return err
		}
		return classify(0, data)
	}

	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxEvent)
	var data []byte
	for more := true; more; {
		more = lines.Scan()
		switch field, value, _ := bytes.Cut(lines.Bytes(), []byte(":")); {
		case string(field) == "data":
			data = append(append(data, value...), '\n')
			if len(data) > maxEvent {
				return errEndless
			}
		case string(field) == "error": // older llama.cpp
			return classify(0, value)
		case len(lines.Bytes()) == 0:
			if event := bytes.TrimSpace(data); len(event) > 0 {
				if last, err := decoder.Event(event); err != nil || last {
					return err
				}
			}
			data = data[:0]
		}
	}
	if decoder.Whole() {
		return nil
	}
	return errors.Join(errCutOff, lines.Err())
}

// readLines is readEvents for a body with one JSON event on each line.
func readLines(body io.Reader, decoder Decoder) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		if last, err := decoder.Event(lines.Bytes()); err != nil || last {
			return err
		}
	}
	return errors.Join(errCutOff, lines.Err())
}
