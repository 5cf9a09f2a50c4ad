package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/internal/redact"
	"bridge/internal/text"
)

var (
	errStopped = text.Errorf("it stopped")
	errLate    = text.Errorf("it did not answer in time")
)

// server keeps one connection alive, from the first time that it is needed.
type server struct {
	config.MCPServer
	name   string
	tokens *tokens
	// life ends with Bridge, and running counts the connections that have not ended yet.
	life    context.Context
	running *sync.WaitGroup

	mu         sync.Mutex
	connection *connection
	// actions outlast a connection, so that a server's death does not change the prompt.
	actions []*action.Action
	// hung says that the last start timed out.
	hung bool
}

// list starts the server only if its tools are not known yet.
func (s *server) list(ctx context.Context) ([]*action.Action, error) {
	actions, hung := s.known()
	if actions != nil {
		return actions, nil
	}
	l := s.current()
	// Every step of a dialog that has loaded the server comes here, and must not wait again.
	if hung {
		return nil, s.explain(errLate)
	}
	if err := l.wait(ctx); err != nil {
		return nil, s.explain(err)
	}
	actions, _ = s.known()
	return actions, nil
}

func (s *server) known() (actions []*action.Action, hung bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.actions, s.hung
}

// current returns the connection, which is a new one if the last has ended.
func (s *server) current() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connection == nil || s.connection.life.Err() != nil {
		l := &connection{ready: make(chan struct{}), tokens: s.tokens}
		l.life, l.end = context.WithCancelCause(s.life)
		s.connection = l
		s.running.Go(func() { s.open(l) })
	}
	return s.connection
}

func (s *server) open(l *connection) {
	defer l.running.Wait()
	defer close(l.ready)
	defer s.watch(l).Stop()
	tools, err := l.connect(s.MCPServer)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hung = errors.Is(context.Cause(l.life), errLate)
	if err != nil {
		l.end(err)
	} else {
		s.actions = s.actionsOf(tools)
	}
}

// watch gives up on a connection unless the timer is stopped in time.
func (s *server) watch(l *connection) *time.Timer {
	return time.AfterFunc(time.Duration(s.TimeoutSeconds)*time.Second, func() { l.end(errLate) })
}

func (s *server) call(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	result, err := s.try(ctx, params)
	// A remote server that has restarted refuses the old session, without running the tool.
	if errors.Is(err, sdk.ErrSessionMissing) {
		result, err = s.try(ctx, params)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return result, nil
}

func (s *server) try(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	l := s.current()
	if err := l.wait(ctx); err != nil {
		return nil, err
	}
	defer s.watch(l).Stop()
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	result, err := l.session.CallTool(bounded, params)
	_, refused := errors.AsType[*jsonrpc.Error](err)
	_, cutOff := errors.AsType[*url.Error](err)
	if err == nil || ctx.Err() != nil || refused && !cutOff && l.life.Err() == nil {
		return result, err
	}
	l.end(fmt.Errorf("%w (%w)", errStopped, err))
	if errors.Is(err, sdk.ErrSessionMissing) {
		return nil, err
	}
	return nil, text.Errorf("the call may or may not have had its effect, and the next one starts afresh: %w", l.failure())
}

func (s *server) explain(err error) error {
	if errors.Is(err, errLate) {
		err = text.Errorf("%w (mcp.%s.timeout_seconds is %d)", err, s.name, s.TimeoutSeconds)
	}
	// An error that held a secret becomes plain text, so it can no longer be translated.
	if said := s.hideSecrets(err.Error()); said != err.Error() {
		err = errors.New(said)
	}
	return trust.Outside.Wrap(text.Errorf("the MCP server %s failed: %v", s.name, err))
}

// hideSecrets takes the server's secrets out of what it or a library has said.
func (s *server) hideSecrets(said string) string {
	hidden := config.Config{MCP: map[string]config.MCPServer{s.name: s.MCPServer}}.Secrets()
	hidden = append(hidden, s.tokens.known()...)
	if address, err := url.Parse(s.URL); err == nil {
		hidden = append(hidden, address.RawQuery)
	}
	for _, pair := range s.Env {
		if _, value, _ := strings.Cut(pair, "="); len(value) >= 6 { // a shorter one would blot out ordinary words
			hidden = append(hidden, value)
		}
	}
	return redact.Strict(hidden).Known(said)
}
