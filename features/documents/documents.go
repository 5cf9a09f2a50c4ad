// Package documents reads PDF, Office, OpenDocument, EPUB, mail, CSV, HTML and text files. Every file is parsed in a
// process of its own, so that none can hang or crash Bridge.
package documents

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/internal/lazy"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/internal/worker"
	"bridge/search"
)

// New returns the feature. It keeps its cache in Bridge's home folder.
func New(services feature.Services, home string) feature.Feature {
	r := newReader(services, home)
	capability := action.Capability{Name: "documents", Summary: "read PDF, Office, EPUB, CSV, HTML"}
	return feature.Feature{
		Actions: []*action.Action{action.New(action.Spec[input]{
			ID: "read_document", Title: "Read document", Capability: capability, Apply: r.read,
			Description: "Read a PDF, Office, ODT, ODS, EPUB, EML, CSV, HTML or text file of the workspace.",
		})},
	}
}

// Reader is what read_document needs.
type Reader struct {
	Redactor *redact.Redactor
	// CacheDir keeps the PDF reader's compiled code.
	CacheDir string
	// UnpackedMiB is limits.unpacked_mib.
	UnpackedMiB int
	// MIMEDepth is limits.mime_depth.
	MIMEDepth int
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
	Extension, CacheDir               string
	PageBytes, UnpackedMiB, MIMEDepth int
}

// Parser is the worker that reads a document.
var Parser = worker.Parser[request]{Subcommand: "document-worker", MemoryMiB: 1024, Prepare: prepare, Parse: encodeExcerpt}

func prepare(content []byte, req request) {
	if isPDF(content, req.Extension) {
		_, _ = compilePDFium(req.CacheDir) // parsePDF gets the same error, and reports it
	}
}

func encodeExcerpt(content []byte, req request) (string, error) {
	doc, err := parse(content, req)
	if err != nil {
		return "", err
	}
	e, err := doc.excerpt(req.input, req.PageBytes)
	encoded, _ := json.Marshal(e) // plain data always encodes
	return string(encoded), err
}

func (r Reader) read(ctx context.Context, env action.Env, in input) (action.Outcome, error) {
	written := in.Path
	var name string
	content, err := action.InFolder(ctx, env, func(root workdir.Root) (_ []byte, err error) {
		if in.Path, err = env.MeantFile(root, in.Path); err != nil {
			return nil, err
		}
		if name, err = root.Resolve(in.Path); err != nil {
			return nil, err
		}
		return root.Read(name)
	})
	if err == nil && workdir.InInbox(name) {
		err = env.Disclose(name)
	}
	if err != nil {
		return action.Outcome{}, trust.Own.Wrap(err) // These errors quote nothing from the document.
	}
	shown, err := r.convert(ctx, env, name, content, in)
	if in.Path != written {
		shown = "[From " + name + "]\n" + shown
	}
	return action.Outcome{Text: shown}, workdir.Explain(name, err)
}

// convert returns the page of a document that the input asks for.
func (r Reader) convert(ctx context.Context, env action.Env, name string, content []byte, in input) (string, error) {
	// Cells and Markdown's escapes would change a secret past recognition.
	if bytes.IndexByte(content, 0) < 0 && !bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-")) {
		content = []byte(r.Redactor.Text(string(content)))
	}
	encoded, err := Parser.In(env.Say).Ask(ctx, content, request{
		input: in, Extension: strings.ToLower(path.Ext(name)), CacheDir: r.CacheDir, PageBytes: env.PageBytes,
		UnpackedMiB: r.UnpackedMiB, MIMEDepth: r.MIMEDepth,
	})
	var e excerpt
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &e)
	}
	return e.show(r.Redactor), err
}

// searchedBytes is how much of a document's text is searched.
const searchedBytes = 512 << 10

// addedLine matches the notes and headings that Bridge puts among a document's own lines.
var addedLine = lazy.Regexp(`^(?:\[[^\]]*\]|--- .* ---)\n?$`)

// SearchReader converts documents for the index.
func SearchReader(services feature.Services, home string) search.Reader {
	r := newReader(services, home)
	return func(ctx context.Context, root workdir.Root, name string) (string, bool) {
		content, err := root.Read(name)
		if err != nil {
			return "", true
		}
		shown, _ := r.convert(ctx, action.Env{Say: text.For("en"), PageBytes: searchedBytes}, name, content, input{})
		var own strings.Builder
		for line := range strings.Lines(shown) {
			if !addedLine().MatchString(line) {
				own.WriteString(line)
			}
		}
		return own.String(), true
	}
}

func newReader(services feature.Services, home string) Reader {
	return Reader{
		Redactor: services.Redactor, CacheDir: filepath.Join(home, "cache"),
		UnpackedMiB: services.Limits.UnpackedMiB, MIMEDepth: services.Limits.MIMEDepth,
	}
}
