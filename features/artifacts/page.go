package artifacts

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/paging"
	"bridge/internal/text"
	"bridge/internal/textedit"
)

//go:embed page.html
var pageTemplate string

var pages = []feature.Page{{
	Path: "/artifacts", Title: text.Key("Artifacts"), Icon: "M6 3h8l4 4v14H6zm3 9h6m-6 4h6", Order: 80,
	Capability: capability.Name, Template: pageTemplate, Show: feature.Showing(loadPage),
}}

const rowsShown = 50

type artifactsPage struct {
	Artifacts []db.ListArtifactsRow
	Next      int64
	// Shown is the chosen version of the chosen artifact, and Diff leads to it from the version From.
	Shown    *db.GetArtifactRow
	From     int32
	Diff     string
	Versions []db.ListArtifactVersionsRow
}

func loadPage(ctx context.Context, env action.Env, query url.Values) (p artifactsPage, err error) {
	id := paging.Number(query, "id", 0)
	if id == 0 {
		p.Artifacts, err = list(ctx, env, paging.Number(query, "from", 0), rowsShown+1)
		p.Artifacts, p.Next = paging.Cut(p.Artifacts, rowsShown, func(row db.ListArtifactsRow) int64 { return row.Artifact.ID })
		return p, err
	}
	shown, err := fetch(ctx, env, id, int32(paging.Number(query, "version", 0)))
	if err != nil {
		return p, err
	}
	if from := paging.Number(query, "from", int64(shown.Version-1)); from > 0 {
		older, err := fetch(ctx, env, id, int32(from))
		if err != nil {
			return p, err
		}
		p.From, p.Diff = older.Version, textedit.Diff(shown.Artifact.Name, []byte(older.Body), []byte(shown.Body))
	}
	p.Shown = &shown
	p.Versions, err = env.DB.ListArtifactVersions(ctx, id, min(shown.Artifact.Version, shown.Version+rowsShown/2), rowsShown)
	return p, err
}

func download(ctx context.Context, env action.Env, query url.Values) (channels.File, error) {
	if err := env.Permits(capability); err != nil {
		return channels.File{}, err
	}
	d, err := fetch(ctx, env, paging.Number(query, "id", 0), int32(paging.Number(query, "version", 0)))
	return asFile(d.Artifact.Name, d.Body), err
}
