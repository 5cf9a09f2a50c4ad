package htmltext

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"

	"bridge/internal/notation"
)

// mostColumns is where browsers stop a cell's span.
const mostColumns = 1000

func children(n *html.Node, names ...string) []*html.Node {
	return slices.DeleteFunc(dom.AllChildElements(n), func(c *html.Node) bool { return !slices.Contains(names, c.Data) })
}

// rowGroups includes the table itself, whose rows an article's extraction may leave outside any group.
func rowGroups(table *html.Node) []*html.Node {
	return slices.Concat(children(table, "thead"), []*html.Node{table}, children(table, "tbody"), children(table, "tfoot"))
}

// holdsData is false for a table that only lays out a page. That has no header cells, and holds titles or other tables.
func holdsData(table *html.Node) bool {
	for _, group := range rowGroups(table) {
		if slices.ContainsFunc(children(group, "tr"), func(row *html.Node) bool { return len(children(row, "th")) > 0 }) {
			return true
		}
	}
	return attribute(table, "role") != "presentation" &&
		!dom.ContainsNode(table, func(n *html.Node) bool { return slices.Contains([]string{"table", "h1", "h2", "pre"}, dom.NodeName(n)) })
}

func tableText(ctx converter.Context, table *html.Node) string {
	var text strings.Builder
	for _, caption := range children(table, "caption") {
		text.WriteString(cellText(ctx, caption) + "\n")
	}
	first := true
	for _, group := range rowGroups(table) {
		rows := children(group, "tr")
		for i, cells := range grid(ctx, rows) {
			text.WriteString(notation.TableRow(cells))
			if first && len(children(rows[i], "th")) > 0 {
				text.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
			}
			first = false
		}
	}
	return text.String()
}

// grid gives a merged cell a place in each row and column that it covers.
func grid(ctx converter.Context, rows []*html.Node) [][]string {
	cells := make([][]string, len(rows))
	for top, row := range rows {
		left := 0
		for _, cell := range children(row, "td", "th") {
			for left < len(cells[top]) && cells[top][left] == notation.MergedUp {
				left++
			}
			wide, _ := strconv.Atoi(attribute(cell, "colspan"))
			high, err := strconv.Atoi(attribute(cell, "rowspan"))
			if high == 0 && err == nil {
				high = len(rows)
			}
			right, filler := left+min(max(wide, 1), mostColumns), notation.MergedLeft
			for y := top; y < top+min(max(high, 1), len(rows)-top); y++ {
				cells[y] = append(cells[y], make([]string, max(right-len(cells[y]), 0))...)
				for x := left; x < right; x++ {
					cells[y][x] = filler
				}
				filler = notation.MergedUp
			}
			cells[top][left] = cellText(ctx, cell)
			left = right
		}
	}
	return cells
}

func cellText(ctx converter.Context, cell *html.Node) string {
	var rendered bytes.Buffer
	ctx.RenderChildNodes(ctx, &rendered, cell)
	// The row escapes bars itself.
	content := bytes.ReplaceAll(rendered.Bytes(), []byte{byte(marker.MarkerEscaping), '|'}, []byte("|"))
	var lines []string
	for line := range strings.Lines(string(ctx.UnEscapeContent(content))) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
