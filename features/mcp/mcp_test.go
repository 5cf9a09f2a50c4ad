package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/config"
)

var ownServer = []string{os.Args[0], "serve"}

func TestFilesystemServerFromNPM(t *testing.T) {
	const version = "2026.8.31"
	cache, _ := os.UserCacheDir()
	installed := filepath.Join(cache, "bridge-tests", "server-filesystem-"+version)
	program := filepath.Join(installed, "node_modules", ".bin", "mcp-server-filesystem")
	if _, err := os.Stat(program); err != nil && os.Getenv("CI") == "" {
		t.Skip("the server is not installed; CI=true installs it with npm")
	} else if err != nil {
		out, err := exec.Command("npm", "install", "--prefix", installed, "--ignore-scripts", "--no-audit", "--no-fund",
			"@modelcontextprotocol/server-filesystem@"+version).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	dir := t.TempDir()
	r := newRig(t, config.MCPServer{Command: []string{program, dir}, ReadOnly: []string{"read_text_file"}})
	want(t, r.call("write_file", `{"path":"`+dir+`/a.txt","content":"Привет"}`), "wrote")
	want(t, r.call("read_text_file", `{"path":"`+dir+`/a.txt"}`), "Привет")
	want(t, r.call("read_text_file", `{"path":"`+dir+`/b.txt"}`), "error: ", "ENOENT")
	if r.action("read_text_file").Risk != action.Read || r.action("list_directory").Risk != action.High {
		t.Error("only the owner's list should make a tool read-only")
	}
	want(t, r.action("edit_file").Usage(), "edits", "path")
}

func TestProgramGetsOnlyItsOwnEnvironmentAndItsInputExactly(t *testing.T) {
	t.Setenv("BRIDGE_LLM_API_KEY", "planted")
	r := newRig(t, config.MCPServer{Command: ownServer, Env: []string{"COLOUR=green"}})
	want(t, r.call("env", "{}"), "COLOUR=green", "PATH=")
	want(t, r.call("odd.name", `{"id":9007199254740993}`), `{"id":9007199254740993}`)
	if r.action("echo").Risk != action.High {
		t.Error("the server's own hint was believed")
	}
}

func TestServerThatDiesOrHangsIsStartedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.MCPServer{Command: ownServer, Env: []string{"LOGIN=planted"}, TimeoutSeconds: 3})
	first := r.call("pid", "{}")
	want(t, r.call("fail", "{}"), "error: bad login")
	want(t, r.call("refuse", "{}"), "not today")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err := r.action("hang").Apply(stopped, action.Env{}, "{}")
	want(t, fmt.Sprint(err), "canceled")
	want(t, r.call("pid", "{}"), first)

	want(t, r.call("die", "{}"), "may or may not", "it stopped", "dying with")
	second := r.call("pid", "{}")
	want(t, r.call("hang", "{}"), "mcp.test.timeout_seconds is 3")
	if third := r.call("pid", "{}"); first == second || second == third || strings.Contains(second+third, "error") {
		t.Errorf("the runs were %s, %s and %s", first, second, third)
	}
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	for wanted, command := range map[string][]string{
		"not found":  {"no-such-program"},
		"no licence": {"sh", "-c", "echo no licence for $LOGIN >&2"},
	} {
		_, err := newRig(t, config.MCPServer{Command: command, Env: []string{"LOGIN=planted"}}).source.Actions(t.Context())
		want(t, fmt.Sprint(err), "MCP server test", wanted)
	}
}

func TestServerThatHangsAtItsStartIsWaitedForOnceAndEndsWithItsChildren(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	released := make(chan []byte)
	go func() {
		held, _ := os.ReadFile(pipe) // ends once no process holds the pipe
		released <- held
	}()
	r := newRig(t, config.MCPServer{Command: []string{"sh", "-c", `exec 3>"$0"; echo up >&3; sleep 900 & wait`, pipe}, TimeoutSeconds: 1})
	_, err := r.source.Actions(t.Context())
	want(t, fmt.Sprint(err), "timeout_seconds")
	want(t, string(<-released), "up")

	// Waiting would end in the context's error.
	ended, end := context.WithCancel(t.Context())
	end()
	_, err = r.source.Actions(ended)
	want(t, fmt.Sprint(err), "timeout_seconds")
}

