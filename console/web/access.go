package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/config"
	"bridge/console/httpchat"
	"bridge/db"
	"bridge/internal/text"
)

const (
	linkLife      = 15 * time.Minute
	sessionLife   = 30 * 24 * time.Hour
	cookieName    = "bridge_session"
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self' blob:; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// newToken makes a token in a form that package redact recognises, so that a quoted link reaches no model.
func newToken(ctx context.Context, q *db.Queries, person int64, isSession bool, life time.Duration) (string, error) {
	token := "bridge_" + rand.Text()[:26]
	return token, q.AddConsoleToken(ctx, db.AddConsoleTokenParams{
		Hash: hash(token), PersonID: person, IsSession: isSession, ExpiresAt: time.Now().Add(life),
	})
}

// Links makes sign-in links.
type Links struct {
	DB       *db.DB
	Settings config.HTTP
	// Bound returns where this process listens, or nil.
	Bound func() *string
}

// Make returns a link that signs a person in, once.
func (l Links) Make(ctx context.Context, q *db.Queries, person int64) (string, error) {
	host, _, _ := net.SplitHostPort(l.Settings.Listen)
	_, port, _ := net.SplitHostPort(*cmp.Or(l.Bound(), &l.Settings.Listen))
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	token, err := newToken(ctx, q, person, false, linkLife)
	return cmp.Or(l.Settings.PublicURL, "http://"+net.JoinHostPort(host, port)) + "/enter/" + token, err
}

// Feature is the command /console.
func (l Links) Feature() feature.Feature {
	return feature.Feature{Tidy: l.DB.PruneConsoleTokens, Commands: []command.Command{{
		Name: "console", Summary: "Get a link to the web console", AtOnce: true, Private: true,
		Run: func(ctx context.Context, req command.Request) (command.Response, error) {
			link, err := l.Make(ctx, req.DB, req.Person.ID)
			if err != nil {
				return command.Response{}, err
			}
			note := req.Say.Sprintf("This link signs you in to the console. It works once, for 15 minutes. Give it to nobody.")
			return command.Markdown(note + "\n\n<" + link + ">")
		},
	}}}
}

func hostOf(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }

// isPublic reports whether a request came for the host of http.public_url.
func (c *console) isPublic(r *http.Request) bool {
	_, public, isSet := strings.Cut(c.Settings.HTTP.PublicURL, "://")
	return isSet && hostOf(r.Host) == hostOf(public)
}

// guard refuses other sites' requests, and names that another site could point at this machine.
func (c *console) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	if public := c.Settings.HTTP.PublicURL; public != "" {
		_ = origins.AddTrustedOrigin(public) // the settings have been checked
	}
	next = origins.Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "X-DNS-Prefetch-Control": "off", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		host := hostOf(r.Host)
		isLocal := host == "localhost" || net.ParseIP(host).IsLoopback() || host != "" && host == hostOf(c.Settings.HTTP.Listen)
		if !isLocal && !c.isPublic(r) {
			say := text.For(httpchat.Language(r))
			http.Error(w, say.Sprintf("Bridge does not answer to this host name. To use it, set http.public_url."), http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// offerEntry leaves the link unused, since a preview or a mail scanner may be fetching it.
func (c *console) offerEntry(v *visit) error {
	say := v.env.Say
	person, err := c.DB.FindConsolePerson(v.Context(), hash(v.PathValue("token")), false)
	if err != nil {
		return c.askToSignIn(v, say.Sprintf("This link is used or expired"), err)
	}
	c.showPlain(v, http.StatusOK, plainPage{
		Heading: say.Sprintf("Sign in to Bridge"),
		Text:    say.Sprintf("This link signs this browser in as %s, for 30 days.", nameOf(say, person)), Enter: true,
	})
	return nil
}

func (c *console) enter(v *visit) error {
	ctx, link := v.Context(), hash(v.PathValue("token"))
	cookie := &http.Cookie{
		Name: cookieName, Path: "/", MaxAge: int(sessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: c.isPublic(v.Request) && strings.HasPrefix(c.Settings.HTTP.PublicURL, "https:"),
	}
	err := c.DB.InTx(ctx, func(tx *db.Tx) error {
		person, err := tx.FindConsolePerson(ctx, link, false)
		if err != nil {
			return err
		}
		if used, err := tx.DeleteConsoleToken(ctx, link); err != nil {
			return err
		} else if used == 0 {
			return db.ErrMissing
		}
		cookie.Value, err = newToken(ctx, tx.Queries, person.ID, true, sessionLife)
		if err != nil {
			return err
		}
		return httpchat.AdoptLanguage(v.Request, tx.Queries, &person)
	})
	if err != nil {
		return c.askToSignIn(v, v.env.Say.Sprintf("This link is used or expired"), err)
	}
	http.SetCookie(v.w, cookie)
	http.Redirect(v.w, v.Request, "/", http.StatusSeeOther)
	return nil
}

func leave(v *visit) error {
	if _, err := v.env.DB.DeleteConsoleToken(v.Context(), v.session); err != nil {
		return err
	}
	http.SetCookie(v.w, &http.Cookie{Name: cookieName, Path: "/", MaxAge: -1})
	http.Redirect(v.w, v.Request, "/", http.StatusSeeOther)
	return nil
}

// askToSignIn answers a missing link or session, and returns any other error.
func (c *console) askToSignIn(v *visit, heading string, err error) error {
	if !db.Missing(err) {
		return err
	}
	c.showPlain(v, http.StatusUnauthorized, plainPage{
		Heading: heading,
		Text:    v.env.Say.Sprintf("For a sign-in link, send /console to Bridge in a private chat, or run “bridge chat /console” on its server."),
	})
	return nil
}

func (c *console) signedIn(handle handler) handler {
	return func(v *visit) error {
		v.session = hash("")
		if cookie, err := v.Cookie(cookieName); err == nil {
			v.session = hash(cookie.Value)
		}
		person, err := c.DB.FindConsolePerson(v.Context(), v.session, true)
		if err != nil {
			return c.askToSignIn(v, v.env.Say.Sprintf("You are not signed in"), err)
		}
		if err := httpchat.AdoptLanguage(v.Request, c.DB.Queries, &person); err != nil {
			return err
		}
		v.env, err = c.envOf(v.Context(), person)
		v.env.Person, v.env.Say = person, text.For(person.Language)
		if err != nil {
			return err
		} else if !v.env.Policy.LetIn {
			return action.Refusal(v.env.Say.Sprintf("You no longer have access to this workspace."))
		}
		// A form may encode each byte as three.
		v.Body = http.MaxBytesReader(v.w, v.Body, c.maxUpload()+3*int64(c.Limits.MessageKiB)<<10)
		return handle(v)
	}
}

// envOf writes nothing once the chat exists, so that showing a page does not make open pages reload.
func (c *console) envOf(ctx context.Context, person db.Person) (action.Env, error) {
	chat, err := c.DB.FindChat(ctx, Channel, people.LocalAddress(person).Chat, "")
	if db.Missing(err) {
		return c.Core.LocalEnv(ctx, Channel, person)
	} else if err != nil {
		return action.Env{}, err
	}
	return c.Core.EnvIn(ctx, c.DB.Queries, chat.ID, person.ID)
}

func nameOf(say *text.Printer, person db.Person) string {
	if person.IsOwner {
		return cmp.Or(person.Name, say.Sprintf("the owner"))
	}
	return say.Sprintf("member %s", people.Label(person)) // they chose the name, which may be the owner's
}
