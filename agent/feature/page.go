package feature

import (
	"context"
	"html/template"
	"io"
	"net/url"
	"time"

	"bridge/agent/action"
	"bridge/channels"
)

// Page is a page of the web console. It only reads: its forms post to /do/ACTION.
//
// If Path names a place, such as "#sidebar", it is a part of the console's own pages; docs/console.md lists the places.
// A part has no Title, needs no Show if it reads nothing, and finds the path of its page in the query's "on".
type Page struct {
	// Title is a key of the catalogue, marked with text.Key.
	Path, Title string
	// Icon is the path of its tab's picture, which is 24 units wide.
	Icon string
	// Order places its tab. The console's own are Chat at 10, Actions at 20, Context at 110 and Settings at 200.
	Order int
	// Capability, if not empty, names the one without which the page is absent.
	Capability string
	// Template is the source of its content, which may use the console's shared templates.
	Template string
	Show     Show
}

// Download serves files at /download/NAME. The console takes the secrets out of them.
type Download struct {
	Name string
	// Open checks that env may read the file. Its error is shown.
	Open func(context.Context, action.Env, url.Values) (channels.File, error)
}

// Upload is the part of an action's input that a form's file becomes. Its blob lasts an hour.
type Upload struct {
	Name string `json:"name"`
	Blob string `json:"blob"`
	Size int64  `json:"size"`
}

// Show writes a page's content with its parsed template.
type Show func(ctx context.Context, env action.Env, query url.Values, t *template.Template, w io.Writer) error

// View is what a page's template is given.
type View[T any] struct {
	action.Env
	Page T
}

// When words a time in the person's zone and language.
func (v View[T]) When(t time.Time) string { return v.Say.Time(t.In(v.Zone), "2 Jan 2006, 15:04") }

// Showing makes a page's Show. An [action.Refusal] from load is shown, and a missing row is a 404.
func Showing[T any](load func(context.Context, action.Env, url.Values) (T, error)) Show {
	return func(ctx context.Context, env action.Env, query url.Values, t *template.Template, w io.Writer) error {
		page, err := load(ctx, env, query)
		if err != nil {
			return err
		}
		return t.Execute(w, View[T]{env, page})
	}
}
