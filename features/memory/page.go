package memory

import (
	"context"
	_ "embed"
	"math"
	"net/url"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/internal/paging"
	"bridge/internal/text"
)

//go:embed page.html
var pageTemplate string

var pages = []feature.Page{{
	Path: "/memory", Title: text.Key("Memory"), Order: 90, Capability: capability.Name,
	Template: pageTemplate, Show: feature.Showing(loadPage),
}}

const factsShown = 50

type memoryPage struct {
	Words string
	Facts []fact
	Next  int64
}

func loadPage(ctx context.Context, env action.Env, query url.Values) (p memoryPage, err error) {
	p.Words = text.Clip(strings.TrimSpace(query.Get("q")), paging.MaxWords)
	if p.Words != "" {
		p.Facts, err = search(ctx, env, p.Words, factsShown)
		return p, err
	}
	facts, err := list(ctx, env, paging.Number(query, "from", math.MaxInt64), factsShown+1)
	p.Facts, p.Next = paging.Cut(facts, factsShown, func(f fact) int64 { return f.ID })
	return p, err
}
