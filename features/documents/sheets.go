package documents

import (
	"fmt"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

const (
	mergedNote   = notation.MergedLeft + " and " + notation.MergedUp + " continue a merged cell.\n"
	noSavedValue = " (formula with no saved value)"
)

// sheetList finds a workbook's sheet by name, or else the first visible one, and lists them all.
type sheetList struct {
	wanted string
	names  []string
	// found says that a sheet is chosen. It has the index chosen, and the name chosenName.
	found      bool
	chosen     int
	chosenName string
}

// add reports whether the next sheet is the one to read.
func (l *sheetList) add(name string, visible bool) bool {
	chosen := !l.found && (l.wanted == "" && visible || strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(l.wanted)))
	if chosen {
		l.found, l.chosen, l.chosenName = true, len(l.names), name
	}
	name = strconv.Quote(name)
	if !visible {
		name += " (hidden)"
	}
	l.names = append(l.names, name)
	return chosen
}

func (l *sheetList) title(format string) string {
	return fmt.Sprintf("%s sheet %q", format, l.chosenName)
}

func (l *sheetList) note() string {
	if len(l.names) < 2 {
		return ""
	}
	return "Sheets: " + strings.Join(l.names, ", ") + "\n"
}

// missing is the result if no sheet was found.
func (l *sheetList) missing(format string) document {
	return inLines(fmt.Sprintf("%s has no sheet %q; its sheets", format, l.wanted), strings.Join(l.names, ", "))
}

func rowLabel(n int, hidden bool) string {
	if hidden {
		return strconv.Itoa(n) + " (hidden)"
	}
	return strconv.Itoa(n)
}
