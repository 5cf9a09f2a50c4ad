package documents

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

const listLevels = 9

// marker returns what stands before a heading or a list's item.
func (w *word) marker(properties node) (marker string) {
	style := w.styles[properties.value("pStyle")]
	var depth uint8
	if _, err := fmt.Sscanf(strings.ToLower(style.value("name")), "heading %d", &depth); err == nil {
		marker = strings.Repeat("#", int(depth)) + " "
	}
	own, styled := properties.child("numPr"), style.child("pPr").child("numPr")
	list := w.lists[cmp.Or(own.value("numId"), styled.value("numId"))]
	level, _ := strconv.Atoi(cmp.Or(own.value("ilvl"), styled.value("ilvl")))
	if label := w.label(list, min(max(level, 0), listLevels-1)); label != "" {
		marker += label + " "
	}
	return marker
}

// label counts an item, and spells its number. Clauses are cited by it, and it is not in the text.
func (w *word) label(list node, level int) string {
	id := list.value("abstractNumId")
	levels := w.designs[id]
	own := levels.find("ilvl", strconv.Itoa(level))
	if own.value("numFmt") == "bullet" {
		return strings.Repeat("  ", level) + bullet(own.child("rPr").child("rFonts").attr("ascii"), own.value("lvlText"))
	}
	// Lists of one design count on from each other, unless they say where to start.
	if list.child("lvlOverride").value("startOverride") != "" {
		id += "/" + list.attr("numId")
	}
	counts := w.counts[id]
	counts[level]++
	clear(counts[level+1:])
	w.counts[id] = counts
	label := own.value("lvlText")
	for i, count := range counts[:level+1] {
		design := levels.find("ilvl", strconv.Itoa(i))
		start := cmp.Or(list.find("ilvl", strconv.Itoa(i)).number("startOverride"), design.number("start"))
		label = strings.ReplaceAll(label, fmt.Sprintf("%%%d", i+1), notation.Numeral(start+max(count-1, 0), design.value("numFmt")))
	}
	return label
}
