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

func (s service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/memory", Title: text.Key("Memory"), Icon: "M7 3h10v18l-5-4-5 4z", Order: 90, Capability: capability.Name,
		Template: pageTemplate, Show: feature.Showing(s.loadPage),
	}}
}

const factsShown = 50

type memoryPage struct {
	Words string
	Facts []fact
	// Next is the first fact of the list's next page, and NextHits the number of a search's.
	Next, NextHits int64
}

func (s service) loadPage(ctx context.Context, env action.Env, query url.Values) (p memoryPage, err error) {
	p.Words = text.Clip(strings.TrimSpace(query.Get("q")), paging.MaxWords)
	if p.Words != "" {
		number := min(max(paging.Number(query, "page", 1), 1), math.MaxInt16)
		var more bool
		if p.Facts, more, err = s.searchFacts(ctx, env, p.Words, int(number), factsShown); more {
			p.NextHits = number + 1
		}
		return p, err
	}
	facts, err := list(ctx, env, paging.Number(query, "from", math.MaxInt64), factsShown+1)
	p.Facts, p.Next = paging.Cut(facts, factsShown, func(f fact) int64 { return f.ID })
	return p, err
}
