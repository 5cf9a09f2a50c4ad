package brief

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/internal/text"
)

//go:embed page.html
var pageTemplate string

var pages = []feature.Page{{
	Path: "/hints", Title: text.Key("Hints"), Order: 30, Capability: capability.Name, Template: pageTemplate, Show: feature.Showing(loadPage),
}}

type hintsPage struct {
	On    bool
	Hints []db.Hint
}

func loadPage(ctx context.Context, env action.Env, _ url.Values) (hintsPage, error) {
	settings, err := settingsOf(ctx, env)
	if err != nil {
		return hintsPage{}, err
	}
	hints, err := env.DB.ListConsoleHints(ctx, env.Person.ID, env.Workspace.ID)
	return hintsPage{On: settings.Enabled, Hints: hints}, err
}
