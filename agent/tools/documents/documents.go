// Package documents reads PDF, DOCX, XLSX, CSV, HTML and text files. Every file is parsed in a
// process of its own, so that none can hang or crash Bridge.
package documents

import (
	"context"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/workspace"
)

// Reader is what read_document needs.
type Reader struct {
	// Worker is the command line of a process that calls [ServeWorker].
	Worker []string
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
	file, info, err := root.OpenRegular(name)
	if err != nil {
		return action.Outcome{}, err
	}
	defer file.Close()
	if err := root.CheckSize(name, info.Size()); err != nil {
		return action.Outcome{}, err
	}
	if workspace.InInbox(name) {
		if err := env.Disclose(name); err != nil {
			return action.Outcome{}, err
		}
	}
	text, err := askWorker(ctx, r.Worker, request{
		input: in, Extension: strings.ToLower(path.Ext(name)), CacheDir: r.CacheDir,
		PageBytes: env.PageBytes, UnpackedMiB: r.UnpackedMiB, MemoryBytes: memoryCap,
	}, file)
	return action.Outcome{Text: text, Outside: true}, workspace.Explain(name, err)
}
