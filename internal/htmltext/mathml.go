package htmltext

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"bridge/internal/notation"
)

// mathWrapper returns the element in which KaTeX, MathJax or MediaWiki keeps an equation beside a drawing of it.
func mathWrapper(math *html.Node) *html.Node {
	for n := range math.Ancestors() {
		if n.Parent != nil && (n.Data == "mjx-container" || dom.HasClass(n, "katex") || dom.HasClass(n, "mwe-math-element")) {
			return n
		}
	}
	return math
}

// mathText writes MathML on one line.
func mathText(n *html.Node) string {
	if n.Type == html.TextNode {
		return strings.TrimSpace(n.Data)
	}
	var parts []string
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode || child.Type == html.TextNode && strings.TrimSpace(child.Data) != "" {
			parts = append(parts, mathText(child))
		}
	}
	whole := strings.Join(parts, "")
	part := slices.Concat(parts, []string{"", "", ""}) // a missing part is empty
	switch localName(n) {
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mtext", "mspace":
		return notation.Apart(whole)
	case "mfrac":
		if thickness := attribute(n, "linethickness"); thickness != "" && strings.Trim(thickness, "0.pxtem") == "" {
			return notation.Stack(part[0], part[1])
		}
		return notation.Fraction(part[0], part[1])
	case "msup", "mover":
		return notation.Scripts(part[0], "", part[1])
	case "msub", "munder", "msubsup", "munderover":
		return notation.Scripts(part[0], part[1], part[2])
	case "mmultiscripts":
		return multiscripts(n)
	case "msqrt":
		return notation.Root("", whole)
	case "mroot":
		return notation.Root(part[1], part[0])
	case "mfenced":
		between := dom.GetAttributeOr(n, "separators", ",")
		return dom.GetAttributeOr(n, "open", "(") + strings.Join(parts, between) + dom.GetAttributeOr(n, "close", ")")
	case "menclose":
		return notation.Style{Struck: strings.Contains(attribute(n, "notation"), "strike")}.Mark(whole)
	case "mtable":
		return notation.Matrix(parts)
	case "mtr", "mlabeledtr":
		return strings.Join(parts, ", ")
	}
	return whole
}

// multiscripts reads a base and pairs of lower and upper scripts. Those after mprescripts stand before the base.
func multiscripts(n *html.Node) string {
	var before, after string
	side, lower := &after, true
	for i, child := range dom.AllChildElements(n) {
		switch {
		case i == 0:
			after = notation.Group(mathText(child))
		case localName(child) == "mprescripts":
			side = &before
		case lower:
			*side, lower = *side+notation.Subscript(mathText(child)), false
		default:
			*side, lower = *side+notation.Superscript(mathText(child)), true
		}
	}
	return notation.Apart(before + after)
}
