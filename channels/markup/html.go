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
	p := page{tree: parse(markdown)}
	text := p.layOut().whole(plain)
	if text == "" {
		return channels.Text{}
	}
	if p.children(p.root); !p.shows {
		p.out.Reset()
		p.element("p", "", func() { p.text(text) })
	}
	return channels.Text{Rich: p.out.String(), Plain: text}
}

// page builds HTML. Mail clients drop style sheets, so styles are inline.
type page struct {
	tree
	out    strings.Builder
	shows  bool // some text is not blank
	linked bool // a link is open
}

func (p *page) text(s string) {
	p.shows = p.shows || !isBlank(s)
	p.out.WriteString(strings.ReplaceAll(escapeHTML(s), "\n", "<br>\n"))
}

func (p *page) element(name, attributes string, content func()) {
	p.out.WriteString("<" + name + attributes + ">")
	content()
	p.out.WriteString("</" + name + ">")
}

func (p *page) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		p.node(n)
		if n.Type() == ast.TypeBlock && n.Kind() != ast.KindTextBlock {
			p.out.WriteByte('\n')
		}
	}
}

func (p *page) node(node ast.Node) {
	s, isLiteral := p.literal(node)
	content := func() { p.children(node) }
	if isLiteral {
		content = func() { p.text(s) }
	}
	switch n := node.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		p.shows = p.shows || !isBlank(s)
		p.out.WriteString(`<pre style="white-space:pre-wrap"><code>` + escapeHTML(s) + "</code></pre>")
	case *ast.ThematicBreak:
		p.out.WriteString("<hr>")
	case *ast.List:
		p.list(n)
	case *ast.Link, *ast.Image:
		p.link(n)
	default:
		if name, attributes := tag(n); name != "" {
			p.element(name, attributes, content)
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

func (p *page) list(list *ast.List) {
	name := "ul"
	if list.IsOrdered() {
		name = "ol"
	}
	p.element(name, "", func() {
		for i, item := 0, list.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
			value := ""
			if list.IsOrdered() {
				value = fmt.Sprintf(` value="%d"`, p.number(list, item, i))
			}
			p.element("li", value, func() { p.children(item) })
			p.out.WriteByte('\n')
		}
	})
}

func (p *page) link(n ast.Node) {
	to := address(n)
	if p.linked || !isWeb(to) && !strings.HasPrefix(to, "mailto:") {
		start := p.out.Len()
		p.children(n)
		p.text(beside(p.out.String()[start:], to))
		return
	}
	p.linked = true
	p.element("a", ` href="`+escapeHTML(to)+`"`, func() {
		start := p.out.Len()
		if p.children(n); isBlank(p.out.String()[start:]) {
			p.text(to)
		}
	})
	p.linked = false
}
