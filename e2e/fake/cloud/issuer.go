// Package cloud plays the sign-in and the calendar of Google and of Microsoft on loopback, by their documentation.
package cloud

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"bridge/e2e/fake/mail"
)

// The client, and the scopes that the providers know.
const (
	ClientID       = "client-for-tests"
	GoogleMail     = "https://mail.google.com/"
	GoogleCalendar = "https://www.googleapis.com/auth/calendar"
	OutlookMail    = "https://outlook.office.com/IMAP.AccessAsUser.All"
	GraphCalendar  = "https://graph.microsoft.com/Calendars.ReadWrite"
)

// Issuer is a provider's OAuth server. Microsoft's gives a token for one resource at a time, and a new refresh token each time.
type Issuer struct {
	URL string
	// Unticked is a scope that the person leaves out. Apart refuses to ask for two resources at once.
	Unticked string
	Apart    bool

	microsoft bool
	mu        sync.Mutex
	consented []string
	// codes has the query of each sign-in, and refresh the scopes of the access token that each refresh token came with.
	codes   map[string]url.Values
	refresh map[string][]string
	// calendarToken is the one that the calendar takes.
	calendarToken string
}

func newIssuer(t testing.TB, microsoft bool) *Issuer {
	i := &Issuer{microsoft: microsoft, codes: map[string]url.Values{}, refresh: map[string][]string{}}
	i.URL = serve(t, http.HandlerFunc(i.token))
	return i
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Grant returns a refresh token, as if the person had signed in.
func (i *Issuer) Grant(scopes ...string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.consented = scopes
	return i.newRefreshToken(scopes[:1])
}

func (i *Issuer) newRefreshToken(scopes []string) string {
	token := "refresh-" + rand.Text()
	i.refresh[token] = scopes
	return token
}

// Revoke ends the calendar's present access token before its time.
func (i *Issuer) Revoke() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.calendarToken = ""
}

// SignIn plays the person on the sign-in page, and returns the address that the browser is sent to.
func (i *Issuer) SignIn(page string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	_, raw, _ := strings.Cut(page, "?")
	query, _ := url.ParseQuery(raw)
	scopes, back := strings.Fields(query.Get("scope")), query.Get("redirect_uri")+"/?state="+query.Get("state")
	switch {
	case query.Get("client_id") != ClientID || query.Get("code_challenge_method") != "S256" || query.Get("response_type") != "code",
		i.microsoft && !strings.HasPrefix(back, "http://localhost"), !i.microsoft && query.Get("access_type") != "offline":
		return back + "&error=invalid_request"
	case i.Apart && resources(scopes) > 1:
		return back + "&error=invalid_scope"
	}
	i.consented = append(i.consented, slices.DeleteFunc(scopes, func(s string) bool { return s == i.Unticked })...)
	code := rand.Text()
	i.codes[code] = query
	return back + "&code=" + code
}

func resources(scopes []string) int {
	hosts := map[string]bool{}
	for _, scope := range scopes {
		if address, err := url.Parse(scope); err == nil && address.Host != "" {
			hosts[address.Host] = true
		}
	}
	return len(hosts)
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	refuse := func(code string) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, code, r.PostFormValue("refresh_token"))
	}
	scopes, known := i.refresh[r.PostFormValue("refresh_token")]
	first := r.PostFormValue("grant_type") == "authorization_code"
	if first {
		asked := i.codes[r.PostFormValue("code")]
		delete(i.codes, r.PostFormValue("code"))
		scopes = strings.Fields(asked.Get("scope"))
		known = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.PostFormValue("redirect_uri")
	}
	if !i.microsoft {
		scopes = i.consented
	} else if named := strings.Fields(r.PostFormValue("scope")); len(named) > 0 {
		scopes = named
	}
	switch {
	case r.PostFormValue("client_id") != ClientID:
		refuse("invalid_client")
	case !first && r.PostFormValue("grant_type") != "refresh_token":
		refuse("unsupported_grant_type")
	case i.microsoft && resources(scopes) > 1:
		refuse("invalid_request")
	case !known || !slices.Contains(i.consented, scopes[0]):
		refuse("invalid_grant")
	default:
		_ = json.NewEncoder(w).Encode(i.issue(scopes, first))
	}
}

type issued struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token,omitempty"`
	Type    string `json:"token_type"`
	Scope   string `json:"scope"`
	Expires int    `json:"expires_in"`
}

func (i *Issuer) issue(scopes []string, first bool) issued {
	token := issued{Access: mail.AccessToken, Type: "Bearer", Scope: strings.Join(scopes, " "), Expires: 3600}
	if i.microsoft && slices.Contains(scopes, "offline_access") || !i.microsoft && first {
		token.Refresh = i.newRefreshToken(scopes)
	}
	if slices.Contains(scopes, GraphCalendar) {
		token.Access = "graph-access-token-for-tests"
	}
	if slices.Contains(scopes, GraphCalendar) || slices.Contains(scopes, GoogleCalendar) {
		i.calendarToken = token.Access
	}
	return token
}

func (i *Issuer) admits(r *http.Request) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.calendarToken != "" && r.Header.Get("Authorization") == "Bearer "+i.calendarToken
}
