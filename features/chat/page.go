package chat

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/llm/models"
)

var (
	//go:embed model.html
	modelTemplate string
	//go:embed variable.html
	variableTemplate string
)

func (c chat) pages() []feature.Page {
	profiles := func(context.Context, action.Env, url.Values) ([]*models.Profile, error) { return c.Models.All(), nil }
	return []feature.Page{
		{Path: "#chat", Order: 10, Template: modelTemplate, Show: feature.Showing(profiles)},
		{Path: "#dialog-variables", Template: variableTemplate},
	}
}
