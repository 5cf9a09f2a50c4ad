package web

import (
	"cmp"
	"context"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"bridge/agent/action"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/modules"
)

// shared has the templates that every page may use. It is only ever cloned.
var shared = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"markdown": markdown, "diff": diff, "line": text.Line, "count": humanize.Comma, "name": nameOf, "join": strings.Join,
	}).ParseFS(assets, "pages/layout.html"))
})

func parse(source string) *template.Template {
	return template.Must(template.Must(shared().Clone()).New("page").Parse(source))
}

var frames = sync.OnceValue(func() *template.Template { return parse("") })

var (
	// Text has its < and > escaped, so these match only markup.
	styled = regexp.MustCompile(`(<\w+[^<>]*?) style="[^"]*"`)
	diffed = regexp.MustCompile(`<pre><code>((?:--- .*\n\+\+\+ .*\n)?@@ [^<]*)</code></pre>`)
)

// markdown loads nothing: an image becomes a link. The styles that mail needs are dropped.
func markdown(source string) template.HTML {
	page := styled.ReplaceAllString(markup.HTML(source).Rich, "$1")
	return template.HTML(diffed.ReplaceAllStringFunc(page, func(block string) string { return colour(diffed.FindStringSubmatch(block)[1]) }))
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

// door is a page for someone who is not in, or has lost their way.
type door struct {
	Heading, Text string
	Enter, Back   bool
}

func showDoor(w http.ResponseWriter, status int, d door) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = frames().ExecuteTemplate(w, "door", d) // the client may have gone
}

// frame is what stands around a page.
type frame struct {
	action.Env
	Here    modules.Page
	Tabs    []modules.Page
	Waiting int
	Tree    []branch
	// Card is the one that a form has just led to.
	Card    *card
	Content template.HTML
}

func (c *console) permitted(env action.Env, page modules.Page) bool {
	capability, known := c.Core.Cards().Capability(page.Capability)
	return page.Capability == "" || known && env.Permits(capability) == nil
}

func (c *console) showing(page modules.Page) func(visit) error {
	parsed := sync.OnceValue(func() *template.Template { return parse(page.Template) })
	return func(v visit) error {
		if !c.permitted(v.env, page) {
			return db.ErrMissing
		}
		ctx, query := v.Context(), v.URL.Query()
		var content strings.Builder
		if err := page.Show(ctx, v.env, query, parsed(), &content); err != nil {
			return err
		}
		f := frame{Env: v.env, Here: page, Content: template.HTML(content.String())}
		f.Tabs = slices.DeleteFunc(slices.Clone(c.pages), func(p modules.Page) bool { return !c.permitted(v.env, p) })
		waiting, err := c.DB.ListPendingCards(ctx, &v.env.Person.ID, nil)
		if f.Waiting = len(waiting); err == nil {
			f.Tree, err = tree(ctx, v.env)
		}
		if id := number(query, "card", 0); id != 0 && err == nil {
			f.Card, err = c.ownCard(ctx, v.env, id)
		}
		if err != nil {
			return err
		}
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		return frames().ExecuteTemplate(v.w, "frame", f)
	}
}

// branch is a workspace with those that are listed under it.
type branch struct {
	db.Workspace
	// From names whoever has shared it.
	From    string
	Current bool
	Below   []branch
}

func tree(ctx context.Context, env action.Env) ([]branch, error) {
	rows, err := env.DB.ListWorkspaces(ctx, &env.Person.ID, nil)
	children := map[int64][]db.ListWorkspacesRow{}
	for _, row := range rows {
		parent := *cmp.Or(row.Workspace.ParentID, new(int64))
		if !slices.ContainsFunc(rows, func(other db.ListWorkspacesRow) bool { return other.Workspace.ID == parent }) {
			parent = 0
		}
		children[parent] = append(children[parent], row)
	}
	var below func(parent int64) []branch
	below = func(parent int64) (branches []branch) {
		for _, row := range children[parent] {
			b := branch{Workspace: row.Workspace, Current: row.Workspace.ID == env.Workspace.ID, Below: below(row.Workspace.ID)}
			if !isTheirs(env, b.PersonID) {
				b.From = cmp.Or(row.Holder, "the owner")
			}
			branches = append(branches, b)
		}
		return branches
	}
	return below(0), err
}

func isTheirs(env action.Env, person *int64) bool { return person != nil && *person == env.Person.ID }
