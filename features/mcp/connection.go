package mcp

import (
	"context"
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
	transport, err := l.start(settings)
	if err != nil {
		return nil, err
	}
	return client.Connect(l.life, transport, nil)
}

// start does not use the SDK's CommandTransport, which would leave the children of a launcher
// such as npx running.
func (l *connection) start(settings config.MCPServer) (sdk.Transport, error) {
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
	return &sdk.IOTransport{Reader: stdout, Writer: stdin}, nil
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
