package markup

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"

	"bridge/channels"
)

// HTML renders Markdown for mail, unsplit. Rich is a fragment that loads nothing, and links
// only to web and mail addresses. Plain shows the address of each link.
func HTML(markdown string) channels.Text {
	w := htmlWriter{tree: parse(markdown)}
	text := w.layOut().whole(plain)
	if text == "" {
		return channels.Text{}
	}
	w.children(w.root)
	if !w.shows {
		w.out.Reset()
		w.element("p", "", func() { w.text(text) })
	}
	return channels.Text{Rich: w.out.String(), Plain: text}
}

// htmlWriter builds HTML. Mail clients drop style sheets, so styles are inline.
type htmlWriter struct {
	tree
	out    strings.Builder
	shows  bool // some text is not blank
	linked bool // a link is open
}

func (w *htmlWriter) text(s string) {
	w.shows = w.shows || !isBlank(s)
	w.out.WriteString(strings.ReplaceAll(escapeHTML(s), "\n", "<br>\n"))
}

func (w *htmlWriter) element(name, attributes string, content func()) {
	w.out.WriteString("<" + name + attributes + ">")
	content()
	w.out.WriteString("</" + name + ">")
}

func (w *htmlWriter) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.node(n)
		if n.Type() == ast.TypeBlock && n.Kind() != ast.KindTextBlock {
			w.out.WriteByte('\n')
		}
	}
}

func (w *htmlWriter) node(node ast.Node) {
	s, isLiteral := w.literal(node)
	content := func() { w.children(node) }
	if isLiteral {
		content = func() { w.text(s) }
	}
	switch n := node.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		w.shows = w.shows || !isBlank(s)
		code := "<code>"
		if w.language(n) == "diff" {
			code = `<code class="language-diff">`
		}
		w.out.WriteString(`<pre style="white-space:pre-wrap">` + code + escapeHTML(s) + "</code></pre>")
	case *ast.ThematicBreak:
		w.out.WriteString("<hr>")
	case *ast.List:
		w.list(n)
	case *ast.Link, *ast.Image:
		w.link(n)
	default:
		if name, attributes := tag(n); name != "" {
			w.element(name, attributes, content)
		} else {
			content()
		}
	}
}

// tag returns the element that stands for a node, if any does.
func tag(node ast.Node) (name, attributes string) {
	switch n := node.(type) {
	case *ast.Paragraph, *ast.HTMLBlock:
		return "p", ""
	case *ast.Heading:
		return fmt.Sprint("h", n.Level), ""
	case *ast.Blockquote:
		return "blockquote", ` style="margin-left:0;padding-left:1em;border-left:3px solid #ccc"`
	case *ast.CodeSpan:
		return "code", ""
	case *ast.Emphasis:
		if n.Level == 1 {
			return "em", ""
		}
		return "strong", ""
	case *table.Strikethrough:
		return "del", ""
	case *table.Table:
		return "table", ` border="1" cellpadding="4" style="border-collapse:collapse"`
	case *table.TableHeader, *table.TableRow:
		return "tr", ""
	case *table.TableCell:
		if n.Alignment != table.AlignNone {
			attributes = ` align="` + n.Alignment.String() + `"`
		}
		if n.Parent().Kind() == table.KindTableHeader {
			return "th", attributes
		}
		return "td", attributes
	}
	return "", ""
}

func (w *htmlWriter) list(list *ast.List) {
	name := "ul"
	if list.IsOrdered() {
		name = "ol"
	}
	w.element(name, "", func() {
		for i, item := 0, list.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
			value := ""
			if list.IsOrdered() {
				value = fmt.Sprintf(` value="%d"`, w.number(list, item, i))
			}
			w.element("li", value, func() { w.children(item) })
			w.out.WriteByte('\n')
		}
	})
}

func (w *htmlWriter) link(n ast.Node) {
	to := address(n)
	if w.linked || !isWeb(to) && !strings.HasPrefix(to, "mailto:") {
		start := w.out.Len()
		w.children(n)
		w.text(addressAfter(w.out.String()[start:], to))
		return
	}
	w.linked = true
	w.element("a", ` href="`+escapeHTML(to)+`"`, func() {
		start := w.out.Len()
		w.children(n)
		if isBlank(w.out.String()[start:]) {
			w.text(to)
		}
	})
	w.linked = false
}
