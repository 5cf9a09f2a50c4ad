package web

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/internal/textedit"
)

const rowsShown = 50

type workspacePage struct {
	Tree []branch
	Own  bool
}

func workspaces(ctx context.Context, env action.Env, _ url.Values) (workspacePage, error) {
	branches, err := tree(ctx, env)
	return workspacePage{branches, isTheirs(env, env.Workspace.PersonID)}, err
}

type artifactsPage struct {
	Artifacts []db.ListArtifactsRow
	Next      int64
	// Shown is the chosen version of the chosen artifact, and Diff leads to it from the version From.
	Shown    *db.GetArtifactRow
	From     int32
	Diff     string
	Versions []db.ListArtifactVersionsRow
}

func artifacts(ctx context.Context, env action.Env, query url.Values) (p artifactsPage, err error) {
	id := number(query, "id", 0)
	if id == 0 {
		p.Artifacts, err = env.DB.ListArtifacts(ctx, db.ListArtifactsParams{
			FromID: number(query, "from", math.MaxInt64), Most: rowsShown + 1, Person: &env.Person.ID, Workspace: env.Workspace.ID,
		})
		p.Artifacts, p.Next = cut(p.Artifacts, rowsShown, func(row db.ListArtifactsRow) int64 { return row.Artifact.ID })
		return p, err
	}
	get := func(version int64) (db.GetArtifactRow, error) {
		return env.DB.GetArtifact(ctx, db.GetArtifactParams{ID: id, Version: int32(version), Person: &env.Person.ID, Workspace: env.Workspace.ID})
	}
	shown, err := get(number(query, "version", 0))
	if err != nil {
		return p, err
	}
	if from := number(query, "from", int64(shown.Version-1)); from > 0 {
		older, err := get(from)
		if err != nil {
			return p, err
		}
		p.From, p.Diff = older.Version, textedit.Diff(shown.Artifact.Name, []byte(older.Body), []byte(shown.Body))
	}
	p.Shown = &shown
	p.Versions, err = env.DB.ListArtifactVersions(ctx, id, min(shown.Artifact.Version, shown.Version+rowsShown/2), rowsShown)
	return p, err
}

type memoryPage struct {
	Words string
	Facts []db.ListMemoriesRow
	Next  int64
}

func memory(ctx context.Context, env action.Env, query url.Values) (p memoryPage, err error) {
	if p.Words = text.Clip(strings.TrimSpace(query.Get("q")), maxWords); p.Words == "" {
		p.Facts, err = env.DB.ListMemories(ctx, db.ListMemoriesParams{
			Person: &env.Person.ID, Workspace: env.Workspace.ID, FromID: number(query, "from", math.MaxInt64), Most: rowsShown + 1,
		})
		p.Facts, p.Next = cut(p.Facts, rowsShown, func(fact db.ListMemoriesRow) int64 { return fact.ID })
		return p, err
	}
	found, err := env.DB.SearchMemories(ctx, db.SearchMemoriesParams{
		Person: &env.Person.ID, Workspace: env.Workspace.ID, Words: p.Words, Names: match.Names(p.Words), Most: rowsShown,
	})
	for _, fact := range found {
		p.Facts = append(p.Facts, db.ListMemoriesRow(fact))
	}
	return p, err
}

// branch is a workspace with those that are listed under it.
type branch struct {
	db.Workspace
	// From names whoever has shared it.
	From    string
	Current bool
	Below   []branch
}

func tree(ctx context.Context, env action.Env) ([]branch, error) {
	rows, err := env.DB.ListWorkspaces(ctx, &env.Person.ID, nil)
	children := map[int64][]db.ListWorkspacesRow{}
	for _, row := range rows {
		parent := *cmp.Or(row.Workspace.ParentID, new(int64))
		if !slices.ContainsFunc(rows, func(other db.ListWorkspacesRow) bool { return other.Workspace.ID == parent }) {
			parent = 0
		}
		children[parent] = append(children[parent], row)
	}
	var below func(parent int64) []branch
	below = func(parent int64) (branches []branch) {
		for _, row := range children[parent] {
			b := branch{Workspace: row.Workspace, Current: row.Workspace.ID == env.Workspace.ID, Below: below(row.Workspace.ID)}
			if !isTheirs(env, b.PersonID) {
				b.From = cmp.Or(row.Holder, env.Say.Sprintf("the owner"))
			}
			branches = append(branches, b)
		}
		return branches
	}
	return below(0), err
}

func isTheirs(env action.Env, person *int64) bool { return person != nil && *person == env.Person.ID }
