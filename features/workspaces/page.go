package workspaces

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db/workspacestore"
	"bridge/internal/text"
)

//go:embed page.html
var pageTemplate string

var pages = []feature.Page{{
	Path: "/workspace", Title: text.Key("Workspace"), Order: 100, Template: pageTemplate, Show: feature.Showing(loadPage),
}}

type workspacePage struct {
	Tree []workspacestore.Node
	Own  bool
}

func loadPage(ctx context.Context, env action.Env, _ url.Values) (workspacePage, error) {
	tree, err := workspacestore.Tree(ctx, env.DB, env.Say, env.Person.ID, env.Workspace.ID)
	return workspacePage{Tree: tree, Own: holds(env, env.Workspace)}, err
}
