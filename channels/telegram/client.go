package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/channels"
	"bridge/internal/text"
)

const (
	callTimeout = 30 * time.Second
	fileTimeout = 5 * time.Minute
)

var errBadToken = &channels.Refused{Reason: text.Key(
	"Telegram does not accept the bot token: get the current one from @BotFather and set telegram.token")}

// client carries every request, the library's and ours, so that all failures are read one way.
type client struct {
	http   http.Client
	secret string // the token after its colon
}

func newClient(secret string) client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 20 * time.Second}
	return client{secret: secret, http: http.Client{
		Transport: transport,
		// A redirect would hand the token on, in the Referer header.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// failure is an answer other than 200.
type failure struct {
	status int
	// Code is zero when the answer is not the Bot API's own, as with a proxy's page.
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (f *failure) Error() string {
	return fmt.Sprintf("Telegram answered %d: %s", f.status, cmp.Or(f.Description, http.StatusText(f.status)))
}

// Do makes a request for the library, with more time for one that holds a large file.
func (c client) Do(request *http.Request) (*http.Response, error) {
	if request.ContentLength > 256<<10 {
		return c.doWithTimeout(fileTimeout, request)
	}
	return c.doWithTimeout(callTimeout, request)
}

// doWithTimeout returns a response of 200, or an error that may be a [*failure]. The timeout covers
// reading the body.
func (c client) doWithTimeout(timeout time.Duration, request *http.Request) (*http.Response, error) {
	c.http.Timeout = timeout
	response, err := c.http.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	f := &failure{status: response.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = json.Unmarshal(body, f) // whatever else it is, the status says enough
	return nil, f
}

func (c client) get(ctx context.Context, address string, timeout time.Duration) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.doWithTimeout(timeout, request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// classify turns an error into the contract's, with no token in it.
func (c client) classify(err error) error {
	if err == nil {
		return nil
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = text.Errorf("cannot reach Telegram: %w", transport.Err)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		switch err = f; {
		case f.status == http.StatusTooManyRequests:
			return &channels.Throttled{Wait: time.Duration(max(f.Parameters.RetryAfter, 1)) * time.Second}
		case f.Parameters.MigrateTo != 0:
			return &channels.Moved{Chat: strconv.FormatInt(f.Parameters.MigrateTo, 10)}
		case f.Code == http.StatusBadRequest, f.Code == http.StatusForbidden, f.status == http.StatusRequestEntityTooLarge:
			if !says(f, "temporarily unavailable") {
				return &channels.Refused{Reason: c.withoutToken(f)}
			}
		case f.Code == http.StatusUnauthorized:
			// Not a refusal: what waits can go out once the token is mended.
			return errors.New(errBadToken.Reason)
		}
	}
	if scrubbed := c.withoutToken(err); scrubbed != err.Error() {
		return errors.New(scrubbed)
	}
	return err
}

func (c client) withoutToken(err error) string {
	return strings.ReplaceAll(err.Error(), c.secret, "***")
}

// code returns the Bot API's code for an error, or zero.
func code(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.Code
	}
	return 0
}

// isBadToken includes a 404, which is what a malformed token gets.
func isBadToken(err error) bool {
	return code(err) == http.StatusUnauthorized || code(err) == http.StatusNotFound
}

// says reports whether Telegram's description holds one of some lower-case phrases. Its
// errors of one code differ in nothing else.
func says(err error, phrases ...string) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(f.Description), phrase)
	})
}
