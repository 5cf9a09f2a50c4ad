package htmltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// defaultSheet has a browser's own rules, and the classes of common frameworks, whose sheets are not fetched.
const defaultSheet = `sup {vertical-align: super} sub {vertical-align: sub}
.line-through, .text-decoration-line-through, .text-strike, .strike, .strikethrough {text-decoration: line-through}`

var (
	cssComment = lazy.Regexp(`(?s)/\*.*?\*/|<!--|-->|<!\[CDATA\[`)
	// cssRule matches innermost blocks, and so also the rules inside @media.
	cssRule = lazy.Regexp(`([^{};]+)\{([^{}]*)\}`)
)

type declaration struct {
	value  string
	weight cascadia.Specificity
}

type property struct {
	of   *html.Node
	name string
}

// styles has the winning declaration of each element's properties, but only of the few that change what a text means.
type styles map[property]declaration

func cascade(page *html.Node, linked string) styles {
	sheets := []string{defaultSheet, linked}
	for _, sheet := range query(page, "style") {
		sheets = append(sheets, dom.CollectText(sheet))
	}
	found := styles{}
	for _, rule := range cssRule().FindAllStringSubmatch(cssComment().ReplaceAllString(strings.Join(sheets, "\n"), ""), -1) {
		values := declarations(rule[2])
		if len(values) == 0 {
			continue
		}
		selectors, _ := cascadia.ParseGroupWithPseudoElements(rule[1]) // a browser skips a bad rule too
		for _, selector := range selectors {
			if selector.PseudoElement() == "" {
				found.set(cascadia.QueryAll(page, selector), values, selector.Specificity())
			}
		}
	}
	for _, n := range query(page, "[style], font[face]") {
		inline := attribute(n, "style")
		if has(n, "face") {
			inline = "font-family:" + attribute(n, "face") + ";" + inline
		}
		found.set([]*html.Node{n}, declarations(inline), cascadia.Specificity{1000})
	}
	return found
}

func declarations(block string) map[string]string {
	values := map[string]string{}
	for one := range strings.SplitSeq(strings.ToLower(block), ";") {
		name, value, _ := strings.Cut(one, ":")
		value = strings.TrimSpace(strings.ReplaceAll(value, "!important", ""))
		name = strings.TrimSuffix(strings.TrimSpace(name), "-line")
		switch name {
		case "text-decoration", "vertical-align", "position", "top", "bottom":
			values[name] = value
		case "font-family":
			first, _, _ := strings.Cut(value, ",")
			values[name] = strings.Trim(first, `"' `)
		}
	}
	return values
}

func (s styles) set(nodes []*html.Node, values map[string]string, weight cascadia.Specificity) {
	for _, n := range nodes {
		for name, value := range values {
			if key := (property{n, name}); !weight.Less(s[key].weight) {
				s[key] = declaration{value, weight}
			}
		}
	}
}

func (s styles) position(n *html.Node) notation.Position {
	align := s[property{n, "vertical-align"}].value
	// Icons and badges are also moved a little, so a length counts only if it is large.
	length := ems(align)
	// Relative positions also serve for layout, so they count only for a short text.
	const longestScript = 12
	if s[property{n, "position"}].value == "relative" && len(dom.CollectText(n)) <= longestScript {
		length += cmp.Or(-ems(s[property{n, "top"}].value), ems(s[property{n, "bottom"}].value))
	}
	switch {
	case dom.NameIsBlockNode(n.Data) || slices.Contains([]string{"td", "th", "tr"}, n.Data):
		return notation.Baseline
	case align == "super" || n.Data == "sup" || length >= 0.25: // style resets move these two tags by other means
		return notation.Raised
	case align == "sub" || n.Data == "sub" || length <= -0.2:
		return notation.Lowered
	}
	return notation.Baseline
}

// ems reads a length that is relative to the font. Any other is zero.
func ems(value string) float64 {
	length, _ := strconv.ParseFloat(strings.TrimRight(value, "em%"), 64)
	if strings.HasSuffix(value, "%") {
		return length / 100
	}
	return length
}

// inherited is what an element passes on to its text.
type inherited struct {
	struck, inCode bool
	font           string
}

// apply writes the styles into the tree.
func (s styles) apply(n *html.Node, from inherited) {
	if n.Type == html.TextNode {
		from.applyTo(n)
		return
	}
	switch n.Data {
	case "style", "script", "title":
		return
	case "pre", "code", "kbd", "samp", "tt", "var":
		from.inCode = true
	case "s", "strike", "del":
		from.struck = true
		n.Data, n.DataAtom = "span", 0 // its texts are marked one by one, so that it may hold a table
	}
	from.struck = from.struck || strings.Contains(s[property{n, "text-decoration"}].value, "line-through")
	from.font = cmp.Or(s[property{n, "font-family"}].value, from.font)
	if has(n, verbatimAttribute) {
		from.inCode, from.font = true, ""
	}
	for _, child := range dom.AllChildNodes(n) {
		s.apply(child, from)
	}
	if position := s.position(n); position != notation.Baseline {
		showPosition(n, position)
	}
}

func (from inherited) applyTo(text *html.Node) {
	text.Data = notation.Symbols(from.font, text.Data)
	switch {
	case !from.struck || strings.TrimSpace(text.Data) == "":
	case from.inCode: // only its text is kept
		text.Data = notation.Style{Struck: true}.Mark(text.Data)
	default:
		dom.WrapNode(text, &html.Node{Type: html.ElementNode, Data: "del"})
	}
}

func showPosition(n *html.Node, position notation.Position) {
	words := dom.CollectText(n)
	switch {
	case strings.TrimSpace(words) == "":
	case dom.ContainsNode(n, func(c *html.Node) bool { return c.Data == "a" || c.Data == "del" }):
		sign := map[notation.Position]string{notation.Raised: "^(", notation.Lowered: "_("}[position]
		n.InsertBefore(verbatim(sign), n.FirstChild)
		n.AppendChild(verbatim(")"))
	default:
		for n.FirstChild != nil {
			n.RemoveChild(n.FirstChild)
		}
		n.AppendChild(verbatim(notation.Style{Position: position}.Mark(words)))
	}
}
