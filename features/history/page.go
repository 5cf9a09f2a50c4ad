package history

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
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

//go:embed list.html
var listTemplate string

//go:embed menu.html
var menuTemplate string

func (h history) pages() []feature.Page {
	return []feature.Page{{
		Path: "/dialogs", Title: text.Key("Dialogs"), Icon: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18m0 4v5l3 2", Order: 60,
		Template: pageTemplate, Show: feature.Showing(h.loadPage),
	}, {
		Path: "#chat", Order: 20, Template: menuTemplate,
	}, {
		Path: "#dialogs", Template: listTemplate, Show: feature.Showing(loadList),
	}}
}

const (
	dialogsShown = 30
	entriesShown = 50
)

// loadList returns the latest dialogs, for the list beside the chat.
func loadList(ctx context.Context, env action.Env, _ url.Values) ([]db.ListDialogsRow, error) {
	return env.DB.ListDialogs(ctx, db.ListDialogsParams{WorkspaceID: env.Workspace.ID, PersonID: &env.Person.ID, Most: dialogsShown})
}

// hit is one that a search has found, with the page that shows it.
type hit struct {
	search.Hit
	Link string
}

func linkTo(found search.Hit, words string) string {
	switch found.Kind {
	case search.Message:
		return fmt.Sprintf("?dialog=%d&q=%s#timeline", found.Dialog, url.QueryEscape(words))
	case search.Fact:
		return "/memory?q=" + url.QueryEscape(words)
	case search.Artifact:
		return fmt.Sprint("/artifacts?id=", found.ID)
	default:
		return "/files?path=" + url.QueryEscape(found.Title)
	}
}

type dialogsPage struct {
	Words string
	Hits  []hit
	// NextHits is the number of their next page, if there is one.
	NextHits int64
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
		err = h.readHits(ctx, env, &p, min(max(paging.Number(query, "page", 1), 1), 1<<10))
	}
	// A search shows no timeline until one of its hits has been chosen.
	if err != nil || p.Words != "" && !query.Has("dialog") {
		return p, err
	}
	err = p.readTimeline(ctx, env, time.UnixMicro(paging.Number(query, "until", time.Now().Add(time.Hour).UnixMicro())))
	return p, err
}

func (h history) readHits(ctx context.Context, env action.Env, p *dialogsPage, number int64) error {
	hits, more, err := h.Find(ctx, env, search.Query{
		Text: text.Clip(p.Words, paging.MaxWords), Kinds: search.Everything, MayReadPrivate: true,
		Skip: int(number-1) * dialogsShown, Most: dialogsShown,
	})
	if more {
		p.NextHits = number + 1
	}
	for _, found := range hits {
		link := linkTo(found, p.Words)
		found.Title, found.Text = titleOf(env.Say, found), match.Excerpt(found.Text, p.Words, excerptBytes)
		p.Hits = append(p.Hits, hit{found, link})
	}
	return err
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
