package pdflayout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// columnGap is wider than any space between words, in font sizes.
const columnGap = 1.1

var listMarker = lazy.Regexp(`^(?:[^\pL\pN]|\(?[\d.]+[.)]|\(?\pL{1,3}\)|\pL\.|\[[x ]\])$`)

// toCells divides a line at its wide gaps, except the one after a list's marker.
func toCells(line []word) (cells [][]word) {
	for i, w := range line {
		afterMarker := i == 1 && listMarker().MatchString(line[0].Text) && w.distance(line[0]) < 4*w.Size
		if i == 0 || !afterMarker && w.Size > 0 && line[i-1].Size > 0 && w.distance(line[i-1]) > columnGap*max(w.Size, line[i-1].Size) {
			cells = append(cells, nil)
		}
		cells[len(cells)-1] = append(cells[len(cells)-1], w)
	}
	return cells
}

// alignColumns writes the lines, and shows those whose cells stand in columns as a table.
func alignColumns(lines [][]word) string {
	var all strings.Builder
	for len(lines) > 0 {
		rows, columns := leadingTable(lines)
		if len(rows) < 2 {
			all.WriteString(join(lines[0]) + "\n")
			lines = lines[1:]
			continue
		}
		for _, row := range rows {
			texts := make([]string, len(columns))
			for _, words := range row {
				texts[columnOf(columns, words)] = join(words)
			}
			all.WriteString(notation.TableRow(texts))
		}
		lines = lines[len(rows):]
	}
	return all.String()
}

// leadingTable takes lines from the start for as long as each of their cells has a column to itself.
func leadingTable(lines [][]word) (rows [][][]word, columns []Box) {
	// A line with one cell in the first column is a row only if a fuller one follows.
	sure := 0
	for i, line := range lines {
		cells := toCells(line)
		if line[0].Size == 0 || i == 0 && len(cells) == 1 || i-sure > 2 || i > 0 && math.Abs(lines[i-1][0].Y-line[0].Y) > 4*line[0].Size {
			break
		}
		wider := widen(columns, cells)
		more := append(slices.Clip(rows), cells)
		if len(wider) < len(columns) || slices.ContainsFunc(more, func(row [][]word) bool { return sharesColumn(wider, row) }) {
			break
		}
		rows, columns = more, wider
		if len(cells) > 1 || columnOf(columns, cells[0]) > 0 {
			sure = i + 1
		}
	}
	columns = nil
	for _, row := range rows[:sure] {
		columns = widen(columns, row)
	}
	return rows[:sure], columns
}

// widen returns the columns with a row's cells added. Those that then overlap become one.
func widen(columns []Box, row [][]word) (merged []Box) {
	all := slices.Clone(columns)
	for _, words := range row {
		all = append(all, extent(words))
	}
	slices.SortFunc(all, func(a, b Box) int { return cmp.Compare(a.Left, b.Left) })
	for _, box := range all {
		if last := len(merged) - 1; last >= 0 && box.Left <= merged[last].Right {
			merged[last].Right = max(merged[last].Right, box.Right)
		} else {
			merged = append(merged, box)
		}
	}
	return merged
}

func columnOf(columns []Box, words []word) int {
	left := extent(words).Left
	return max(slices.IndexFunc(columns, func(column Box) bool { return left <= column.Right }), 0)
}

func sharesColumn(columns []Box, row [][]word) bool {
	taken := make([]bool, len(columns))
	for _, words := range row {
		column := columnOf(columns, words)
		if taken[column] {
			return true
		}
		taken[column] = true
	}
	return false
}
