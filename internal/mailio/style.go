package mailio

import (
	"cmp"
	"slices"
	"strings"

	"bridge/internal/notation"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// style is the part of a text's look that changes its meaning.
type style struct {
	notation.Style
	// font is the first font family, in lower case and with no spaces.
	font string
}

// positions has the names of tags, and the values of CSS.
var positions = map[string]notation.Position{"sup": notation.Raised, "super": notation.Raised, "sub": notation.Lowered}

// within returns the style inside an element, by its tag and its inline CSS.
func (s style) within(n *html.Node) style {
	s.Struck = s.Struck || n.DataAtom == atom.S || n.DataAtom == atom.Strike || n.DataAtom == atom.Del
	s.Position = cmp.Or(positions[n.Data], s.Position)
	family := attribute(n, "face")
	for declaration := range strings.SplitSeq(strings.ToLower(attribute(n, "style")), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		switch strings.TrimSpace(property) {
		case "text-decoration", "text-decoration-line":
			s.Struck = s.Struck || strings.Contains(value, "line-through")
		case "vertical-align", "font-variant-position":
			s.Position = cmp.Or(positions[strings.TrimSpace(strings.TrimSuffix(value, "!important"))], s.Position)
		case "font-family":
			family = value
		}
	}
	family, _, _ = strings.Cut(strings.ToLower(family), ",")
	s.font = cmp.Or(strings.Trim(strings.ReplaceAll(family, " ", ""), `"'`), s.font)
	return s
}

// tickOf returns the box that an element shows before its content, or "".
func tickOf(n *html.Node) string {
	kind := strings.ToLower(attribute(n, "type"))
	state := cmp.Or(attribute(n, "aria-checked"), attribute(n, "data-checked"))
	isInput := n.DataAtom == atom.Input && (kind == "checkbox" || kind == "radio")
	switch {
	case isInput && slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" }), state == "true":
		return notation.Tick(true) + " "
	case isInput, state == "false":
		return notation.Tick(false) + " "
	}
	return ""
}
