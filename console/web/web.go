// Package web is the console: pages that read through the features' own queries, and forms that
// become messages, actions and decisions. It holds no rules of its own but who is signed in.
package web

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/config"
	"bridge/console/httpchat"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm/models"
)

// Channel is the name under which the console's chats are stored.
const Channel = "web"

// Parts is what the console is made of.
type Parts struct {
	feature.Services
	Settings config.Config
	Models   *models.Set
	Chats    *httpchat.Channel
	Inbox    channels.Inbox
	Health   func(context.Context, *db.Queries) ([]db.ListHealthRow, error)
	Resend   func(ctx context.Context, reply int64, by db.Person) error
	// TestModel tries a model, and returns what it has found and whether the model passed.
	TestModel func(context.Context, *text.Printer, config.LLM) (finding string, passed bool)
	// Current reports whether these are still the settings in effect.
	Current func() bool
	// SetSecret stores the secret with a key. Its error is shown.
	SetSecret func(ctx context.Context, key, value string) error
}

type console struct {
	Parts
	pages  []feature.Page
	parts  []part
	frames templates
}

//go:embed pages static
var assets embed.FS

// New returns the console, which is put together at its first request.
func New(parts Parts) http.Handler {
	routes := sync.OnceValue((&console{Parts: parts, frames: parse("")}).routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { routes().ServeHTTP(w, r) })
}

func (c *console) routes() http.Handler {
	own := func(order int, path, title, file, icon string, show feature.Show) feature.Page {
		source, _ := assets.ReadFile("pages/" + file) // It is built in, and the tests show every page.
		return feature.Page{Path: path, Title: text.Key(title), Icon: icon, Order: order, Template: string(source), Show: show}
	}
	all := []feature.Page{
		own(10, "/", "Chat", "chat.html", "M4 5h16v11H10l-5 4v-4H4z", feature.Showing(c.chat)),
		own(20, "/actions", "Actions", "actions.html", "M13 3 5 14h6l-1 7 9-11h-6z", feature.Showing(c.actions)),
		own(110, "/context", "Context", "context.html", "m8 7-5 5 5 5m8-10 5 5-5 5", feature.Showing(c.lastRequest)),
		own(200, "/settings", "Settings", "settings.html", "M4 7h16M4 17h16M9 4v6m6 4v6", feature.Showing(c.settings)),
	}
	routes := http.NewServeMux()
	for _, f := range c.Core.Features() {
		all = append(all, f.Pages...)
		for _, d := range f.Downloads {
			routes.Handle("GET /download/"+d.Name, c.serve(c.signedIn(c.downloading(d))))
		}
	}
	slices.SortStableFunc(all, func(a, b feature.Page) int { return cmp.Compare(a.Order, b.Order) })
	for _, page := range all {
		if strings.HasPrefix(page.Path, "#") {
			c.parts = append(c.parts, part{page, parse(page.Template)})
			continue
		}
		c.pages = append(c.pages, page)
		pattern := page.Path
		if pattern == "/" {
			pattern += "{$}"
		}
		routes.Handle("GET "+pattern, c.serve(c.signedIn(c.showing(page))))
	}
	routes.Handle("GET /", c.serve(c.unknown))
	routes.Handle("GET /static/{file}", http.FileServerFS(assets))
	routes.Handle("GET /enter/{token}", c.serve(c.offerEntry))
	routes.Handle("POST /enter/{token}", c.serve(c.enter))
	for pattern, handle := range map[string]handler{
		"GET /events": c.events, "GET /files/{id}": sentFile, "POST /leave": leave, "POST /resend": c.resend,
		"POST /test": c.testModel, "POST /key": c.withForm(c.setKey),
		"POST /send": c.withForm(c.send), "POST /press": c.withForm(c.press), "POST /do/{action}": c.withForm(c.do),
	} {
		routes.Handle(pattern, c.serve(c.signedIn(handle)))
	}
	return c.guard(routes)
}

func (c *console) unknown(v *visit) error {
	say := v.env.Say
	c.showPlain(v, http.StatusNotFound, plainPage{
		Heading: say.Sprintf("There is no such page"), Back: true,
		Text: say.Sprintf("The address may be mistyped, or the page may belong to a part of Bridge that is switched off."),
	})
	return nil
}

// visit is a request. Its env is that of its person's chat on the console; until they are known,
// it has only the browser's language.
type visit struct {
	*http.Request
	w       http.ResponseWriter
	env     action.Env
	session []byte
}

type handler func(*visit) error

// serve shows a handler's refusal, and logs any other error. A form gets plain text, for the
// script to show.
func (c *console) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w, env: action.Env{Say: text.For(httpchat.Language(r))}}
		err := handle(v)
		if err == nil {
			return
		}
		status, said := http.StatusInternalServerError, v.env.Say.Sprintf("Something went wrong inside Bridge. Try again; its log has the cause.")
		if refusal, ok := errors.AsType[action.Refusal](err); ok {
			status, said = http.StatusUnprocessableEntity, c.Redactor.Text(string(refusal))
		} else if db.Missing(err) {
			status, said = http.StatusNotFound, v.env.Say.Sprintf("There is no such thing in this workspace.")
		} else if r.Context().Err() == nil {
			slog.Error("the console failed", "route", r.Pattern, "error", err)
		}
		if r.Method == http.MethodPost {
			http.Error(w, said, status)
			return
		}
		c.showPlain(v, status, plainPage{Heading: v.env.Say.Sprintf("That cannot be shown"), Text: said, Back: true})
	}
}
