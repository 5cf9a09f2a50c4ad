package documents

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

const listLevels = 9

func listLevel(written string) int { return min(max(integer(written), 0), listLevels-1) }

// marker returns what stands before a heading or a list's item.
func (w *docxReader) marker(properties node) (marker string) {
	style := w.styles[properties.value("pStyle")]
	var depth uint8
	if _, err := fmt.Sscanf(strings.ToLower(style.value("name")), "heading %d", &depth); err == nil {
		marker = strings.Repeat("#", int(depth)) + " "
	}
	own, inherited := properties.child("numPr"), style.child("pPr").child("numPr")
	list := w.lists[cmp.Or(own.value("numId"), inherited.value("numId"))]
	if label := w.label(list, listLevel(cmp.Or(own.value("ilvl"), inherited.value("ilvl")))); label != "" {
		marker += label + " "
	}
	return marker
}

// label counts a list's item and returns its number. People cite clauses by that number, but the file does not store it.
func (w *docxReader) label(list node, level int) string {
	id := list.value("abstractNumId")
	levels := w.definitions[id]
	own := levels.find("ilvl", strconv.Itoa(level))
	if own.value("numFmt") == "bullet" {
		return strings.Repeat("  ", level) + bullet(own.child("rPr").child("rFonts").attr("ascii"), own.value("lvlText"))
	}
	// Lists that share a definition continue each other's numbering, unless they say where to start.
	if list.child("lvlOverride").value("startOverride") != "" {
		id += "/" + list.attr("numId")
	}
	counts := w.counts[id]
	counts[level]++
	clear(counts[level+1:])
	w.counts[id] = counts
	label := own.value("lvlText")
	for i, count := range counts[:level+1] {
		definition := levels.find("ilvl", strconv.Itoa(i))
		start := cmp.Or(list.find("ilvl", strconv.Itoa(i)).number("startOverride"), definition.number("start"))
		label = strings.ReplaceAll(label, fmt.Sprintf("%%%d", i+1), notation.Numeral(start+max(count-1, 0), definition.value("numFmt")))
	}
	return label
}
