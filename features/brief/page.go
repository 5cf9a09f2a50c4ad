package brief

import (
	"context"
	_ "embed"
	"net/url"
	"slices"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/internal/text"
)

//go:embed page.html
var pageTemplate string

func (s service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/hints", Title: text.Key("Hints"), Icon: "M9 17v-2a6 6 0 1 1 6 0v2zm1 4h4", Order: 30, Capability: capability.Name,
		Template: pageTemplate, Show: feature.Showing(s.loadPage),
	}}
}

type hintsPage struct {
	On    bool
	Hints []db.Hint
}

func (s service) loadPage(ctx context.Context, env action.Env, _ url.Values) (hintsPage, error) {
	settings, err := settingsOf(ctx, env)
	if err != nil {
		return hintsPage{}, err
	}
	hints, err := env.DB.ListConsoleHints(ctx, env.Person.ID, env.Workspace.ID)
	outdated := s.outdated(ctx, env, hints)
	hints = slices.DeleteFunc(hints, func(h db.Hint) bool { return h.Decision == withdrawn || outdated[h.ID] })
	return hintsPage{On: settings.Enabled, Hints: hints}, err
}
