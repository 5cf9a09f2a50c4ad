package documents

import (
	"cmp"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/internal/text"
)

// document is a run of parts, numbered from 1.
type document struct {
	// title names the format or the sheet, and unit the parts: "page", "row" or "line".
	title, unit string
	count       int
	// notes are lines that stand above every excerpt.
	notes string
	// part is called with rising numbers. Its text ends with a newline, unless it is empty.
	part func(n int) (string, error)
}

func inParts(title, unit string, parts []string) document {
	return document{title: title, unit: unit, count: len(parts), part: func(n int) (string, error) { return parts[n-1], nil }}
}

func inLines(title, whole string) document {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(whole, " \t\n")) {
		lines = append(lines, strings.TrimRight(line, " \t\n")+"\n")
	}
	return inParts(title, "line", lines)
}

// excerpt returns as many whole parts as fit in size bytes, with their place and the way on.
// Only a part that is too long by itself is cut.
func (d document) excerpt(in input, size int) (string, error) {
	notes := d.notes
	if len(notes) > size/4 {
		notes = text.Clip(notes, size/4) + "…\n"
	}
	first, last := max(in.From, 1), min(cmp.Or(in.To, d.count), d.count)
	switch {
	case d.count == 0:
		return strings.TrimSpace(fmt.Sprintf("[%s: empty]\n%s", d.title, notes)), nil
	case first > last:
		return "", text.Errorf("it has %ss 1-%d, and the range is not within them", d.unit, d.count)
	}
	// The title is counted twice, since the way on repeats a sheet's name.
	room := max(size-2*len(d.title)-len(notes)-2*action.PageSlack, action.PageSlack)
	var body strings.Builder
	shown, next := first, ""
	for n := first; n <= last && next == ""; n++ {
		part, err := d.part(n)
		if err != nil {
			return "", err
		}
		if n == first {
			if in.Offset < 0 || in.Offset > len(part) {
				return "", text.Errorf("%s %d has no offset %d; leave the offset out", d.unit, n, in.Offset)
			}
			part = part[in.Offset:]
		}
		switch {
		case body.Len()+len(part) <= room:
			body.WriteString(part)
			shown = n
		case n == first:
			part = text.Clip(part, room)
			body.WriteString(part + "\n")
			next = fmt.Sprintf("from %d, offset %d", n, in.Offset+len(part))
		default:
			next = fmt.Sprintf("from %d", n)
		}
	}
	place := fmt.Sprintf("%ss %d-%d", d.unit, first, shown)
	if shown == first {
		place = fmt.Sprintf("%s %d", d.unit, first)
	}
	return strings.TrimSuffix(fmt.Sprintf("[%s, %s of %d]\n%s%s%s", d.title, place, d.count, notes, body.String(), wayOn(in, next)), "\n"), nil
}

func wayOn(in input, next string) string {
	if next == "" {
		return ""
	}
	if in.To != 0 {
		next += fmt.Sprintf(", to %d", in.To)
	}
	if in.Sheet != "" {
		next += fmt.Sprintf(", sheet %q", in.Sheet)
	}
	return "[It goes on: call read_document with " + next + "]"
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>")

// tableRow keeps each cell in its column, whatever it holds.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + cellEscapes.Replace(strings.TrimSpace(cell)) + " ")
	}
	return row.String() + "|\n"
}

// sheetRow leaves out the empty cells at the end, and so an empty row altogether.
func sheetRow(label string, cells []string) string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return ""
	}
	return label + " " + tableRow(cells)
}

// What stands in a cell that is merged with its neighbour.
const (
	mergedLeft = "←"
	mergedUp   = "↑"
)
