package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// guardedServer is an MCP server with its own authorization server. It demands PKCE and the resource, and a
// refresh token works once.
type guardedServer struct {
	url   string
	tools http.Handler

	mu                                   sync.Mutex
	redirects                            []string
	challenge, accessToken, refreshToken string
	issued                               int
}

func newGuardedServer(t *testing.T) *guardedServer {
	tools := sdk.NewServer(&sdk.Implementation{Name: "guarded"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "whoami"}, func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, struct{}, error) {
		said := "You came with " + r.Extra.Header.Get("Authorization")
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: said}}}, struct{}{}, nil
	})
	g := &guardedServer{tools: sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *guardedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.admits(w, r) {
		g.tools.ServeHTTP(w, r)
	}
}

func (g *guardedServer) admits(w http.ResponseWriter, r *http.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.URL.Path == "/mcp" && g.accessToken != "" && r.Header.Get("Authorization") == "Bearer "+g.accessToken {
		return true
	}
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+g.url+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	case "/resource":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, g.url)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/a","token_endpoint":"%[1]s/t","registration_endpoint":"%[1]s/r",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, g.url)
	case "/r":
		var client struct {
			Redirects []string `json:"redirect_uris"`
		}
		_ = json.NewDecoder(r.Body).Decode(&client)
		g.redirects = client.Redirects
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"client7","token_endpoint_auth_method":"none"}`)
	case "/t":
		g.issue(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	return false
}

func (g *guardedServer) issue(w http.ResponseWriter, r *http.Request) {
	grant := r.FormValue("grant_type")
	byCode := grant == "authorization_code" && r.FormValue("code") == "code7" &&
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.challenge
	byRefresh := grant == "refresh_token" && g.refreshToken != "" && r.FormValue("refresh_token") == g.refreshToken
	if !byCode && !byRefresh || r.FormValue("client_id") != "client7" || r.FormValue("resource") != g.url+"/mcp" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	g.issued++
	g.challenge, g.accessToken, g.refreshToken = "", fmt.Sprint("access-heron-", g.issued), fmt.Sprint("refresh-heron-", g.issued)
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, g.accessToken, g.refreshToken)
}

// consent is the person at the sign-in page. It returns the address that their browser ends on.
func (g *guardedServer) consent(t *testing.T, page string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	address, err := url.Parse(page)
	succeed(t, err)
	asked := address.Query()
	if !slices.Contains(g.redirects, asked.Get("redirect_uri")) || asked.Get("code_challenge_method") != "S256" {
		t.Fatalf("the page is %s", page)
	}
	g.challenge = asked.Get("code_challenge")
	return asked.Get("redirect_uri") + "?code=code7&state=" + asked.Get("state")
}

func (g *guardedServer) revoke(refreshToo bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.accessToken = ""; refreshToo {
		g.refreshToken = ""
	}
}

func TestAnMCPServerIsSignedInToOnceAndItsTokensAreRenewedAndHidden(t *testing.T) {
	server := newGuardedServer(t)
	b, _, owner := onTelegram(t, "BRIDGE_MCP_DESK_URL="+server.url+"/mcp", "BRIDGE_MCP_DESK_READ_ONLY=*")
	const call = "/do mcp_desk__whoami {}"
	owner.ask(call, "bridge login desk")

	login := b.atTerminal("login", "desk")
	login.answer("The address", "")
	login.answer("", server.consent(t, regexp.MustCompile(`http\S+/a\?\S+`).FindString(b.log.String()))+"\r")
	login.wantCleanExit()
	owner.ask(call, "You came with")
	server.revoke(false)
	owner.ask(call, "You came with")

	// Another process goes on from the refresh token that the first has stored.
	server.revoke(false)
	b.ends(0, []string{"do", "mcp_desk__whoami", "{}"}, "You came with")
	owner.ask(call, "You came with")
	other := newGuardedServer(t)
	want(t, "another address", b.doing("mcp_desk__whoami", "{}", "BRIDGE_MCP_DESK_URL="+other.url+"/mcp"), "wants a sign-in")

	server.revoke(true)
	owner.ask(call, "invalid_grant", "bridge login desk")
	wantNot(t, "the chat, the log and the database", owner.transcript()+b.log.String()+b.dump(), "-heron-", inHex("-heron-"))
	b.ends(0, []string{"login", "desk", "--forget"}, "Removed")
}
