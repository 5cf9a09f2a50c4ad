package web

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"bridge/internal/decode"
	"bridge/internal/text"
)

// textSubtypes are text although they are not under text/, alone or after a plus sign.
var textSubtypes = []string{"json", "x-ndjson", "xml", "yaml", "x-yaml", "toml", "javascript", "x-sh", "sql"}

// textKind returns a media type without its parameters, and refuses one that is not text.
func textKind(contentType string) (string, error) {
	kind, _, _ := mime.ParseMediaType(contentType)
	subtype := path.Base(strings.ReplaceAll(kind, "+", "/"))
	if !strings.HasPrefix(kind, "text/") && !slices.Contains(textSubtypes, subtype) {
		return "", text.Errorf("it is not text but %.80q; only pages and text can be fetched", contentType)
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
