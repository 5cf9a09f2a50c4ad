// Package model is a scripted OpenAI-compatible server. Like the real ones, it refuses a
// history whose tool calls and results are not paired, or whose arguments are not JSON.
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

	"bridge/internal/fake"
)

// Name is the one model that the server lists, and Key the API key that Env sets.
const (
	Name = "fake"
	Key  = "fake-model-key"
)

// Request is a chat completion request that the server accepted.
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
	// URL ends in /v1.
	URL string

	monitor  fake.Monitor
	script   func(Request) Response
	requests []Request
}

// New starts a server that answers with [Echo].
func New(t testing.TB) *Server {
	s := &Server{script: Echo}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"object":"list","data":[{"id":%q,"object":"model","owned_by":"fake"}]}`, Name)
	})
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		// Close waits for the handlers, and a script may be blocked for good.
		go server.Close()
	})
	s.URL = server.URL + "/v1"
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
	return []string{"BRIDGE_LLM_BASE_URL=" + s.URL, "BRIDGE_LLM_API_KEY=" + Key, "BRIDGE_LLM_MODEL=" + Name}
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

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := parse(body)
	if err != nil {
		refuse(w, http.StatusBadRequest, errorBody(err.Error()))
		return
	}
	request.Ctx = r.Context()
	var script func(Request) Response
	var number int
	s.monitor.Do(func() {
		s.requests = append(s.requests, request)
		script, number = s.script, len(s.requests)
	})
	response := script(request)
	if response.Status != 0 {
		refuse(w, response.Status, response.ErrorBody)
		return
	}
	stream(w, request, response, number)
}
