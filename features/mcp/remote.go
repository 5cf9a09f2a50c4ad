package mcp

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/config"
	"bridge/internal/text"
)

// openRemote opens a session by streamable HTTP, or else by the older SSE transport.
func (l *connection) openRemote(client *sdk.Client, settings config.MCPServer) (*sdk.ClientSession, error) {
	address, err := url.Parse(settings.URL)
	if err != nil {
		return nil, err
	}
	web := &http.Client{Transport: oneServer{address, settings.Token}}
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
}

func (s oneServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; !sameServer(s.address, to) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, text.Errorf("it sends its calls on to another server, %s", to.Scheme+"://"+to.Host)
	}
	if s.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+s.token)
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
