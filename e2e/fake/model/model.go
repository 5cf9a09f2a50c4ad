// Package model is a scripted model server. Like the real ones, it refuses a history whose tool
// calls and results are not paired, and tools that are too many or have a bad name or schema.
// [NewProvider] imitates one service, with its API, its further rules and its errors.
package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
)

// Name is the one model that [New] lists, and Key the API key that Env sets.
const (
	Name = "fake"
	Key  = "fake-model-key"
)

// Request is a request for an answer that the server accepted.
type Request struct {
	// Ctx ends when the client hangs up or the test ends. A script that blocks watches it.
	Ctx    context.Context
	System string
	// Tools are the names of the tools on offer.
	Tools []string
	// Messages leaves out the system message, and is never empty.
	Messages []Message
	Body     []byte
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Message is one entry of a history. Its Role is "user", "assistant" or "tool".
type Message struct {
	Role, Text, CallID string
	Calls              []Call
	Images             []Image
}

// Image is a picture that came with a message.
type Image struct {
	MIME string
	Data []byte
}

// Call is a tool call. The server invents its id.
type Call struct{ Name, Input string }

// Response is what the server answers.
type Response struct {
	Text  string
	Calls []Call
	// Reasoning, if set, is sent as reasoning_content. OpenAI and Anthropic always reason, unreadably.
	Reasoning string
	// Lost makes an empty answer count output tokens, as one does whose call the server has dropped.
	Lost bool
	// Status, if set, makes the response an HTTP error with ErrorBody.
	Status    int
	ErrorBody string
	// Hold, if set, keeps back the second half of the text until it closes.
	Hold <-chan struct{}
	// Cut drops the connection in place of that half.
	Cut bool
}

// Server is the fake. It stops when the test ends.
type Server struct {
	// URL is the base URL of the API.
	URL string

	provider Provider
	monitor  fake.Monitor
	script   func(Request) Response
	limit    int
	requests []Request
	refusals []string
	embedded []string
	// badTools is the first objection to a request's tools.
	badTools error
}

// New starts an OpenAI-compatible server that answers with [Echo], and holds tools to the rules of
// all providers at once.
func New(t testing.TB) *Server { return NewProvider(t, anyProvider) }

// NewProvider starts a provider's server that answers with [Echo]. The test fails if that has to
// refuse a request's tools, whatever Bridge then does about it.
func NewProvider(t testing.TB, provider Provider) *Server {
	s := &Server{provider: provider, script: Echo}
	mux := http.NewServeMux()
	for path, page := range provider.pages {
		if !strings.Contains(path, " ") {
			path = "GET " + path
		}
		mux.HandleFunc(path, page)
	}
	for _, a := range provider.apis {
		mux.HandleFunc("POST "+provider.root+a.path, func(w http.ResponseWriter, r *http.Request) {
			s.complete(w, r, a)
		})
	}
	mux.HandleFunc("POST "+provider.root+"/embeddings", s.embed)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		// Close waits for the handlers, and a script may be blocked for good.
		go server.Close()
		s.monitor.Do(func() {
			if s.badTools != nil {
				t.Errorf("%s refuses the tools: %v", provider.Name, s.badTools)
			}
		})
	})
	s.URL = server.URL + provider.root + provider.base
	return s
}

// Echo answers "You said: " and the text of the trailing user messages.
func Echo(r Request) Response {
	var said []string
	for _, m := range slices.Backward(r.Messages) {
		if m.Role != "user" {
			break
		}
		said = append(said, m.Text)
	}
	slices.Reverse(said)
	return Response{Text: "You said: " + strings.Join(said, "\n\n")}
}

// Env returns the variables that connect Bridge to the server.
func (s *Server) Env() []string {
	env := []string{"BRIDGE_LLM_BASE_URL=" + s.URL, "BRIDGE_LLM_API_KEY=" + Key}
	return append(append(env, s.provider.env...), "BRIDGE_LLM_MODEL="+s.provider.Model)
}

// Limit has the server refuse, in its provider's words, a request of more tokens than this. It
// counts four bytes to a token.
func (s *Server) Limit(tokens int) {
	s.monitor.Do(func() { s.limit = tokens })
}

// Refusals returns what the server has objected to by its own rules, oldest first.
func (s *Server) Refusals() (refusals []string) {
	s.monitor.Do(func() { refusals = slices.Clone(s.refusals) })
	return refusals
}

// Script replaces the behaviour. The function is called concurrently, and may block.
func (s *Server) Script(script func(Request) Response) {
	s.monitor.Do(func() { s.script = script })
}

// Requests returns the accepted requests, oldest first.
func (s *Server) Requests() (requests []Request) {
	s.monitor.Do(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Wait returns the latest request that matches, waiting for one if need be. A request counts
// from its arrival, before the script runs.
func (s *Server) Wait(t testing.TB, match func(Request) bool) (found Request) {
	t.Helper()
	s.monitor.Await(t, func() bool {
		for _, found = range slices.Backward(s.requests) {
			if match(found) {
				return true
			}
		}
		return false
	}, func() string {
		if len(s.requests) == 0 {
			return "a model request; there was none"
		}
		return fmt.Sprintf("a model request; the last of %d ended with %+v", len(s.requests), s.requests[len(s.requests)-1].Last())
	})
	return found
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request, a api) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	in, err := s.admit(a, body)
	if err != nil {
		s.monitor.Do(func() { s.refusals = append(s.refusals, err.Error()) })
		refuse(w, s.provider.refusal(err))
		return
	}
	in.Ctx = r.Context()
	var script func(Request) Response
	s.monitor.Do(func() {
		s.requests = append(s.requests, in.Request)
		script, in.number = s.script, len(s.requests)
	})
	out := answer{Response: script(in.Request), to: in, w: w}
	if out.Status != 0 {
		refuse(w, out.Response)
	} else if s.provider.intercept == nil || !s.provider.intercept(&out) {
		w.Header().Set("Content-Type", "text/event-stream")
		a.stream(out)
	}
}

// admit reads a request, and refuses what the real server would.
func (s *Server) admit(a api, body []byte) (in incoming, err error) {
	if in, err = a.read(body); err != nil {
		return in, err
	}
	var limit int
	err = s.provider.checkTools(in.tools)
	s.monitor.Do(func() {
		limit = s.limit
		if s.badTools == nil {
			s.badTools = err
		}
	})
	if err != nil {
		return in, err
	}
	if limit > 0 && in.tokens() > limit {
		return in, s.provider.tooLong(in.tokens(), limit)
	}
	for _, rule := range s.provider.rules {
		if err := rule(in); err != nil {
			return in, err
		}
	}
	return in, nil
}
