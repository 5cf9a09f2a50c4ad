package web

import (
	"bytes"
	"io"
	"net/url"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"bridge/internal/htmltext"
	"bridge/internal/text"
	"bridge/internal/worker"
)

// Parser is the worker that turns HTML into Markdown. A few bytes of HTML, such as cells that
// span many rows and columns, can take any amount of time and memory.
var Parser = worker.Parser[string]{Subcommand: "markdown", MemoryMiB: 512, Parse: func(page []byte, address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	converted, err := markdown(bytes.NewReader(page), parsed)
	if clipped := text.Clip(converted, maxMiB<<20); clipped != converted {
		converted = clipped + "\n[The rest is left out.]"
	}
	return converted, err
}}

// markdown keeps only the article of a page that has one, and all of any other, such as an index.
func markdown(page io.Reader, address *url.URL) (string, error) {
	node, err := html.Parse(page)
	if err != nil {
		return "", err
	}
	htmltext.Prepare(node, "")
	var heading string
	if readability.CheckDocument(node) {
		parser := readability.NewParser()
		parser.KeepClasses = true // they name the languages of code blocks
		if article, err := parser.ParseDocument(node, address); err == nil && article.Node != nil {
			node = article.Node
			if article.Title() != "" {
				heading = "# " + article.Title() + "\n\n"
			}
		}
	}
	htmltext.RemoveImages(node)
	body, err := htmltext.Markdown(node, address.String())
	return heading + body, err
}
