package markup

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
)

// Speech returns the words to read aloud, with a line for each paragraph, item or table row.
// Code blocks and the addresses behind links are left out, so the result may be empty.
func Speech(markdown string) string {
	var b strings.Builder
	t := parse(markdown)
	t.speak(&b, t.root)
	return strings.TrimSpace(b.String())
}

func (t tree) speak(b *strings.Builder, n ast.Node) {
	switch n.Kind() {
	case ast.KindCodeBlock, ast.KindFencedCodeBlock, table.KindTaskCheckBox:
		return
	}
	if s, ok := t.literal(n); ok {
		b.WriteString(s)
	} else {
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			t.speak(b, c)
		}
	}
	switch {
	case n.Kind() == table.KindTableCell && n.NextSibling() != nil:
		b.WriteString(", ")
	case n.Type() == ast.TypeBlock && !strings.HasSuffix(b.String(), "\n"):
		b.WriteByte('\n')
	}
}
