package web

import (
	"context"
	"net/url"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/lastrequest"
	"bridge/agent/prompt"
	"bridge/db"
	"bridge/internal/redact"
)

type contextPage struct {
	lastrequest.Request
	Redacted []string
	// Withheld has what stood in for each result that the model was not shown.
	Withheld []string
	// The parts' sizes are estimates, in tokens.
	SystemSize, ToolsSize, HistorySize int64
}

func (c *console) lastRequest(ctx context.Context, env action.Env, _ url.Values) (*contextPage, error) {
	req, err := lastrequest.Load(ctx, env.DB, env.Dialog.ID)
	if db.Missing(err) {
		return nil, nil
	}
	p := &contextPage{Request: req, Redacted: redact.Kinds(req.System), SystemSize: prompt.Tokens(len(req.System))}
	for _, tool := range req.Tools {
		p.ToolsSize += prompt.Tokens(len(tool.Name) + len(tool.Description) + len(tool.Schema))
	}
	for i, m := range req.Messages {
		// A value may have become a known secret since.
		req.Messages[i].Text = c.Redactor.Known(m.Text)
		p.Redacted = append(p.Redacted, redact.Kinds(m.Text)...)
		p.HistorySize += dialog.Entry{Text: m.Text, Calls: m.Calls}.Tokens()
		if _, changed := req.Changed[i]; changed && !redact.Marked(m.Text) {
			p.Withheld = append(p.Withheld, m.Text)
		}
	}
	slices.Sort(p.Redacted)
	p.System, p.Redacted = c.Redactor.Known(p.System), slices.Compact(p.Redacted)
	return p, err
}
