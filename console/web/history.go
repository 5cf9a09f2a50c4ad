package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/lastrequest"
	"bridge/agent/prompt"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/features/history"
	"bridge/internal/match"
	"bridge/internal/redact"
	"bridge/internal/text"
)

const (
	dialogsShown = 30
	entriesShown = 50
)

type dialogsPage struct {
	Words   string
	Hits    []db.SearchMessagesRow
	Dialogs []db.ListDialogsRow
	// Skip is how many dialogs come before the next page, if there is one.
	Skip     int64
	Chosen   db.Dialog
	Timeline []entry
	// Until is where the timeline's next page ends, in microseconds, if there is one.
	Until int64
}

type entry struct {
	At   time.Time
	Text string
}

func dialogs(ctx context.Context, env action.Env, query url.Values) (p dialogsPage, err error) {
	chosen := db.FindOwnDialogParams{ID: number(query, "dialog", env.Dialog.ID), WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID}
	if p.Chosen, err = env.DB.FindOwnDialog(ctx, chosen); err != nil {
		return p, err
	}
	if p.Words = strings.TrimSpace(query.Get("q")); p.Words != "" {
		p.Hits, err = history.Search(ctx, env, text.Clip(p.Words, maxWords))
		for i, hit := range p.Hits {
			p.Hits[i].Text = match.Excerpt(hit.Text, p.Words, 200)
		}
		if !query.Has("dialog") {
			return p, err // no hit has been chosen yet
		}
	} else {
		skip := min(max(number(query, "skip", 0), 0), 1<<30)
		p.Dialogs, err = env.DB.ListDialogs(ctx, db.ListDialogsParams{WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID, Skip: int32(skip), Most: dialogsShown + 1})
		p.Dialogs, p.Skip = cut(p.Dialogs, dialogsShown, func(db.ListDialogsRow) int64 { return skip + dialogsShown })
	}
	rows, timelineErr := env.DB.ListTimeline(ctx, db.ListTimelineParams{
		WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID, DialogID: p.Chosen.ID, Most: entriesShown + 1,
		Until: time.UnixMicro(number(query, "until", time.Now().Add(time.Hour).UnixMicro())),
	})
	rows, p.Until = cut(rows, entriesShown, func(row db.Timeline) int64 { return row.HappenedAt.UnixMicro() + 1 })
	for _, row := range rows {
		if row.Kind == "turn" {
			row.Text = cmp.Or(row.Text, env.Say.Sprintf("(no new text)"))
		}
		p.Timeline = append(p.Timeline, entry{row.HappenedAt, dialogstore.Describe(env.Say, row)})
	}
	return p, cmp.Or(err, timelineErr)
}

// maxWords is the longest search, in bytes.
const maxWords = 200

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
