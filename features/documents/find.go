package documents

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/internal/workdir"
)

const (
	// mostSearched is how many documents a search reads the start of.
	mostSearched = 8
	// excerptBytes is how much of a line is offered.
	excerptBytes = 240
)

// find reads the documents whose names fit best, and then the latest.
func (r Reader) find(ctx context.Context, env action.Env, search *action.Search) error {
	if !search.Thorough {
		return nil
	}
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	files := slices.DeleteFunc(root.Files(), func(f workdir.File) bool { return !workdir.IsDocument(f.Name) })
	fit := func(f workdir.File) float64 { return search.Words.In(match.WordsOf(f.Name)).Weight() }
	slices.SortStableFunc(files, func(a, b workdir.File) int { return cmp.Compare(fit(b), fit(a)) })
	words := search.Words.String()
	for _, f := range files[:min(len(files), mostSearched)] {
		content, err := root.Read(f.Name)
		if err != nil {
			continue
		}
		// One that cannot be read is still found by its name, and reading it says why.
		shown, _ := r.convert(ctx, env, f.Name, content, input{})
		for line := range strings.Lines(shown) {
			found := action.Found{Place: "in " + f.Name, Name: f.Name, Text: match.Excerpt(line, words, excerptBytes), From: trust.Outside}
			if workdir.InInbox(f.Name) {
				found.Place, found.Received = "in a received file", f.Name
			}
			if found.Text != "" && !strings.HasPrefix(line, "[") && !strings.HasPrefix(line, "---") {
				search.Add(found)
			}
		}
	}
	return ctx.Err()
}
