package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/config"
	"bridge/internal/child"
	"bridge/internal/text"
)

// maxTools bounds what one server adds to the prompt.
const maxTools = 1000

// connection is one run of a server's program, or one session with a remote server.
type connection struct {
	// life ends when the server dies or is given up on. That ends its processes and its calls.
	life context.Context
	end  context.CancelCauseFunc
	// ready closes once connect has returned.
	ready   chan struct{}
	session *sdk.ClientSession
	running sync.WaitGroup
	stderr  child.Output
	tokens  *tokens
}

// connect starts or reaches the server, and lists its tools.
func (l *connection) connect(settings config.MCPServer) (tools []*sdk.Tool, err error) {
	if l.session, err = l.open(settings); err != nil {
		return nil, err
	}
	context.AfterFunc(l.life, func() { _ = l.session.Close() })
	go func() {
		_ = l.session.Wait()
		l.end(errStopped)
	}()
	for tool, err := range l.session.Tools(l.life, nil) {
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
		if len(tools) > maxTools {
			return nil, text.Errorf("it lists more than %d tools", maxTools)
		}
	}
	return tools, nil
}

func (l *connection) open(settings config.MCPServer) (*sdk.ClientSession, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "bridge", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if settings.URL != "" {
		return l.openRemote(client, settings)
	}
	return l.openProgram(client, settings)
}

// openProgram does not use the SDK's CommandTransport, which would leave the children of a launcher
// such as npx running.
func (l *connection) openProgram(client *sdk.Client, settings config.MCPServer) (*sdk.ClientSession, error) {
	l.stderr.Keep = 700
	cmd := exec.Command(settings.Command[0], settings.Command[1:]...)
	cmd.Env = append(child.Env("HOME", "USER", "TMPDIR"), settings.Env...)
	cmd.Stderr = &l.stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	end, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	l.running.Go(func() {
		<-l.life.Done()
		stdin.Close() // the protocol's request to exit
		time.AfterFunc(time.Second, end)
		_ = cmd.Wait()
		end()
	})
	return client.Connect(l.life, &sdk.IOTransport{Reader: stdout, Writer: stdin}, nil)
}

// wait returns nil once the connection can be used.
func (l *connection) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ready:
	}
	if l.life.Err() != nil {
		return l.failure()
	}
	return nil
}

// failure says why a connection has ended, with what its program wrote to standard error.
func (l *connection) failure() error {
	l.running.Wait()
	if said := strings.TrimSpace(l.stderr.String()); said != "" {
		return text.Errorf("%w; it wrote: %s", context.Cause(l.life), said)
	}
	return context.Cause(l.life)
}

// openRemote opens a session by streamable HTTP, or else by the older SSE transport.
func (l *connection) openRemote(client *sdk.Client, settings config.MCPServer) (*sdk.ClientSession, error) {
	address, err := url.Parse(settings.URL)
	if err != nil {
		return nil, err
	}
	web := &http.Client{Transport: oneServer{address, settings.Token, l.tokens}}
	streamable := &sdk.StreamableClientTransport{Endpoint: settings.URL, HTTPClient: web, DisableStandaloneSSE: true}
	session, err := client.Connect(l.life, streamable, nil)
	if _, unreachable := errors.AsType[*url.Error](err); err == nil || unreachable || l.life.Err() != nil {
		return session, err
	}
	session, sseErr := client.Connect(l.life, &sdk.SSEClientTransport{Endpoint: settings.URL, HTTPClient: web}, nil)
	if sseErr != nil {
		return nil, text.Errorf("%w; and by the older SSE transport: %w", err, sseErr)
	}
	return session, nil
}

// oneServer adds the token to requests, and sends none elsewhere. By SSE, a server can name any
// address for the calls.
type oneServer struct {
	address *url.URL
	token   string
	// tokens serves if there is no token.
	tokens *tokens
}

func (s oneServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; !sameServer(s.address, to) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, text.Errorf("it sends its calls on to another server, %s", to.Scheme+"://"+to.Host)
	}
	if s.token != "" {
		return sendWith(request, s.token)
	}
	var refused string
	for range 2 {
		token, err := s.tokens.access(request.Context(), refused)
		if err != nil {
			return nil, err
		}
		response, err := sendWith(request, token)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		response.Body.Close()
		refused = token
	}
	return nil, text.Errorf("it wants a sign-in; run `bridge login %s`, or set its token", s.tokens.name)
}

// sendWith sends a copy of a request, which can so be sent again.
func sendWith(request *http.Request, token string) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// sameServer allows a step up from plain HTTP to HTTPS on the same host.
func sameServer(from, to *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(from.Scheme == to.Scheme && port(from) == port(to) || from.Scheme == "http" && to.Scheme == "https")
}
