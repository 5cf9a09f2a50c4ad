package discord

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/channels"
	"bridge/internal/backoff"
)

// transport sends REST calls to the configured host, and learns Discord's rate limits and
// clock from the answers. A call over a limit fails with [*channels.Throttled], unsent.
type transport struct {
	root *url.URL
	base *http.Transport

	mu sync.Mutex
	// buckets names the limit that each kind of call counts against.
	buckets map[string]string
	// spent says when each exhausted limit is renewed.
	spent  map[limit]time.Time
	global time.Time
	skew   time.Duration
}

// limit is a bucket as it applies to one channel or one interaction.
type limit struct{ bucket, resource string }

// route is a kind of call, and the channel or interaction that it is about.
type route struct {
	kind, resource string
	// interactive calls are exempt from the global limit.
	interactive bool
}

func newTransport(root *url.URL) *transport {
	base := http.DefaultTransport.(*http.Transport).Clone()
	// Without pings, every retry after a network change would go down the same dead connection.
	base.HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second}
	return &transport{root: root, base: base, buckets: map[string]string{}, spent: map[limit]time.Time{}}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	r := routeOf(request)
	if wait := t.wait(r); wait > 0 {
		return nil, &channels.Throttled{Wait: wait}
	}
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host = t.root.Scheme, t.root.Host, ""
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.learn(r, response.Header)
	if response.StatusCode == http.StatusTooManyRequests {
		defer response.Body.Close()
		return nil, t.throttle(r, response)
	}
	if response.StatusCode >= http.StatusInternalServerError {
		defer response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, nil
}

// routeOf reads a path such as /api/v9/channels/1/messages/2.
func routeOf(request *http.Request) route {
	var r route
	parts := strings.Split(request.URL.Path, "/")
	parts = parts[min(3, len(parts)):]
	r.interactive = len(parts) > 2 && (parts[0] == "webhooks" || parts[0] == "interactions")
	switch {
	case r.interactive:
		r.resource, parts[2] = parts[2], ""
	case len(parts) > 1 && parts[0] == "channels":
		r.resource = parts[1]
	}
	r.kind = request.Method
	for _, part := range parts {
		r.kind += "/" + strings.Trim(part, "0123456789")
	}
	return r
}

// limitOf must be called with t.mu held.
func (t *transport) limitOf(r route) limit {
	return limit{cmp.Or(t.buckets[r.kind], r.kind), r.resource}
}

func (t *transport) wait(r route) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait := time.Until(t.spent[t.limitOf(r)])
	if r.interactive {
		return wait
	}
	return max(wait, time.Until(t.global))
}

func (t *transport) learn(r route, header http.Header) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(t.spent, func(_ limit, until time.Time) bool { return until.Before(now) })
	if bucket := header.Get("X-RateLimit-Bucket"); bucket != "" {
		t.buckets[r.kind] = bucket
	}
	if header.Get("X-RateLimit-Remaining") == "0" {
		t.spent[t.limitOf(r)] = now.Add(seconds(header.Get("X-RateLimit-Reset-After")))
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		// The header has only whole seconds, so our own clock is more exact if it roughly agrees.
		t.skew = date.Sub(now)
		if t.skew.Abs() < 3*time.Second {
			t.skew = 0
		}
	}
}

func (t *transport) throttle(r route, response *http.Response) error {
	// The body has a more exact wait than the header, unless it is a proxy's page.
	body := struct {
		RetryAfter json.Number `json:"retry_after"`
		Global     bool        `json:"global"`
	}{Global: true}
	_ = json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&body)
	wait := cmp.Or(seconds(body.RetryAfter.String()), backoff.RetryAfter(response.Header), time.Second)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent[t.limitOf(r)] = time.Now().Add(wait)
	if body.Global {
		t.global = time.Now().Add(wait)
	}
	return &channels.Throttled{Wait: wait}
}

// now is the time by Discord's clock, which is the one in ids.
func (t *transport) now() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Now().Add(t.skew)
}

func seconds(s string) time.Duration {
	n, _ := strconv.ParseFloat(s, 64)
	return time.Duration(max(n, 0) * float64(time.Second))
}
