package web

import (
	"context"
	"html/template"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/paging"
	"bridge/internal/text"
)

// functions are those that a template may call. The catalogue's test finds the keys that follow
// say and sayHTML; the latter is for a sentence with markup of its own.
func functions(say *text.Printer) template.FuncMap {
	return template.FuncMap{
		"say": say.Sprintf, "count": say.Number, "languages": text.Languages,
		"cost": text.Cost, "base": path.Base, "markdown": markdown, "diff": diff, "line": text.Line, "join": strings.Join,
		"lang":    func() string { return say.Tag },
		"sayHTML": func(key string) template.HTML { return template.HTML(text.Label(say, key)) },
		"label":   func(name string) string { return text.Label(say, name) },
		"explain": func(err error) string { return text.Explain(say, err) },
		"day":     func(t time.Time) string { return say.Time(t, "Mon 2 Jan") },
		"bytes":   func(n int64) string { return humanize.Bytes(uint64(n)) },
		"name":    func(person db.Person) string { return nameOf(say, person) },
	}
}

// templates parses a page, with what all pages share, when it is first shown in a language.
type templates map[*text.Printer]func() *template.Template

func parse(source string) templates {
	all := templates{}
	for _, say := range text.Languages() {
		all[say] = sync.OnceValue(func() *template.Template {
			shared := template.Must(template.New("").Funcs(functions(say)).ParseFS(assets, "pages/layout.html"))
			return template.Must(shared.New("page").Parse(source))
		})
	}
	return all
}

// plainPage is a page without tabs, for signing in or for an error.
type plainPage struct {
	Heading, Text string
	Enter, Back   bool
}

func (c *console) showPlain(v *visit, status int, d plainPage) {
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_ = c.frames[v.env.Say]().ExecuteTemplate(v.w, "plain", d) // the client may have gone
}

// frame is what the layout around a page shows.
type frame struct {
	action.Env
	Here    feature.Page
	Tabs    []feature.Page
	Waiting int
	Sidebar template.HTML
	// Card is the one that a form has just led to.
	Card    *card
	Content template.HTML
}

func (c *console) permitted(env action.Env, page feature.Page) bool {
	capability, known := c.Core.Cards().Capability(page.Capability)
	return page.Capability == "" || known && env.May(capability)
}

// part is a feature's piece of one of the console's own pages. Its Path names a place, such as "#sidebar".
type part struct {
	feature.Page
	parsed templates
}

// partsIn returns the parts that fill a place.
type partsIn func(place string) (template.HTML, error)

// partsOn shows parts on the page with a path, which they get as "on" in their query. One without a Show needs no data.
func (c *console) partsOn(ctx context.Context, env action.Env, path string) partsIn {
	return func(place string) (_ template.HTML, err error) {
		var content strings.Builder
		for _, p := range c.parts {
			switch {
			case err != nil || p.Path != place || !c.permitted(env, p.Page):
			case p.Show == nil:
				err = p.parsed[env.Say]().Execute(&content, env)
			default:
				err = p.Show(ctx, env, url.Values{"on": {path}}, p.parsed[env.Say](), &content)
			}
		}
		return template.HTML(content.String()), err
	}
}

func (c *console) showing(page feature.Page) handler {
	parsed := parse(page.Template)
	return func(v *visit) error {
		if !c.permitted(v.env, page) {
			return db.ErrMissing
		}
		ctx, query := v.Context(), v.URL.Query()
		var content strings.Builder
		if err := page.Show(ctx, v.env, query, parsed[v.env.Say](), &content); err != nil {
			return err
		}
		f := frame{Env: v.env, Here: page, Content: template.HTML(content.String())}
		f.Tabs = slices.DeleteFunc(slices.Clone(c.pages), func(p feature.Page) bool { return !c.permitted(v.env, p) })
		waiting, err := c.DB.ListPendingCards(ctx, &v.env.Person.ID, nil)
		f.Waiting = len(waiting)
		if err == nil {
			f.Sidebar, err = c.partsOn(ctx, v.env, page.Path)("#sidebar")
		}
		if id := paging.Number(query, "card", 0); id != 0 && err == nil {
			f.Card, err = c.ownCard(ctx, v.env, id)
		}
		if err != nil {
			return err
		}
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		return c.frames[v.env.Say]().ExecuteTemplate(v.w, "frame", f)
	}
}

// Text has its < and > escaped, so these match only markup.
var (
	styled = lazy.Regexp(`(<\w+[^<>]*?) style="[^"]*"`)
	diffed = lazy.Regexp(`<pre><code(?:>((?:--- .*\n\+\+\+ .*\n)?@@ [^<]*)| class="language-diff">([^<]*))</code></pre>`)
)

// markdown loads nothing: an image becomes a link. The styles that mail needs are dropped.
func markdown(source string) template.HTML {
	page := styled().ReplaceAllString(markup.HTML(source).Rich, "$1")
	colourBlock := func(block string) string { return colour(diffed().ReplaceAllString(block, "$1$2")) }
	return template.HTML(diffed().ReplaceAllStringFunc(page, colourBlock))
}

func diff(unified string) template.HTML {
	return template.HTML(colour(template.HTMLEscapeString(unified)))
}

// colour marks the lines of a unified diff that has been escaped. It drops none, since a command
// that waits to be confirmed may be dressed up as a diff.
func colour(escaped string) string {
	var b strings.Builder
	if at := strings.Index(escaped, "\n@@ "); at >= 0 && strings.HasPrefix(escaped, "--- ") {
		b.WriteString("<i>" + escaped[:at+1] + "</i>")
		escaped = escaped[at+1:]
	}
	for line := range strings.Lines(escaped) {
		tag := "span"
		switch line[0] {
		case '+':
			tag = "ins"
		case '-':
			tag = "del"
		case '@':
			tag = "i"
		}
		if strings.ContainsAny(line[:1], "+- ") {
			line = "<b>" + line[:1] + "</b>" + line[1:]
		}
		b.WriteString("<" + tag + ">" + line + "</" + tag + ">")
	}
	return `<pre class="diff">` + b.String() + "</pre>"
}
