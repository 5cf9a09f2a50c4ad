package assistants

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/internal/assistant"
	"bridge/internal/redact"
)

var (
	//go:embed choice.html
	choiceTemplate string
	//go:embed settings.html
	settingsTemplate string
)

// assistantFile is an assistant with its file, or with what is wrong with that.
type assistantFile struct {
	assistant.Assistant
	File, Text string
	Problem    error
}

func pages(redactor *redact.Redactor) []feature.Page {
	ids := func(_ context.Context, env action.Env, _ url.Values) ([]string, error) {
		return assistant.ListIn(env.Folder), nil
	}
	files := func(_ context.Context, env action.Env, _ url.Values) (all []assistantFile, _ error) {
		for _, id := range assistant.ListIn(env.Folder) {
			s := assistantFile{File: assistant.File(id)}
			s.Text, s.Problem = readText(env, s.File)
			if s.Problem == nil {
				s.Text = redactor.Text(s.Text)
				s.Assistant, s.Problem = assistant.Parse(id, s.Text)
			}
			s.ID = id
			all = append(all, s)
		}
		return all, nil
	}
	return []feature.Page{
		{Path: "#chat", Template: choiceTemplate, Show: feature.Showing(ids)},
		{Path: "#settings", Template: settingsTemplate, Show: feature.Showing(files)},
	}
}
