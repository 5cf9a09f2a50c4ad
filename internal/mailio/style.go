package mailio

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// style is the part of a text's look that changes its meaning.
type style struct {
	struck, raised, lowered bool
	// font is the first font family, in lower case and with no spaces.
	font string
}

// within returns the style inside an element, by its tag and its inline CSS.
func (s style) within(n *html.Node) style {
	s.struck = s.struck || n.DataAtom == atom.S || n.DataAtom == atom.Strike || n.DataAtom == atom.Del
	s.raised, s.lowered = s.raised || n.DataAtom == atom.Sup, s.lowered || n.DataAtom == atom.Sub
	family := attribute(n, "face")
	for declaration := range strings.SplitSeq(strings.ToLower(attribute(n, "style")), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		switch strings.TrimSpace(property) {
		case "text-decoration", "text-decoration-line":
			s.struck = s.struck || strings.Contains(value, "line-through")
		case "vertical-align", "font-variant-position":
			s.raised, s.lowered = s.raised || strings.Contains(value, "super"), s.lowered || strings.Contains(value, "sub")
		case "font-family":
			family = value
		}
	}
	family, _, _ = strings.Cut(strings.ToLower(family), ",")
	s.font = cmp.Or(strings.Trim(strings.ReplaceAll(family, " ", ""), `"'`), s.font)
	return s
}

// symbolFonts gives the ticks, crosses and boxes that Word and Outlook write as letters.
var symbolFonts = map[string]map[rune]rune{
	"wingdings":  {'ü': '✓', 'û': '✗', 'þ': '☑', 'ý': '☒', 'x': '☒', '¨': '☐', 'o': '☐', 'q': '☐', 'J': '☺', 'L': '☹'},
	"wingdings2": {'P': '✓', 'O': '✗', 'R': '☑', 'Q': '☒', 'S': '☒', 'T': '☒', '£': '☐'},
}

// apply writes a style into text: 10⁶, H₂O, x^(n), ~~900~~.
func (s style) apply(text string) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	styled := core
	if symbols := symbolFonts[s.font]; symbols != nil {
		// Word also writes these letters in the private range from U+F000.
		styled = strings.Map(func(r rune) rune { return cmp.Or(symbols[r], symbols[r-0xf000], r) }, core)
	}
	switch {
	case s.raised && !slices.Contains([]string{"st", "nd", "rd", "th", "®", "™"}, core):
		styled = shifted(styled, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "^")
	case s.lowered:
		styled = shifted(styled, "₀₁₂₃₄₅₆₇₈₉₊₋₋", "_")
	}
	if s.struck {
		styled = "~~" + styled + "~~"
	}
	return strings.Replace(text, core, styled, 1)
}

// shifted writes a number in raised or lowered digits, and other text in brackets after a sign.
func shifted(text, digits, sign string) string {
	const plain = "0123456789+-−"
	if strings.Trim(text, plain) != "" {
		return sign + "(" + text + ")"
	}
	forms := []rune(digits)
	return strings.Map(func(r rune) rune { return forms[strings.IndexRune(plain, r)] }, text)
}

// tickOf returns the box that an element shows before its content, or "".
func tickOf(n *html.Node) string {
	kind := strings.ToLower(attribute(n, "type"))
	state := cmp.Or(attribute(n, "aria-checked"), attribute(n, "data-checked"))
	isInput := n.DataAtom == atom.Input && (kind == "checkbox" || kind == "radio")
	switch {
	case isInput && slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" }), state == "true":
		return "[x] "
	case isInput, state == "false":
		return "[ ] "
	}
	return ""
}
