package mailio

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// rowsOf returns the cells of a table, row by row.
func rowsOf(n *html.Node) (rows [][]*html.Node) {
	var cells []*html.Node
	for child := range n.ChildNodes() {
		switch child.DataAtom {
		case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
			rows = append(rows, rowsOf(child)...)
		case atom.Td, atom.Th:
			cells = append(cells, child)
		}
	}
	if len(cells) > 0 {
		rows = append(rows, cells)
	}
	return rows
}

// holdsData reports whether a table holds data, and does not just lay out a page or a signature. Data fills
// more than one column, quotes no mail, and holds other tables only under a row of headings.
func holdsData(table *html.Node, rows [][]*html.Node) bool {
	if len(rows) == 0 {
		return false
	}
	headed := slices.ContainsFunc(rows[0], func(cell *html.Node) bool { return cell.DataAtom == atom.Th })
	for n := range table.Descendants() {
		if n.DataAtom == atom.Blockquote || n.DataAtom == atom.Table && !headed {
			return false
		}
	}
	filled := map[int]bool{}
	for _, row := range rows {
		for column, cell := range row {
			if dom.ContainsNode(cell, showsText) {
				filled[column] = true
			}
		}
	}
	return len(filled) > 1
}

func showsText(n *html.Node) bool {
	return n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" || n.DataAtom == atom.Input
}

// maxRepeatedBytes bounds what merged cells add to the text of one mail.
const maxRepeatedBytes = 1 << 20

// table writes each row as "| a | b |". A merged cell is repeated in every place that it covers.
func (w *textWriter) table(rows [][]*html.Node, at placement) {
	type merged struct {
		text     string
		rowsLeft int
	}
	above := map[int]merged{}
	for _, row := range rows {
		var texts []string
		repeat := func(text string) bool {
			w.repeated += len(text) + len(" | ")
			if w.repeated > maxRepeatedBytes {
				return false
			}
			texts = append(texts, text)
			return true
		}
		fillFromAbove := func() {
			for m := above[len(texts)]; m.rowsLeft > 0 && repeat(m.text); m = above[len(texts)] {
				above[len(texts)-1] = merged{m.text, m.rowsLeft - 1}
			}
		}
		for _, cell := range row {
			fillFromAbove()
			first, text := len(texts), w.cellText(cell, at)
			texts = append(texts, text)
			for columns := number(cell, "colspan"); columns > 1 && repeat(text); {
				columns--
			}
			for column, rows := first, number(cell, "rowspan"); rows > 1 && column < len(texts); column++ {
				above[column] = merged{text, rows - 1}
			}
		}
		fillFromAbove()
		line := "| " + strings.Join(texts, " | ") + " |"
		if len(texts) == 2 && (strings.HasSuffix(texts[0], ":") || strings.HasSuffix(texts[0], "：")) {
			line = texts[0] + " " + texts[1] // as in the header that Thunderbird puts above a forward
		} else {
			w.rich = w.rich || !at.signature
		}
		w.text(line, placement{quotes: at.quotes, signature: at.signature})
		w.endLine()
	}
}

// cellText returns what a cell shows, on one line.
func (w *textWriter) cellText(cell *html.Node, at placement) string {
	inner := textWriter{htmlState: w.htmlState, lines: w.lines, inCell: true}
	inner.node(cell, at)
	inner.endLine()
	lines := strings.FieldsFunc(inner.out.String(), func(r rune) bool { return r == '\n' })
	return strings.ReplaceAll(strings.Join(lines, "<br>"), "|", `\|`)
}

// number returns an attribute that is a whole number, or else 0.
func number(n *html.Node, name string) int {
	value, _ := strconv.Atoi(strings.TrimSpace(attribute(n, name)))
	return value
}
