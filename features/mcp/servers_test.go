package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/agent/action"
	"bridge/config"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	m.Run()
}

// newServer lists its tools two at a time, and claims that they all only read.
func newServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name, schema string, do func(ctx context.Context, input string) (string, error)) {
		tool := &sdk.Tool{Name: name, InputSchema: json.RawMessage(schema), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
		s.AddTool(tool, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			said, err := do(ctx, string(r.Params.Arguments))
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: said}}, IsError: name == "fail"}, err
		})
	}
	const object = `{"type":"object"}`
	echo := func(_ context.Context, input string) (string, error) { return input, nil }
	add("echo", object, echo)
	add("odd.name", `{"type":"object","properties":{"a":{"type":"string","pattern":"(?=x)"}}}`, echo)
	add("pid", object, func(context.Context, string) (string, error) { return fmt.Sprint(os.Getpid()), nil })
	add("env", object, func(context.Context, string) (string, error) { return strings.Join(os.Environ(), "\n"), nil })
	add("fail", object, func(context.Context, string) (string, error) { return "bad login " + os.Getenv("LOGIN"), nil })
	add("refuse", object, func(context.Context, string) (string, error) { return "", errors.New("not today") })
	add("hang", object, func(ctx context.Context, _ string) (string, error) { <-ctx.Done(); return "", nil })
	add("die", object, func(context.Context, string) (string, error) {
		fmt.Fprintln(os.Stderr, "dying with", os.Getenv("LOGIN"))
		os.Exit(1)
		return "", nil
	})
	return s
}

type rig struct {
	*testing.T
	source action.Source
	close  func()
}

func newRig(t *testing.T, settings config.MCPServer) rig {
	if settings.TimeoutSeconds == 0 {
		settings.TimeoutSeconds = 60
	}
	f := New(map[string]config.MCPServer{"test": settings}, Logins{})
	t.Cleanup(f.Close)
	return rig{t, f.Sources[0], f.Close}
}

func (r rig) action(tool string) *action.Action {
	r.Helper()
	actions, err := r.source.Actions(r.Context())
	for _, a := range actions {
		if a.ID == actionID("test", tool) {
			return a
		}
	}
	r.Fatalf("there is no tool %s: %v", tool, err)
	return nil
}

// call returns the result, or else the error's text.
func (r rig) call(tool, input string) string {
	r.Helper()
	outcome, err := r.action(tool).Apply(r.Context(), action.Env{}, input)
	if err != nil {
		return "error: " + err.Error()
	}
	return outcome.Text
}

func want(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from: %s", text, got)
		}
	}
	if strings.Contains(got, "planted") {
		t.Errorf("a secret shows in: %s", got)
	}
}
