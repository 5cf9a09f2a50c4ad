package documents

import (
	"strings"

	"bridge/internal/notation"
)

// document is a sequence of parts, numbered from 1.
type document struct {
	// title names the format or the sheet, and unit the parts: such as "page", "row" or "line".
	title, unit string
	count       int
	// notes are lines that are shown above every excerpt.
	notes string
	// part returns a text that ends with a newline, unless it is empty.
	part func(n int) string
	// headed says that each part is shown under a heading with its number.
	headed bool
}

func inParts(title, unit string, parts []string) document {
	return document{title: title, unit: unit, count: len(parts), part: func(n int) string { return parts[n-1] }}
}

// inSections is a document of pages or the like, each under a heading. Each is read once, and only if it is needed.
func inSections(title, unit string, count int, read func(n int) string) document {
	texts := map[int]string{}
	return document{
		title: title, unit: unit, count: count, headed: true,
		part: func(n int) string {
			if texts[n] == "" {
				texts[n] = read(n) + "\n"
			}
			return texts[n]
		},
	}
}

func inLines(title, whole string) document {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(whole, " \t\n")) {
		lines = append(lines, strings.TrimRight(line, " \t\n")+"\n")
	}
	return inParts(title, "line", lines)
}

// sheetRow leaves out the empty cells at the end, and so an empty row altogether.
func sheetRow(label string, cells []string) string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return ""
	}
	return label + " " + notation.TableRow(cells)
}