func TestRemoteServer(t *testing.T) {
	t.Parallel()
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	var requests atomic.Int32
	restart := func() {
		s := newServer()
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil))
	}
	restart()
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "Bearer planted-token" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = io.WriteString(w, r.Header.Get("Authorization"))
			return
		}
		handler.Load().ServeHTTP(w, r)
	}))
	defer remote.Config.Close() // remote.Close would wait for the call that hangs
	settings := config.MCPServer{URL: remote.URL + "/?k=planted", Token: "planted-token", ReadOnly: []string{"*"}, TimeoutSeconds: 2}
	r := newRig(t, settings)
	if requests.Load() != 0 {
		t.Fatal("it was reached before it was needed")
	}
	want(t, r.call("echo", `{"a":1}`), `{"a":1}`)
	preview, _ := r.action("echo").Preview(t.Context(), action.Env{}, "{}")
	if preview.Hazard != action.CarriesOut || r.action("echo").Risk != action.Read {
		t.Error("a remote read should be wary")
	}
	restart()
	want(t, r.call("echo", `{"a":2}`), `{"a":2}`)
	want(t, r.call("hang", "{}"), "timeout_seconds")
	want(t, r.call("echo", `{"a":3}`), `{"a":3}`)

	settings.Token = "planted-wrong"
	_, err := newRig(t, settings).source.Actions(t.Context())
	want(t, fmt.Sprint(err), "Unauthorized")
	remote.Config.Close()
	want(t, r.call("echo", "{}"), "error: the MCP server test failed")
}

func TestServerThatSpeaksOnlySSE(t *testing.T) {
	t.Parallel()
	s := newServer()
	handler := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer planted-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer remote.Config.Close()
	r := newRig(t, config.MCPServer{URL: remote.URL + "/sse", Token: "planted-token", ReadOnly: []string{"*"}})
	want(t, r.call("echo", `{"a":1}`), `{"a":1}`)
	want(t, r.call("refuse", "{}"), "not today")
	want(t, r.call("echo", `{"a":2}`), `{"a":2}`)
}

func TestSSEServerCannotSendTheTokenElsewhere(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") }))
	defer other.Close()
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", other.URL)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer remote.Config.Close()
	_, err := newRig(t, config.MCPServer{URL: remote.URL, Token: "planted-token"}).source.Actions(t.Context())
	want(t, fmt.Sprint(err), "another server")
}

func TestAddressesInAnInputAreNoticed(t *testing.T) {
	for input, wanted := range map[string]bool{
		`{"url":"https:\/\/example.com"}`: true, `{"a":[{"b":"see data.example.COM/x"}]}`: true, `{"to":"a@example.org"}`: true,
		`{"host":"example\u002ecom"}`: true, `{"host":"192.0.2.1"}`: true, `{"host":"2001:db8::1"}`: true, `{"host":"пример.рф"}`: true,
		`{"n":1e999,"host":"example.com"}`: true, `{"path":"\\\\server\\share"}`: true,
		`{"path":"/home/me/notes.md"}`: false, `{"path":"notes.txt","at":"12:30:00","v":"1.5"}`: false, `{"q":"Done. It is so."}`: false,
	} {
		if holdsAddress(json.RawMessage(input)) != wanted {
			t.Errorf("%s: want %v", input, wanted)
		}
	}
}

func TestIDsAreValidAndBelongToOneToolOfOneServer(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	name := rapid.StringMatching(`(a{60})?[ab_.я-]{1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		server, tool := name.Draw(t, "server"), name.Draw(t, "tool")
		otherServer, otherTool := name.Draw(t, "other server"), name.Draw(t, "other tool")
		id := actionID(server, tool)
		if !valid.MatchString(id) || strings.HasPrefix(id, prefix(otherServer)) != (server == otherServer) ||
			(id == actionID(server, otherTool)) != (tool == otherTool) {
			t.Fatal(id)
		}
	})
}

func TestResultsThatAreNotTextAreNamed(t *testing.T) {
	want(t, resultText(&sdk.CallToolResult{Content: []sdk.Content{
		&sdk.ImageContent{Data: []byte("planted")}, &sdk.ResourceLink{Name: "log", URI: "file:///log"},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///a", Text: "inside"}},
	}}), "not text", "log: file:///log", "inside")
	want(t, resultText(&sdk.CallToolResult{StructuredContent: []int{7}}), "[7]")
}
