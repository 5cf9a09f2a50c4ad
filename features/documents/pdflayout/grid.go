package pdflayout

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// ruleTolerance is how far apart two rules may be that are meant to meet.
const ruleTolerance = 2.5

func (b Box) grown() Box {
	return Box{b.Left - ruleTolerance, b.Bottom - ruleTolerance, b.Right + ruleTolerance, b.Top + ruleTolerance}
}

func (b Box) touches(other Box) bool {
	b = b.grown()
	return b.Left <= other.Right && other.Left <= b.Right && b.Bottom <= other.Top && other.Bottom <= b.Top
}

// grid is a table that is drawn with rules.
type grid struct {
	horizontal, vertical []Box
	// xs and ys are the edges of the columns and the rows, rising.
	xs, ys []float64
}

// findGrids returns each set of connected rules that makes at least two columns.
func findGrids(horizontal, vertical []Box) (grids []grid) {
	for left := slices.Concat(horizontal, vertical); len(left) > 0; {
		connected := []Box{left[0]}
		left = left[1:]
		for i := 0; i < len(connected); i++ {
			left = slices.DeleteFunc(left, func(rule Box) bool {
				touches := connected[i].touches(rule)
				if touches {
					connected = append(connected, rule)
				}
				return touches
			})
		}
		// One row may be the end of a table from the page before. With narrow cells it is a form's boxes for single letters.
		const widestLetterBox = 30
		g := newGrid(connected)
		if len(g.xs) > 2 && (len(g.ys) > 2 || len(g.ys) == 2 && g.xs[2]-g.xs[0] > 2*widestLetterBox) {
			grids = append(grids, g)
		}
	}
	return grids
}

func newGrid(rules []Box) (g grid) {
	g.horizontal, g.vertical = byDirection(rules)
	outline := rules[0]
	for _, rule := range rules {
		outline = outline.Union(rule)
	}
	// The outline counts as edges, since a table may have no outer border.
	g.xs = edges(g.vertical, Box.midX, outline.Left, outline.Right)
	g.ys = edges(g.horizontal, Box.midY, outline.Bottom, outline.Top)
	return g
}

// edges adds the positions of rules to those given, and sorts them. A double rule counts once.
func edges(rules []Box, position func(Box) float64, positions ...float64) []float64 {
	for _, rule := range rules {
		positions = append(positions, position(rule))
	}
	slices.Sort(positions)
	return slices.CompactFunc(positions, func(a, b float64) bool { return math.Abs(a-b) < 2*ruleTolerance })
}

// cell counts columns from the left and rows from the bottom.
type cell struct{ column, row int }

func ruled(rules []Box, x, y float64) bool {
	return slices.ContainsFunc(rules, func(rule Box) bool { return rule.grown().grown().holds(x, y) })
}

// mergedWith returns the neighbour with no rule between it and c, and the mark for that merge, or "" if there is none.
func (g grid) mergedWith(c cell) (cell, string) {
	x, y := (g.xs[c.column]+g.xs[c.column+1])/2, (g.ys[c.row]+g.ys[c.row+1])/2
	switch {
	case c.row+2 < len(g.ys) && !ruled(g.horizontal, x, g.ys[c.row+1]):
		return cell{c.column, c.row + 1}, notation.MergedUp
	case c.column > 0 && !ruled(g.vertical, g.xs[c.column], y):
		return cell{c.column - 1, c.row}, notation.MergedLeft
	}
	return c, ""
}

func (g grid) origin(c cell) cell {
	for mark := notation.MergedUp; mark != ""; {
		c, mark = g.mergedWith(c)
	}
	return c
}

// replaceWords replaces the words inside the grid with one that is the whole table.
func (g grid) replaceWords(words []word) []word {
	columns, rows := len(g.xs)-1, len(g.ys)-1
	rest, inside, at := extract(words, func(w word) bool {
		return w.midX() > g.xs[0] && w.midX() < g.xs[columns] && w.Y+w.Size/3 > g.ys[0] && w.Y+w.Size/3 < g.ys[rows]
	})
	// A chart's grid has hardly any text in it.
	if len(inside) < max(2, columns*rows/8) {
		return words
	}
	cells := map[cell][]word{}
	for _, w := range inside {
		own := cell{sort.SearchFloat64s(g.xs, w.midX()) - 1, sort.SearchFloat64s(g.ys, w.Y+w.Size/3) - 1}
		c := g.origin(own)
		// Columns may be ruled only in the header. Text that stands far apart below it stays apart.
		if last := len(cells[c]) - 1; last >= 0 && w.sharesBaseline(cells[c][last]) && w.distance(cells[c][last]) > columnGap*w.Size {
			c = own
		}
		cells[c] = append(cells[c], w)
	}
	var table strings.Builder
	for row := rows - 1; row >= 0; row-- {
		table.WriteString(g.rowText(row, cells))
	}
	if at < len(rest) {
		rest[at].before = "\n"
	}
	return slices.Insert(rest, at, word{Glyph: Glyph{Text: strings.TrimSuffix(table.String(), "\n")}, before: "\n"})
}

func (g grid) rowText(row int, cells map[cell][]word) string {
	texts := make([]string, len(g.xs)-1)
	var columns [][][]word
	for column := range texts {
		words := cells[cell{column, row}]
		texts[column] = join(words)
		columns = append(columns, toLines(words))
		if words == nil {
			_, texts[column] = g.mergedWith(cell{column, row})
		}
	}
	if !isList(columns) {
		return notation.TableRow(texts)
	}
	type placed struct {
		column int
		line   []word
	}
	var lines []placed
	for column, own := range columns {
		for _, line := range own {
			lines = append(lines, placed{column, line})
		}
	}
	slices.SortStableFunc(lines, func(a, b placed) int { return cmp.Compare(b.line[0].Y, a.line[0].Y) })
	var all strings.Builder
	clear(texts)
	for i, p := range lines {
		texts[p.column] += " " + join(p.line)
		if i+1 == len(lines) || !p.line[0].sharesBaseline(lines[i+1].line[0]) {
			all.WriteString(notation.TableRow(texts))
			clear(texts)
		}
	}
	return all.String()
}

var isAmount = lazy.Regexp(`^[^\pL]*\d[^\pL]*\pL{0,3}\.?$`)

// isList reports whether a row is really many with no rules between them, as the items of an invoice are.
// Then one of its columns has a number on each of several lines.
func isList(columns [][][]word) bool {
	return slices.ContainsFunc(columns, func(lines [][]word) bool {
		return len(lines) > 1 && !slices.ContainsFunc(lines, func(line []word) bool { return !isAmount().MatchString(join(line)) })
	})
}
