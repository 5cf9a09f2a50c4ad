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

var (
	//go:embed page.html
	pageTemplate string
	//go:embed sidebar.html
	sidebarTemplate string
	//go:embed tree.html
	treeTemplate string
	//go:embed variable.html
	variableTemplate string
)

var pages = []feature.Page{
	{
		Path: "/workspace", Title: text.Key("Workspace"), Icon: "m3 11 9-7 9 7M6 9v11h12V9", Order: 100,
		Template: treeTemplate + pageTemplate, Show: feature.Showing(loadPage),
	},
	{Path: "#sidebar", Template: treeTemplate + sidebarTemplate, Show: feature.Showing(loadPage)},
	{Path: "#workspace-variables", Template: variableTemplate},
}

type workspacePage struct {
	Tree           []workspacestore.Node
	Own, Deletable bool
	// On is the path of the page that the sidebar is on.
	On string
}

func loadPage(ctx context.Context, env action.Env, query url.Values) (workspacePage, error) {
	tree, err := workspacestore.Tree(ctx, env.DB, env.Say, env.Person.ID, env.Workspace.ID)
	own := holds(env, env.Workspace)
	return workspacePage{Tree: tree, Own: own, Deletable: own && !isFirst(env, env.Workspace), On: query.Get("on")}, err
}
