package markup

import (
	"sort"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
)

// document is laid-out text with styles over it. Any stretch of it can be rendered alone.
type document struct {
	text string
	runs []run
}

// run is the text up to end, from the end of the run before.
type run struct {
	end  int
	span *span // the innermost, or nil
}

// span is a stretch of text in one style. It never lies within another of the same style.
type span struct {
	style      style
	value      string // a link's address, or a code block's language
	start, end int
	parent     *span
}

type style int

const (
	bold style = iota
	italic
	struck
	code
	link
	quote
	block // a code block or a table
)

// within returns s or the span around it that has a style, or nil.
func (s *span) within(style style) *span {
	for s != nil && s.style != style {
		s = s.parent
	}
	return s
}

// runAt returns the index of the run that holds a byte.
func (d document) runAt(offset int) int {
	return sort.Search(len(d.runs), func(i int) bool { return d.runs[i].end > offset })
}

// layOut flattens the tree. Input that would show nothing, such as "#", is shown as written.
func (t tree) layOut() document {
	l := layout{tree: t}
	l.blocks(t.root, 2)
	if isBlank(l.text.String()) {
		l = layout{tree: t}
		l.write(strings.TrimSpace(spellOut(string(t.source), isControl)))
	}
	if isBlank(string(t.source)) {
		return document{}
	}
	return document{l.text.String(), l.runs}
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// layout builds a document.
type layout struct {
	tree
	text   strings.Builder
	runs   []run
	open   *span
	indent string // of the list item being written
	bare   bool   // styles are left out, as in a table
}

func (l *layout) write(s string) {
	if s == "" {
		return
	}
	l.text.WriteString(s)
	if n := len(l.runs); n == 0 || l.runs[n-1].span != l.open {
		l.runs = append(l.runs, run{span: l.open})
	}
	l.runs[len(l.runs)-1].end = l.text.Len()
}

func (l *layout) styled(style style, value string, content func()) {
	if l.bare || l.open.within(style) != nil {
		content()
		return
	}
	s := &span{style: style, value: value, start: l.text.Len(), parent: l.open}
	l.open = s
	content()
	s.end, l.open = l.text.Len(), s.parent
}

// ownLines writes a quote or a block, which begins a line and takes no indent.
func (l *layout) ownLines(style style, value string, content func()) {
	if written := l.text.String(); written != "" && !strings.HasSuffix(written, "\n") {
		l.write("\n")
	}
	indent := l.indent
	l.indent = ""
	l.styled(style, value, content)
	l.indent = indent
}

// blocks writes a node's children with a number of line breaks between them.
func (l *layout) blocks(parent ast.Node, breaks int) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n != parent.FirstChild() {
			l.write("\n\n"[:breaks])
			switch n.Kind() {
			case ast.KindBlockquote, ast.KindCodeBlock, ast.KindFencedCodeBlock, table.KindTable:
			default:
				l.write(l.indent)
			}
		}
		l.block(n)
	}
}

func (l *layout) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		l.styled(bold, "", func() { l.inlines(n) })
	case *ast.ThematicBreak:
		l.write("———")
	case *ast.Blockquote:
		l.ownLines(quote, "", func() { l.blocks(n, 2) })
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		s, _ := l.literal(n)
		l.ownLines(block, l.language(n), func() { l.write(s) })
	case *table.Table:
		l.ownLines(block, "", func() { l.table(n) })
	case *ast.List:
		l.list(n)
	case *ast.HTMLBlock:
		l.inline(n)
	default:
		l.inlines(n)
	}
}

func (l *layout) list(list *ast.List) {
	indent, breaks := l.indent, 2
	if list.IsTight {
		breaks = 1
	}
	for i, item := 0, list.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
		if i > 0 {
			l.write("\n\n"[:breaks] + indent)
		}
		if list.IsOrdered() {
			l.write(strconv.Itoa(l.number(list, item, i)) + string(list.Marker) + " ")
		} else if !isTask(item) {
			l.write("• ")
		}
		l.indent = indent + "   "
		l.blocks(item, breaks)
	}
	l.indent = indent
}

func isTask(item ast.Node) bool {
	first := item.FirstChild()
	return first != nil && first.FirstChild() != nil && first.FirstChild().Kind() == table.KindTaskCheckBox
}

func (l *layout) inlines(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		l.inline(n)
	}
}

func (l *layout) inline(node ast.Node) {
	children := func() { l.inlines(node) }
	switch n := node.(type) {
	case *ast.Emphasis:
		if n.Level == 1 {
			l.styled(italic, "", children)
		} else {
			l.styled(bold, "", children)
		}
	case *table.Strikethrough:
		l.styled(struck, "", children)
	case *ast.Link, *ast.Image:
		l.link(n)
	case *ast.CodeSpan:
		s, _ := l.literal(n)
		l.styled(code, "", func() { l.write(s) })
	default:
		s, _ := l.literal(n)
		l.write(strings.ReplaceAll(s, "\n", "\n"+l.indent))
	}
}

// link writes the address beside the label if the label cannot be made a link.
func (l *layout) link(n ast.Node) {
	to, start := address(n), l.text.Len()
	hides := isWeb(to) && !l.bare && l.open.within(link) == nil
	if hides {
		l.styled(link, to, func() { l.inlines(n) })
	} else {
		l.inlines(n)
	}
	if label := l.text.String()[start:]; !hides || isBlank(label) {
		l.write(addressAfter(label, to))
	}
}

// addressAfter returns what must follow a label for its address to be seen.
func addressAfter(label, address string) string {
	switch {
	case isBlank(label):
		return address
	case address == "" || address == label || address == "mailto:"+label:
		return ""
	}
	return " (" + address + ")"
}

// maxColumn is the widest that a cell is padded to.
const maxColumn = 40

func (l *layout) table(t *table.Table) {
	var rows [][]string
	widths := make([]int, len(t.Alignments))
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			content := layout{tree: l.tree, bare: true}
			content.inlines(cell)
			i := len(cells)
			cells = append(cells, content.text.String())
			widths[i] = max(widths[i], min(uniseg.StringWidth(cells[i]), maxColumn))
		}
		rows = append(rows, cells)
	}
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	l.write(tableRow(rows[0], widths, t.Alignments) + "\n" + strings.Join(rule, "-+-"))
	for _, cells := range rows[1:] {
		l.write("\n" + tableRow(cells, widths, t.Alignments))
	}
}

func tableRow(cells []string, widths []int, alignments []table.Alignment) string {
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell), 0))
		cells[i] = cell + padding
		if alignments[i] == table.AlignRight {
			cells[i] = padding + cell
		}
	}
	return strings.TrimRight(strings.Join(cells, " | "), " ")
}
