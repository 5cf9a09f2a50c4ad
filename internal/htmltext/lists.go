package htmltext

import (
	"slices"
	"strconv"

	"golang.org/x/net/html"

	"bridge/internal/notation"
)

var numberings = map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}

// showNumbers writes out the labels of a list that does not simply count up, since Markdown would renumber it.
func showNumbers(list *html.Node) {
	items := children(list, "li")
	format := numberings[attribute(list, "type")]
	number, step := 1, 1
	if has(list, "reversed") {
		number, step = len(items), -1
	} else if format == "" && !slices.ContainsFunc(items, func(n *html.Node) bool { return has(n, "value") }) {
		return
	}
	if start, err := strconv.Atoi(attribute(list, "start")); err == nil {
		number = start
	}
	list.Data = "ul"
	for _, item := range items {
		if value, err := strconv.Atoi(attribute(item, "value")); err == nil {
			number = value
		}
		item.InsertBefore(verbatim("("+notation.Numeral(number, format)+") "), item.FirstChild)
		number += step
	}
}
