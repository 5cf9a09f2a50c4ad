package mailsetup

import (
	"context"
	"crypto/rand"
	"strings"

	"golang.org/x/oauth2"

	"bridge/internal/mailio"
	"bridge/internal/oauth"
	"bridge/internal/pasted"
	"bridge/internal/questions"
	"bridge/internal/text"
)

// RedirectURL is where the browser is sent with the code. Nothing listens there: the person
// copies the address, so the browser can be on any machine.
const RedirectURL = "http://127.0.0.1:8471"

// askOAuth obtains the first refresh token. It returns an error if the provider gives none.
func (in *interview) askOAuth(ctx context.Context, preset mailio.Preset) error {
	s := &in.settings
	client := oauth2.Config{Endpoint: preset.OAuth, Scopes: preset.Scopes, RedirectURL: RedirectURL}
	s.OAuthTokenURL = ""
	if preset.Name == "" {
		in.askEndpoints(ctx, &client)
		s.OAuthTokenURL = client.Endpoint.TokenURL
	}
	in.say(preset.OAuthHelp)
	withCalendar := in.wantsCalendar(ctx, preset)
	in.askLine(ctx, "OAuth client id", &s.OAuthClientID, nil)
	s.OAuthClientSecret = in.secret(ctx, "OAuth client secret (empty if it has none)")
	if in.err != nil {
		return in.err
	}
	client.ClientID, client.ClientSecret = s.OAuthClientID, s.OAuthClientSecret
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	signIn := in.signInByAddress
	if client.Endpoint.DeviceAuthURL != "" {
		signIn = in.signInByCode
	}
	if withCalendar {
		signIn = func(ctx context.Context, client oauth2.Config) (*oauth2.Token, error) {
			return in.signInWithCalendar(ctx, client, preset)
		}
	}
	token, err := signIn(oauth.Context(ctx), client)
	if err != nil {
		return mailio.TokenError(err)
	}
	s.OAuthRefreshToken = token.RefreshToken
	if token.RefreshToken == "" {
		return text.Errorf("the provider gave no refresh token; allow the client offline access")
	}
	return nil
}

func (in *interview) askEndpoints(ctx context.Context, client *oauth2.Config) {
	address := &client.Endpoint.AuthURL
	if in.choose(ctx, "How does the provider sign devices in?", "By a redirect to "+RedirectURL, "By a device code") == 1 {
		address = &client.Endpoint.DeviceAuthURL
	}
	in.askLine(ctx, "Its authorization URL for that", address, mailio.CheckTokenURL)
	in.askLine(ctx, "Its token URL", &client.Endpoint.TokenURL, mailio.CheckTokenURL)
	var scopes string
	in.askLine(ctx, "The scopes for IMAP and SMTP", &scopes, nil)
	client.Scopes = strings.Fields(scopes)
}

func (in *interview) signInByCode(ctx context.Context, client oauth2.Config) (*oauth2.Token, error) {
	device, err := client.DeviceAuth(ctx)
	if err != nil {
		return nil, err
	}
	in.prompter.Printf("On any device, open %s, enter the code %s, and sign in as %s.\n",
		device.VerificationURI, device.UserCode, in.settings.Address)
	return client.DeviceAccessToken(ctx, device)
}

func (in *interview) signInByAddress(ctx context.Context, client oauth2.Config) (*oauth2.Token, error) {
	return SignInByAddress(ctx, in.prompter, client, in.settings.Address)
}

// SignInByAddress runs the authorization code flow with PKCE. The person signs in to account on any device, and
// pastes the address that the browser is sent to. The options go with the exchange of the code.
func SignInByAddress(
	ctx context.Context, prompter questions.Prompter, client oauth2.Config, account string, options ...oauth2.AuthCodeOption,
) (*oauth2.Token, error) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	page := client.AuthCodeURL(state, oauth2.AccessTypeOffline, oauth2.ApprovalForce, oauth2.S256ChallengeOption(verifier),
		oauth2.SetAuthURLParam("login_hint", account))
	prompter.Printf("On any device, open this page and sign in as %s:\n\n%s\n\n"+
		"The browser then goes to a page that does not load. Copy that page's address.\n", account, page)
	var address string
	var answer pasted.Answer
	in := interview{prompter: prompter}
	in.askLine(ctx, "The address", &address, func(typed string) (err error) {
		answer, err = pasted.AnswerTo(page, typed)
		return err
	})
	if in.err != nil {
		return nil, in.err
	}
	if answer.Refusal != "" {
		return nil, answer.Refusal
	}
	return client.Exchange(oauth.Context(ctx), answer.Code, append(options, oauth2.VerifierOption(verifier))...)
}
