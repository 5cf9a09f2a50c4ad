package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"bridge/config"
	"bridge/db"
	"bridge/internal/oauth"
	"bridge/internal/pasted"
	"bridge/internal/secrets"
	"bridge/internal/text"
)

// RedirectURL is where the browser is sent with the code. Nothing listens there: the person
// copies the address, so the browser can be on any machine.
const RedirectURL = "http://127.0.0.1:8471/callback"

// Logins keeps the OAuth sign-ins to remote servers.
type Logins struct {
	DB  *db.DB
	Box *secrets.Box
}

// login is all that is needed to renew a token.
type login struct {
	ClientID, ClientSecret, Resource string
	Endpoint                         oauth2.Endpoint
	Token                            oauth2.Token
}

func (l Logins) save(ctx context.Context, q *db.Queries, name, address string, saved login) error {
	encoded, _ := json.Marshal(saved) // plain data always encodes
	return q.SaveMCPLogin(ctx, name, address, l.Box.SealBytes("mcp login "+name, encoded))
}

// SignIn finds a server's authorization server, registers there unless a client is given, and stores the sign-in.
// visit shows a page's address, and returns the one that the browser was sent on to.
func (l Logins) SignIn(
	ctx context.Context, name string, server config.MCPServer, client *oauthex.ClientCredentials, visit func(page string) (string, error),
) error {
	var resource string
	options := &auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: client, RedirectURL: RedirectURL, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			resource = pasted.Query(args.URL).Get("resource")
			address, err := visit(args.URL)
			if err != nil {
				return nil, err
			}
			answer, err := pasted.AnswerTo(args.URL, address)
			if err != nil {
				return nil, err
			} else if answer.Refusal != "" {
				return nil, answer.Refusal
			}
			return &auth.AuthorizationResult{Code: answer.Code, State: answer.State, Iss: answer.Issuer}, nil
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			signedIn := login{ClientID: c.ClientID, ClientSecret: c.ClientSecret, Resource: resource, Endpoint: c.Endpoint, Token: *token}
			return oauth2.StaticTokenSource(token), l.save(ctx, l.DB.Queries, name, server.URL, signedIn)
		},
	}
	if client == nil {
		options.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Bridge", RedirectURIs: []string{RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"},
		}}
	}
	handler, err := auth.NewAuthorizationCodeHandler(options)
	if err != nil {
		return err
	}
	request, response, err := challenge(ctx, server.URL) //nolint:bodyclose // Authorize does
	if err != nil {
		return err
	}
	return withoutResponse(handler.Authorize(ctx, request, response))
}

// challenge has a server refuse a request, since its refusal may say where to sign in.
func challenge(ctx context.Context, address string) (*http.Request, *http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	return request, response, err
}

// withoutResponse leaves out the token server's response, which may hold secrets.
func withoutResponse(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return text.Errorf("its OAuth server answered %s", cmp.Or(answer.ErrorCode, answer.Response.Status))
	}
	return err
}

// tokens gives one server's access token. It is safe for concurrent use.
type tokens struct {
	Logins
	name, address string

	mu      sync.Mutex
	current oauth2.Token
}

// access returns "" if nobody has signed in. refused is a token that the server has just refused, or "".
func (t *tokens) access(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.DB == nil || t.current.Valid() && t.current.AccessToken != refused {
		return t.current.AccessToken, nil
	}
	// A refresh that has begun is finished and stored, since it may retire the old token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	err := t.DB.InTx(ctx, func(tx *db.Tx) error {
		sealed, err := tx.LockMCPLogin(ctx, t.name, t.address)
		if db.Missing(err) {
			t.current = oauth2.Token{}
			return nil
		} else if err != nil {
			return err
		}
		encoded, err := t.Box.UnsealBytes("mcp login "+t.name, sealed)
		if err != nil {
			return err
		}
		var saved login
		if err := json.Unmarshal(encoded, &saved); err != nil {
			return err
		}
		if t.current = saved.Token; saved.Token.Valid() && saved.Token.AccessToken != refused || saved.Token.RefreshToken == "" {
			return nil
		}
		if saved.Token, err = saved.refresh(ctx); err != nil {
			return text.Errorf("%w; if that lasts, run `bridge login %s`", withoutResponse(err), t.name)
		}
		t.current = saved.Token
		return t.save(ctx, tx.Queries, t.name, t.address, saved)
	})
	return t.current.AccessToken, err
}

// known returns the tokens that must not be shown.
func (t *tokens) known() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return []string{t.current.AccessToken, t.current.RefreshToken}
}

// refresh names the resource, as MCP demands.
func (l login) refresh(ctx context.Context) (oauth2.Token, error) {
	client := oauth2.Config{ClientID: l.ClientID, ClientSecret: l.ClientSecret, Endpoint: l.Endpoint}
	token, err := oauth.Refresh(ctx, client, l.Token.RefreshToken, url.Values{"resource": {l.Resource}})
	if err != nil {
		return l.Token, err
	}
	return *token, nil
}
