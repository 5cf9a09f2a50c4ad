package documents

import "strings"

// document is a run of parts, numbered from 1.
type document struct {
	// title names the format or the sheet, and unit the parts: "page", "row" or "line".
	title, unit string
	count       int
	// notes are lines that stand above every excerpt.
	notes string
	// part returns a text that ends with a newline, unless it is empty.
	part func(n int) string
	// heading, if set, stands above each part.
	heading func(n int) string
}

func inParts(title, unit string, parts []string) document {
	return document{title: title, unit: unit, count: len(parts), part: func(n int) string { return parts[n-1] }}
}

func inLines(title, whole string) document {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(whole, " \t\n")) {
		lines = append(lines, strings.TrimRight(line, " \t\n")+"\n")
	}
	return inParts(title, "line", lines)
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
