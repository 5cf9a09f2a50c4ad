// Package documents reads PDF, DOCX, XLSX, CSV, HTML and text files. Every file is parsed in a
// process of its own, so that none can hang or crash Bridge.
package documents

import (
	"bytes"
	"context"
	"path"
	"strings"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/agent/tools/worker"
	"bridge/agent/workspace"
	"bridge/internal/redact"
)

// Reader is what read_document needs.
type Reader struct {
	Redactor *redact.Redactor
	// CacheDir keeps the PDF reader's compiled code.
	CacheDir string
	// UnpackedMiB is limits.unpacked_mib.
	UnpackedMiB int
}

type input struct {
	Path   string `json:"path"`
	From   int    `json:"from,omitempty" jsonschema:"first page, row or line"`
	To     int    `json:"to,omitempty" jsonschema:"last one"`
	Sheet  string `json:"sheet,omitempty"`
	Offset int    `json:"offset,omitempty" jsonschema:"only as a result says"`
}

type request struct {
	input
	Extension, CacheDir    string
	PageBytes, UnpackedMiB int
}

// Parser is the worker that reads a document.
var Parser = worker.Parser[request]{Subcommand: "document-worker", MemoryMiB: 1024, Parse: extract}

func extract(content []byte, req request) (string, error) {
	doc, err := parse(content, req)
	if err != nil {
		return "", err
	}
	return doc.excerpt(req.input, req.PageBytes)
}

// Action returns read_document.
func (r Reader) Action() *action.Action {
	return action.New(action.Spec[input]{
		ID: "read_document", Title: "Read document", Description: "Read a PDF, DOCX, XLSX, CSV, HTML or text file of the workspace.",
		Capability: action.Capability{Name: "documents", Summary: "read PDF, DOCX, XLSX, CSV, HTML"}, Apply: r.read,
	})
}

func (r Reader) read(ctx context.Context, env action.Env, in input) (action.Outcome, error) {
	root, err := env.Folder.Open()
	if err != nil {
		return action.Outcome{}, workspace.Explain("the workspace", err)
	}
	defer root.Close()
	name, err := root.Resolve(in.Path)
	if err != nil {
		return action.Outcome{}, err
	}
	content, err := root.Read(name)
	if err != nil {
		return action.Outcome{}, err
	}
	if workspace.InInbox(name) {
		if err := env.Disclose(name); err != nil {
			return action.Outcome{}, err
		}
	}
	// A range could cut a secret in two, and neither part would be recognised.
	if utf8.Valid(content) && !bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-")) {
		content = []byte(r.Redactor.Text(string(content)))
	}
	text, err := Parser.Ask(ctx, content, request{
		input: in, Extension: strings.ToLower(path.Ext(name)), CacheDir: r.CacheDir, PageBytes: env.PageBytes, UnpackedMiB: r.UnpackedMiB,
	})
	// An error may quote the file, as in the names of its sheets.
	return action.Outcome{Text: text, Outside: true}, action.Outside(workspace.Explain(name, err))
}
