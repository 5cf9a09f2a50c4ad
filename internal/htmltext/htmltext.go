// Package htmltext turns HTML into Markdown, for files, books and web pages alike.
package htmltext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"bridge/internal/notation"
)

// Prepare rewrites as text what a page says through styles, form fields and equations. It must come before
// anything that drops those, such as the search for an article. linked holds the style sheets that the page links to.
func Prepare(page *html.Node, linked string) {
	styles := cascade(page, linked)
	for _, math := range dom.FindAllNodes(page, func(n *html.Node) bool { return localName(n) == "math" }) {
		dom.ReplaceNode(mathWrapper(math), verbatim(notation.Apart(mathText(math))))
	}
	for _, field := range query(page, "input, select, textarea, [aria-checked]") {
		showField(field)
	}
	for _, cell := range query(page, "td, th") {
		showIcon(cell)
	}
	for _, list := range query(page, "ol") {
		showNumbers(list)
	}
	styles.apply(page, inherited{})
}

// Markdown converts a page that is prepared. Links are relative to address, which may be empty.
func Markdown(page *html.Node, address string) (string, error) {
	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
	))
	// In a table that only lays the page out, the cells 3 and 4 would otherwise read as 34.
	convert.Register.TagType("td", converter.TagTypeBlock, converter.PriorityEarly)
	convert.Register.TagType("th", converter.TagTypeBlock, converter.PriorityEarly)
	convert.Register.Renderer(render, converter.PriorityEarly)
	markdown, err := convert.ConvertNode(page, converter.WithDomain(address))
	return notation.Spaced(string(markdown)), err
}

// RemoveImages takes the pictures out of a page.
func RemoveImages(page *html.Node) {
	for _, image := range query(page, "img") {
		dom.RemoveNode(image)
	}
}

func render(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	switch {
	case has(n, verbatimAttribute):
		_, _ = w.WriteString(dom.CollectText(n)) // writing to a buffer cannot fail
	case dom.NodeName(n) == "table" && holdsData(n):
		_, _ = w.WriteString("\n\n" + tableText(ctx, n) + "\n\n")
	default:
		return converter.RenderTryNext
	}
	return converter.RenderSuccess
}

const verbatimAttribute = "data-verbatim"

// verbatim returns a text that gets none of Markdown's escapes.
func verbatim(text string) *html.Node {
	span := &html.Node{Type: html.ElementNode, Data: "span", Attr: []html.Attribute{{Key: verbatimAttribute}}}
	span.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	return span
}

func query(n *html.Node, selector string) []*html.Node {
	return cascadia.MustCompile(selector).MatchAll(n)
}

func attribute(n *html.Node, name string) string { return dom.GetAttributeOr(n, name, "") }

func has(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// localName is an element's name without the prefix that XHTML may give it.
func localName(n *html.Node) string {
	name := dom.NodeName(n)
	return name[strings.IndexByte(name, ':')+1:]
}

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
