package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"bridge/agent/action"
	"bridge/internal/docpart"
)

// Converter returns a part of a document as text, which names the tool if the document goes on.
type Converter func(ctx context.Context, env action.Env, tool, name string, content []byte, part docpart.Range) (string, error)

// mayBeFile reports whether a type is one under which servers give out documents. Many call them all application/octet-stream.
func mayBeFile(contentType string) bool {
	_, notText := textKind(contentType)
	group, _, _ := strings.Cut(strings.ToLower(contentType), "/")
	return notText != nil && (group == "application" || group == "binary" || group == "message")
}

// isFile reports whether a download is for the reader of documents, which goes by its content.
func (d document) isFile() bool {
	sniffed := http.DetectContentType(d.body)
	return len(d.body) > 0 && (sniffed == "application/pdf" || sniffed == "application/zip" || mayBeFile(cmp.Or(d.contentType, sniffed)))
}
