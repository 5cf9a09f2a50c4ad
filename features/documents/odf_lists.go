package documents

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

const odfLevels = 10

// odfListName finds a list that a later one continues: by its id, or as the last one of its style.
type odfListName struct{ id, style string }

// odfCounter has the number that each level of a list has reached.
type odfCounter struct{ numbers []int }

// odfList is a place in a list. Levels count from 1.
type odfList struct {
	counter *odfCounter
	style   string
	level   int
	// labelled marks an item's first paragraph, and start is the number that the item states, if any.
	labelled bool
	start    string
}

func (o *odfReader) list(n node, in odfContext) (runs []notation.Run) {
	at := &in.list
	at.style, at.level = cmp.Or(n.attr("style-name"), at.style), cmp.Or(integer(n.attr("level")), at.level+1)
	if at.counter == nil {
		at.counter = o.lists[odfListName{id: cmp.Or(n.attr("continue-list"), n.attr("list-id"))}]
		if at.counter == nil && isTrue(n.attr("continue-numbering")) {
			at.counter = o.lists[odfListName{style: at.style}]
		}
		at.counter = cmp.Or(at.counter, &odfCounter{})
		o.lists[odfListName{id: cmp.Or(n.attr("list-id"), n.attr("id"))}] = at.counter
		o.lists[odfListName{style: at.style}] = at.counter
		delete(o.lists, odfListName{})
	}
	items := n.children
	if n.name == "numbered-paragraph" {
		items = []node{n}
	}
	for _, item := range items {
		at.labelled, at.start = item.name != "list-header", item.attr("start-value")
		for _, child := range item.children {
			runs = append(runs, o.runs(child, in)...)
			at.labelled = at.labelled && (child.name == "number" || child.name == "soft-page-break")
		}
	}
	return runs
}

// marker returns what stands before a heading or a list's item.
func (o *odfReader) marker(paragraph node, at odfList) (marker string) {
	if paragraph.name != "h" && !at.labelled {
		return ""
	}
	own, stated := o.listStyleOf(paragraph)
	style := o.styles[odfStyleName{"list-style", cmp.Or(at.style, own)}]
	if outline := o.styles[odfOutline]; !style.exists() && paragraph.name == "h" {
		style = outline
	}
	if paragraph.name == "h" {
		level := min(max(integer(paragraph.attr("outline-level")), 1), odfLevels)
		marker = strings.Repeat("#", level) + " "
		// A heading outside a list is numbered by the outline, unless its style names no list on purpose.
		if at.counter == nil && !isTrue(paragraph.attr("is-list-header")) && (own != "" || !stated) {
			name := odfListName{style: style.attr("name") + " headings"}
			o.lists[name] = cmp.Or(o.lists[name], &odfCounter{})
			at = odfList{counter: o.lists[name], level: level, labelled: true, start: paragraph.attr("start-value")}
		}
	}
	if !at.labelled || marker != "" && !style.find("level", strconv.Itoa(at.level)).exists() {
		return marker
	}
	if label := o.label(style, at); strings.TrimSpace(label) != "" {
		marker += label + " "
	}
	return marker
}

// listStyleOf returns the list style that a paragraph's style states, which may be the empty name.
func (o *odfReader) listStyleOf(paragraph node) (name string, stated bool) {
	for _, style := range o.styleChain("paragraph", paragraph.attr("style-name")) {
		if slices.ContainsFunc(style.attrs, func(a xml.Attr) bool { return a.Name.Local == "list-style-name" }) {
			return style.attr("list-style-name"), true
		}
	}
	return "", false
}

var odfNumberings = map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}

// label counts a list's item and returns its number, which the file need not store.
func (o *odfReader) label(style node, at odfList) string {
	level := min(max(at.level, 1), odfLevels)
	definition := func(level int) node { return style.find("level", strconv.Itoa(level)) }
	numbers := at.counter.numbers
	if len(numbers) >= level {
		numbers = numbers[:level]
		numbers[level-1]++
	}
	for len(numbers) < level {
		numbers = append(numbers, integer(cmp.Or(definition(len(numbers)+1).attr("start-value"), "1")))
	}
	if at.start != "" {
		numbers[level-1] = integer(at.start)
	}
	at.counter.numbers = numbers
	own := definition(level)
	if own.name != "list-level-style-number" && own.name != "outline-level-style" {
		font := own.child("text-properties")
		return strings.Repeat("  ", level-1) + bullet(cmp.Or(font.attr("font-name"), font.attr("font-family")), own.attr("bullet-char"))
	}
	pattern := own.attr("num-list-format")
	var shown []string
	for i, number := range numbers {
		numeral := ""
		if format := definition(i + 1).attr("num-format"); format != "" {
			numeral = notation.Numeral(number, odfNumberings[format])
		}
		pattern = strings.ReplaceAll(pattern, "%"+strconv.Itoa(i+1)+"%", numeral)
		if numeral != "" && level-i <= max(integer(own.attr("display-levels")), 1) {
			shown = append(shown, numeral)
		}
	}
	return cmp.Or(pattern, own.attr("num-prefix")+strings.Join(shown, ".")+own.attr("num-suffix"))
}
