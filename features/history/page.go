package history

import (
	"cmp"
	"context"
	_ "embed"
	"net/url"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/match"
	"bridge/internal/paging"
	"bridge/internal/text"
	"bridge/search"
)

//go:embed page.html
var pageTemplate string

//go:embed new.html
var newTemplate string

func (h history) pages() []feature.Page {
	return []feature.Page{{
		Path: "/dialogs", Title: text.Key("Dialogs"), Order: 60, Template: pageTemplate, Show: feature.Showing(h.loadPage),
	}, {
		Path: "#chat", Order: 20, Template: newTemplate,
	}}
}

const (
	dialogsShown = 30
	entriesShown = 50
)

type dialogsPage struct {
	Words string
	Hits  []search.Hit
	// NextHits is the number of their next page, if there is one.
	NextHits uint16
	Dialogs  []db.ListDialogsRow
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

func (h history) loadPage(ctx context.Context, env action.Env, query url.Values) (p dialogsPage, err error) {
	p.Chosen, err = env.DB.FindOwnDialog(ctx, db.FindOwnDialogParams{
		ID: paging.Number(query, "dialog", env.Dialog.ID), WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID,
	})
	if err != nil {
		return p, err
	}
	p.Words = strings.TrimSpace(query.Get("q"))
	if p.Words == "" {
		skip := min(max(paging.Number(query, "skip", 0), 0), 1<<30)
		p.Dialogs, err = env.DB.ListDialogs(ctx, db.ListDialogsParams{
			WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID, Skip: int32(skip), Most: dialogsShown + 1,
		})
		p.Dialogs, p.Skip = paging.Cut(p.Dialogs, dialogsShown, func(db.ListDialogsRow) int64 { return skip + dialogsShown })
	} else {
		in := searchInput{Query: text.Clip(p.Words, paging.MaxWords), Page: uint16(min(max(paging.Number(query, "page", 1), 1), 1<<15))}
		var more bool
		if p.Hits, more, err = h.search(ctx, env, search.Everything, in); more {
			p.NextHits = in.Page + 1
		}
		for i, hit := range p.Hits {
			p.Hits[i].Title, p.Hits[i].Text = titleOf(env.Say, hit), match.Excerpt(hit.Text, p.Words, excerptBytes)
		}
	}
	// A search shows no timeline until one of its hits has been chosen.
	if err != nil || p.Words != "" && !query.Has("dialog") {
		return p, err
	}
	err = p.readTimeline(ctx, env, time.UnixMicro(paging.Number(query, "until", time.Now().Add(time.Hour).UnixMicro())))
	return p, err
}

func (p *dialogsPage) readTimeline(ctx context.Context, env action.Env, until time.Time) error {
	rows, err := env.DB.ListTimeline(ctx, db.ListTimelineParams{
		WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID, DialogID: p.Chosen.ID, Most: entriesShown + 1, Until: until,
	})
	rows, p.Until = paging.Cut(rows, entriesShown, func(row db.Timeline) int64 { return row.HappenedAt.UnixMicro() + 1 })
	for _, row := range rows {
		if row.Kind == "turn" {
			row.Text = cmp.Or(row.Text, env.Say.Sprintf("(no new text)"))
		}
		p.Timeline = append(p.Timeline, entry{row.HappenedAt, dialogstore.Describe(env.Say, row)})
	}
	return err
}
