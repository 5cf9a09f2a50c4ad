package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"

	"golang.org/x/time/rate"
)

// Failure is an error of the Bot API.
type Failure struct {
	Code int
	// Description is the code's usual one when empty.
	Description string
	// RetryAfter is in seconds.
	RetryAfter int

	migrateTo int64
}

var (
	errUnauthorized = &Failure{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	errNotFound     = &Failure{Code: http.StatusNotFound, Description: "Not Found"}
	errGateway      = &Failure{Code: http.StatusBadGateway, Description: "Bad Gateway"}
)

func badRequest(description string) *Failure {
	return &Failure{Code: http.StatusBadRequest, Description: "Bad Request: " + description}
}

func (f *Failure) body() json.RawMessage {
	type parameters struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	}
	return encode(struct {
		OK          bool       `json:"ok"`
		Code        int        `json:"error_code"`
		Description string     `json:"description"`
		Parameters  parameters `json:"parameters,omitzero"`
	}{false, f.Code, f.Description, parameters{f.RetryAfter, f.migrateTo}})
}

type faults struct {
	planned  []*plannedFailure
	holds    []*Held
	noDrafts bool
	toLose   int
}

type plannedFailure struct {
	methods []string
	left    int
	failure Failure
}

// Fail makes the next n calls of a method fail. "download" stands for fetching a file.
func (s *Server) Fail(method string, n int, failure Failure) { s.plan(n, failure, method) }

// FailSends makes the next n new messages, of any kind, fail with 502.
func (s *Server) FailSends(n int) { s.plan(n, *errGateway, "sendMessage", "sendDocument", "sendVoice") }

func (s *Server) plan(n int, failure Failure, methods ...string) {
	failure.Description = cmp.Or(failure.Description, http.StatusText(failure.Code))
	s.state.Do(func() { s.planned = append(s.planned, &plannedFailure{methods, n, failure}) })
}

// LoseResponses has the next n text messages stored, and their connections cut before the response.
func (s *Server) LoseResponses(n int) { s.state.Do(func() { s.toLose = n }) }

func (s *Server) injected(method string) *Failure {
	for _, p := range s.planned {
		if p.left > 0 && slices.Contains(p.methods, method) {
			p.left--
			return &p.failure
		}
	}
	return nil
}

// RefuseDrafts makes every chat refuse drafts, as some do.
func (s *Server) RefuseDrafts() { s.state.Do(func() { s.noDrafts = true }) }

// EnforceRates answers 429 to sends and edits past 30 a second overall, 1 a second in a
// private chat or 20 a minute in a group. It allows bursts of 30, 10 and 20.
func (s *Server) EnforceRates() { s.state.Do(func() { s.overall = rate.NewLimiter(30, 30) }) }

func (s *Server) throttle(c *chat) *Failure {
	if s.overall == nil || s.overall.Allow() && c.rate.Allow() {
		return nil
	}
	wait := int(math.Round(1 / float64(c.rate.Limit())))
	return &Failure{Code: http.StatusTooManyRequests, Description: fmt.Sprint("Too Many Requests: retry after ", wait), RetryAfter: wait}
}

// Held is a call that a test keeps waiting.
type Held struct {
	server            *Server
	method            string
	done              bool // it waits after it has had its effect
	arrived, released bool
}

// Hold keeps the next call of a method waiting before it has any effect. If the bot hangs up
// meanwhile, it never has one.
func (s *Server) Hold(method string) *Held { return s.hold(method, false) }

// HoldResponse lets the next call of a method take effect, and keeps back its response.
func (s *Server) HoldResponse(method string) *Held { return s.hold(method, true) }

func (s *Server) hold(method string, done bool) *Held {
	h := &Held{server: s, method: method, done: done}
	s.state.Do(func() { s.holds = append(s.holds, h) })
	return h
}

// Wait returns once the call has come.
func (h *Held) Wait(t testing.TB) {
	t.Helper()
	h.server.state.Await(t, func() bool { return h.arrived }, func() string { return "a call of " + h.method })
}

// Release lets the call go on.
func (h *Held) Release() { h.server.state.Do(func() { h.released = true }) }

// pause waits out a hold, and reports whether the caller is still there.
func (s *Server) pause(ctx context.Context, method string, done bool) bool {
	var held *Held
	s.state.Do(func() {
		if i := slices.IndexFunc(s.holds, func(h *Held) bool { return h.method == method && h.done == done && !h.arrived }); i >= 0 {
			held = s.holds[i]
			held.arrived = true
		}
	})
	return held == nil || s.state.Until(ctx.Done(), func() bool { return held.released || s.closed })
}
