// Package oauth renews OAuth tokens.
package oauth

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// Refresh trades a refresh token for a new token, which keeps the old refresh token unless the server replaces it.
// Unlike the library's own refresh, it names the client's scopes and sends any further parameters.
func Refresh(ctx context.Context, client oauth2.Config, refreshToken string, further url.Values) (*oauth2.Token, error) {
	request := clientcredentials.Config{
		ClientID: client.ClientID, ClientSecret: client.ClientSecret, Scopes: client.Scopes,
		TokenURL: client.Endpoint.TokenURL, AuthStyle: client.Endpoint.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}},
	}
	maps.Copy(request.EndpointParams, further)
	return request.Token(Context(ctx))
}

// Context gives the OAuth library a client that follows no redirect, which would carry secrets to another server.
func Context(ctx context.Context) context.Context {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: time.Minute, CheckRedirect: stay})
}
