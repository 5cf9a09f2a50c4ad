package web

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"bridge/internal/decode"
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

// textSubtypes are text although they are not under text/, alone or after a plus sign.
var textSubtypes = []string{"json", "x-ndjson", "xml", "yaml", "x-yaml", "toml", "javascript", "x-sh", "sql"}

// textKind returns a media type without its parameters, and refuses one that is not text.
func textKind(contentType string) (string, error) {
	kind, _, _ := mime.ParseMediaType(contentType)
	subtype := path.Base(strings.ReplaceAll(kind, "+", "/"))
	if !strings.HasPrefix(kind, "text/") && !slices.Contains(textSubtypes, subtype) {
		return "", text.Errorf("it is not text but %.80q; only pages, documents and text can be fetched", contentType)
	}
	return kind, nil
}

// readable returns HTML as Markdown, and other text as it is.
func (d document) readable(ctx context.Context) (string, error) {
	if len(d.body) == 0 {
		return "", nil
	}
	contentType := cmp.Or(d.contentType, http.DetectContentType(d.body))
	kind, err := textKind(contentType)
	if err != nil {
		return "", err
	}
	content, guessed, err := decode.Declared(d.body, contentType)
	if err != nil || kind != "text/html" && kind != "application/xhtml+xml" {
		return decode.Note(guessed) + content, err
	}
	if content, err = Parser.Ask(ctx, []byte(content), d.address.String()); err != nil {
		return "", text.Errorf("its HTML is too tangled to read (%w)", err)
	}
	return decode.Note(guessed) + content, nil
}
