package documents

import (
	"strings"

	"golang.org/x/net/html"

	"bridge/internal/htmltext"
)

// htmlText converts a page. linked returns the style sheet at an address, or nothing.
func htmlText(source string, linked func(address string) string) (string, error) {
	page, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	var sheets strings.Builder
	for n := range page.Descendants() {
		for i, attr := range n.Attr {
			if attr.Key == "href" && n.Data == "link" {
				sheets.WriteString(linked(attr.Val) + "\n")
			} else if attr.Key == "src" && strings.HasPrefix(attr.Val, "data:") {
				n.Attr[i].Val = "embedded"
			} else if attr.Key == "href" && strings.HasPrefix(attr.Val, "data:") {
				n.Attr[i].Val = ""
			}
		}
	}
	htmltext.Prepare(page, sheets.String())
	return htmltext.Markdown(page, "")
}

func noSheets(string) string { return "" }
