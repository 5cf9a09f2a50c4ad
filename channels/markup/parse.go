// Package markup turns Markdown into what each platform shows.
//
// Line breaks stay line breaks, raw HTML is shown as it was written, an image becomes a link,
// and control characters are spelled out. Time and memory grow in step with the input.
package markup

import (
	"bytes"
	"html"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"bridge/internal/lazy"
)

// gfm is the parser. It reads no link reference definitions, so that they are shown as text.
var gfm = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(withDepthLimit(parser.DefaultBlockParsers())...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(),
			util.Prioritized(markLimit{}, -1),
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
		)...),
		parser.WithParagraphTransformers(util.Prioritized(regularTables{extension.NewTableParagraphTransformer()}, 0)),
	)
})

// tree is parsed Markdown.
type tree struct {
	source []byte
	root   ast.Node
}

func parse(markdown string) tree {
	markdown = strings.TrimPrefix(markdown, "\ufeff")
	source := []byte(strings.ToValidUTF8(strings.ReplaceAll(markdown, "\r\n", "\n"), "\ufffd"))
	return tree{source, gfm().Parse(text.NewReader(source))}
}

// literal returns the text of a node that has no formatting inside it.
func (t tree) literal(node ast.Node) (s string, ok bool) {
	switch n := node.(type) {
	case *ast.Text:
		s = unescape(n.Segment.Value(t.source))
		if n.SoftLineBreak() || n.HardLineBreak() {
			s += "\n"
		}
	case *ast.CodeSpan:
		s = t.codeSpan(n)
	case *ast.RawHTML:
		s = string(n.Segments.Value(t.source))
	case *ast.AutoLink:
		// Only a web address loses its brackets: <ann@example.com> and <std::string> keep them.
		s = string(n.Label(t.source))
		if !isWeb(s) {
			s = "<" + s + ">"
		}
	case *table.TaskCheckBox:
		s = "☐ "
		if n.IsChecked {
			s = "☑ "
		}
	case *ast.HTMLBlock:
		s = string(n.Lines().Value(t.source))
		if n.HasClosure() {
			s += string(n.ClosureLine.Value(t.source))
		}
		s = strings.TrimRight(s, "\n")
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		s = strings.TrimSuffix(string(n.Lines().Value(t.source)), "\n")
	default:
		return "", false
	}
	return spellOut(s, isControl), true
}

func (t tree) codeSpan(n *ast.CodeSpan) string {
	var code []byte
	for c := n.FirstChild(); c != nil; c = c.NextSibling() {
		if line, ok := c.(*ast.Text); ok {
			code = append(code, line.Segment.Value(t.source)...)
		}
	}
	block := n.Parent()
	for block.Type() == ast.TypeInline {
		block = block.Parent()
	}
	if block.Kind() == table.KindTableCell {
		code = bytes.ReplaceAll(code, []byte(`\|`), []byte("|"))
	}
	return strings.ReplaceAll(string(code), "\n", " ")
}

// address returns where a link or an image points.
func address(node ast.Node) string {
	var raw []byte
	switch n := node.(type) {
	case *ast.Link:
		raw = n.Destination
	case *ast.Image:
		raw = n.Destination
	}
	return spellOut(unescape(raw), isHidden)
}

// maxAddress keeps a link's markup well inside the smallest message.
const maxAddress = 800

// isWeb reports whether an address is safe to make a link of on any platform.
func isWeb(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		len(address) <= maxAddress && !strings.ContainsAny(address, " <>\\`")
}

var languageName = lazy.Regexp(`^[\w+.-]{1,32}$`)

// language returns a code block's language, if it names one.
func (t tree) language(node ast.Node) string {
	if n, ok := node.(*ast.FencedCodeBlock); ok && languageName().Match(n.Language(t.source)) {
		return string(n.Language(t.source))
	}
	return ""
}

// number returns an ordered item's number as written, but counts up through "1. 1. 1.".
func (t tree) number(list *ast.List, item ast.Node, index int) int {
	line := bytes.TrimLeft(t.source[min(max(item.Pos(), 0), len(t.source)):], " \t")
	digits := line[:len(line)-len(bytes.TrimLeft(line, "0123456789"))]
	if n, err := strconv.Atoi(string(digits)); err == nil && n != list.Start {
		return n
	}
	return list.Start + index
}

var escaped = lazy.Regexp(`\\[[:punct:]]|&#?[[:alnum:]]{1,32};`)

// unescape resolves backslash escapes and character references.
func unescape(raw []byte) string {
	if !bytes.ContainsAny(raw, `\&`) {
		return string(raw)
	}
	return escaped().ReplaceAllStringFunc(string(raw), func(s string) string {
		if s[0] == '\\' {
			return s[1:]
		}
		// What is left of a name shows that only its beginning was known, as in "&notes;".
		if resolved := html.UnescapeString(s); resolved == ";" || !strings.HasSuffix(resolved, ";") {
			return resolved
		}
		return s
	})
}
