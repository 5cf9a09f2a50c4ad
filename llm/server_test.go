package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/anthropic"
	"bridge/llm/openai"
)

const key = "sk-test-secret"

var hello = llm.Request{Messages: []llm.Message{user("hello")}}

func user(text string) llm.Message { return llm.Message{Role: llm.User, Text: text} }

func result(id, text string) llm.Message {
	return llm.Message{Role: llm.Result, CallID: id, Text: text}
}

type provider struct {
	name string
	new  func(config.LLM) llm.Model
	// say is a whole response with the given pieces of text.
	say func(pieces ...string) string
}

var (
	openAI = provider{"openai", openai.New, func(pieces ...string) string {
		var body strings.Builder
		for _, piece := range pieces {
			body.WriteString(deltas(`{"content":` + quote(piece) + `}`))
		}
		return body.String() + finish("stop")
	}}
	claude = provider{"anthropic", anthropic.New, func(pieces ...string) string {
		var body strings.Builder
		for _, piece := range pieces {
			body.WriteString(blockDelta(0, `{"type":"text_delta","text":`+quote(piece)+`}`))
		}
		return blockStart(0, `{"type":"text","text":""}`) + body.String() + stop("end_turn")
	}}
)

func eachProvider(t *testing.T, test func(*testing.T, provider)) {
	for _, p := range []provider{openAI, claude} {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func (p provider) at(address string) llm.Model {
	return p.new(config.LLM{BaseURL: address + "/v1", APIKey: key, Model: "m"})
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// server gives its replies in turn, and then repeats the last.
type server struct {
	url    string
	mu     sync.Mutex
	bodies []string
	header http.Header
}

type reply struct {
	status int
	body   string
}

func ok(body string) reply { return reply{http.StatusOK, body} }

func serve(t testing.TB, replies ...reply) *server {
	s := &server{}
	s.url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		next := replies[min(len(s.bodies), len(replies)-1)]
		s.bodies, s.header = append(s.bodies, string(body)), r.Header
		s.mu.Unlock()
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	})
	return s
}

func listen(t testing.TB, handler http.HandlerFunc) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener.URL
}

func (s *server) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies
}

func (s *server) last() string { return s.requests()[len(s.requests())-1] }

func complete(t testing.TB, model llm.Model, messages ...llm.Message) llm.Response {
	t.Helper()
	response, err := model.Complete(t.Context(), llm.Request{Messages: append([]llm.Message{user("hello")}, messages...)}, nil)
	if err != nil {
		t.Fatalf("%#v", err)
	}
	return response
}

func wantFault(t *testing.T, model llm.Model, want llm.Fault) {
	t.Helper()
	_, err := model.Complete(t.Context(), hello, nil)
	if failed, ok := errors.AsType[*llm.Error](err); !ok || failed.Fault != want {
		t.Errorf("got %#v, want %q", err, want)
	}
}

func wantIn(t *testing.T, body string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("%s\nlacks\n%s", body, part)
		}
	}
}

// describe lists calls as "name input", leaving out their ids.
func describe(calls []llm.Call) string {
	var parts []string
	for _, call := range calls {
		parts = append(parts, call.Name+" "+call.Input)
	}
	return strings.Join(parts, "; ")
}
