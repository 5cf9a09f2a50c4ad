// Package telegram is a fake of Telegram's Bot API, and of the people who use a bot.
package telegram

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/time/rate"

	"bridge/config"
	"bridge/e2e/fake"
)

// Username is the bot's name.
const Username = "bridge_test_bot"

// Server is the fake. Its methods may be called at once.
type Server struct {
	// URL is the API's root.
	URL string

	state fake.Monitor
	bot   int64
	queue
	faults
	chats    map[int64]*chat
	lastID   int // of messages
	files    map[string][]byte
	presses  map[string]*press
	calls    []Call
	commands []Command
	fetched  int
	readsAll bool
	// workDir is set for a self-hosted server, and local is its option --local.
	workDir string
	local   bool
	overall *rate.Limiter // nil unless rates are enforced
}

var _ fake.Platform = (*Server)(nil)

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{bot: 700_000_001, chats: map[int64]*chat{}, files: map[string][]byte{}, presses: map[string]*press{}}
	s.nextUpdate = 900_000_000
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		s.state.Do(func() { s.closed = true })
		server.Close()
	})
	return s
}

// Channel is "telegram".
func (*Server) Channel() string { return "telegram" }

// UserID is a user's id, which is also that of their private chat.
func (*Server) UserID(user int) string { return strconv.FormatInt(userID(user), 10) }

func userID(user int) int64 { return 5_000_000_000 + int64(user) }

func (s *Server) token() string { return fmt.Sprintf("%d:fake-secret-of-the-test-bot", s.bot) }

// Config returns the settings that connect an adapter and allow the given users.
func (s *Server) Config(allowed ...int) config.Telegram {
	settings := config.Telegram{APIURL: s.URL}
	s.state.Do(func() { settings.Token = s.token() })
	for _, user := range allowed {
		settings.Allow = append(settings.Allow, s.UserID(user))
	}
	return settings
}

// Env is Config as variables.
func (s *Server) Env(allowed ...int) []string {
	settings := s.Config(allowed...)
	return []string{
		"BRIDGE_TELEGRAM_API_URL=" + settings.APIURL,
		"BRIDGE_TELEGRAM_TOKEN=" + settings.Token,
		"BRIDGE_TELEGRAM_ALLOW=" + strings.Join(settings.Allow, ","),
	}
}

// SwitchBot replaces the bot with a new one, whose token Config and Env then give. Its chats
// are empty, its message ids start at 1 and its update ids at 5. The old token gets 401.
func (s *Server) SwitchBot() {
	s.state.Do(func() {
		s.bot++
		s.updates, s.nextUpdate, s.confirmed, s.lastID = nil, 5, 0, 0
		for _, c := range s.chats {
			c.messages = nil
		}
	})
}

// SelfHost makes it a self-hosted server, which serves no files and leaves them in a folder. With
// local, it gives their full paths, and has no limit on their size.
func (s *Server) SelfHost(workDir string, local bool) {
	s.state.Do(func() { s.workDir, s.local = workDir, local })
}

func (s *Server) selfHosted() (is bool) {
	s.state.Do(func() { is = s.workDir != "" })
	return is
}

// Call is a request that the bot made.
type Call struct {
	Method string
	Params url.Values
	// Failure is the description of its error, and empty if it succeeded.
	Failure string

	upload *fake.File
}

// Calls returns the finished calls of a method, such as "sendMessage", failed ones included.
// An empty method stands for all.
func (s *Server) Calls(method string) (calls []Call) {
	s.state.Do(func() { calls = s.callsOf(method) })
	return calls
}

func (s *Server) callsOf(method string) []Call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return method != "" && c.Method != method })
}

// WaitCalls returns Calls once there are at least n.
func (s *Server) WaitCalls(t testing.TB, method string, n int) (calls []Call) {
	t.Helper()
	s.state.Await(t, func() bool { calls = s.callsOf(method); return len(calls) >= n },
		func() string { return fmt.Sprintf("%d calls of %s; there are %d", n, method, len(calls)) })
	return calls
}

// Downloads counts the files that the bot has fetched.
func (s *Server) Downloads() (n int) {
	s.state.Do(func() { n = s.fetched })
	return n
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path, isFile := strings.CutPrefix(r.URL.Path, "/file")
	token, name, _ := strings.Cut(strings.TrimPrefix(path, "/bot"), "/")
	var result json.RawMessage
	var failure *Failure
	switch {
	case token != s.Config().Token:
		failure = errUnauthorized
	case isFile && s.selfHosted():
		failure = errNotFound
	case isFile:
		result, failure = s.download(name)
	default:
		result, failure = s.handle(r, name)
		result = encode(struct {
			OK     bool            `json:"ok"`
			Result json.RawMessage `json:"result"`
		}{true, result})
	}
	if failure != nil {
		w.WriteHeader(failure.Code)
		result = failure.body()
	}
	_, _ = w.Write(result)
}

func (s *Server) download(path string) (data []byte, failure *Failure) {
	s.state.Do(func() {
		var found bool
		if failure = s.injected("download"); failure != nil {
			return
		}
		if data, found = s.files[strings.TrimPrefix(path, "files/")]; found {
			s.fetched++
		} else {
			failure = errNotFound
		}
	})
	return data, failure
}

func (s *Server) handle(r *http.Request, method string) (result json.RawMessage, failure *Failure) {
	call := readCall(r, method)
	if !s.pause(r.Context(), method, false) {
		return nil, errGateway
	}
	s.state.Do(func() { failure = s.injected(method) })
	if failure == nil && method == "getUpdates" {
		result, failure = s.getUpdates(r.Context(), call.Params)
	}
	var lost bool
	s.state.Do(func() {
		if failure == nil && method != "getUpdates" {
			result, failure = s.dispatch(call)
		}
		if failure != nil {
			call.Failure = failure.Description
		}
		s.calls = append(s.calls, call)
		if lost = method == "sendMessage" && failure == nil && s.toLose > 0; lost {
			s.toLose--
		}
	})
	if lost {
		panic(http.ErrAbortHandler)
	}
	s.pause(r.Context(), method, true)
	return result, failure
}

// readCall takes a query string, a form or a multipart body. What it cannot read is missing.
func readCall(r *http.Request, method string) Call {
	_ = r.ParseMultipartForm(2 * maxUpload)
	call := Call{Method: method, Params: r.Form}
	for _, field := range []string{"document", "voice"} {
		if file, header, err := r.FormFile(field); err == nil {
			data, _ := io.ReadAll(file)
			_ = file.Close()
			call.upload = &fake.File{Name: header.Filename, Data: data, Voice: field == "voice"}
		}
	}
	return call
}

func number(params url.Values, name string) int64 {
	n, _ := strconv.ParseInt(params.Get(name), 10, 64)
	return n
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
