package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/search"
)

const (
	factKind = "a kept fact"
	// olderCandidates is how many facts beyond the newest a loose name is compared with.
	olderCandidates = 20
	// smallHits is a page for a small model, which a long list misleads.
	smallHits = 5
)

// candidates returns the newest facts, and the older ones that have the most of the words.
func candidates(ctx context.Context, env action.Env, said string) ([]fact, error) {
	facts, err := list(ctx, env, math.MaxInt64, math.MaxInt32)
	if len(facts) <= snapshotFacts {
		return facts, err
	}
	words, older, shared := match.WordsOf(said), facts[snapshotFacts:], map[int64]float64{}
	for _, f := range older {
		shared[f.ID] = words.In(match.WordsOf(f.Text)).Weight()
	}
	older = slices.DeleteFunc(older, func(f fact) bool { return shared[f.ID] == 0 })
	slices.SortStableFunc(older, func(a, b fact) int { return cmp.Compare(shared[b.ID], shared[a.ID]) })
	return facts[:snapshotFacts+min(len(older), olderCandidates)], err
}

// find leaves a thorough search to the index.
func find(ctx context.Context, env action.Env, sought *action.Search) error {
	if sought.Thorough {
		return nil
	}
	facts, err := candidates(ctx, env, sought.Words.String())
	for _, f := range facts {
		sought.Add(action.Found{Kind: factKind, Text: f.Text, From: trust.Own})
	}
	return err
}

// searchFacts returns a page of the best facts, or with no words of the newest. The first page is 1.
func (s service) searchFacts(ctx context.Context, env action.Env, words string, page, size int) (facts []fact, more bool, err error) {
	skip := (page - 1) * size
	if strings.TrimSpace(words) == "" {
		facts, err = list(ctx, env, math.MaxInt64, int32(skip+size+1))
		return facts[min(skip, len(facts)):min(skip+size, len(facts))], len(facts) > skip+size, err
	}
	hits, more, err := s.Find(ctx, env, search.Query{Text: words, Kinds: search.Fact, Skip: skip, Most: size})
	if err != nil || len(hits) == 0 {
		return nil, false, err
	}
	var ids []int64
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	facts, err = env.DB.ListFactsToSearch(ctx, ids)
	slices.SortFunc(facts, func(a, b fact) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return facts, more, err
}

type recallInput struct {
	Query string `json:"query"`
	Page  uint16 `json:"page,omitempty"`
}

const (
	hasMore   = "[The next page has more]"
	noMatches = "Nothing matches. An empty query lists the newest facts."
)

// recall searches everything. For a person, each page has its facts first.
func (s service) recall(ctx context.Context, env action.Env, in recallInput) (outcome action.Outcome, _ error) {
	page, asks := int(max(in.Page, 1)), strings.TrimSpace(in.Query) != ""
	if env.Turn != nil && asks {
		return s.lookUp(ctx, env, in.Query, page)
	}
	facts, more, err := s.searchFacts(ctx, env, in.Query, page, 2*search.PageSize)
	if err != nil {
		return outcome, err
	}
	var lines []string
	for _, f := range facts {
		lines = append(lines, fmt.Sprintf("#%d %s (%s, %s)", f.ID, f.Text, date(env, f), f.Source))
	}
	if asks {
		hits, moreHits, err := s.Find(ctx, env, search.Query{
			Text: in.Query, Kinds: search.Everything &^ search.Fact, Skip: (page - 1) * search.PageSize, Most: search.PageSize,
			MayReadPrivate: true,
		})
		if err != nil {
			return outcome, err
		}
		for _, hit := range hits {
			lines, outcome.From = append(lines, hit.Describe(env.Zone)), outcome.From.With(hit.From)
		}
		more = more || moreHits
	}
	if more {
		lines = append(lines, hasMore)
	}
	outcome.Text = cmp.Or(strings.Join(lines, "\n"), noMatches)
	return outcome, nil
}

// lookUp adds the user's own words to the query of a small model, which may have translated them.
func (s service) lookUp(ctx context.Context, env action.Env, words string, page int) (outcome action.Outcome, _ error) {
	size := search.PageSize
	if env.Small() {
		asked, err := env.Asked(ctx)
		if err != nil {
			return outcome, err
		}
		words, size = words+" "+asked.Text, smallHits
	}
	hits, more, err := s.Find(ctx, env, search.Query{
		Text: words, Kinds: search.Everything, Skip: (page - 1) * size, Most: size, MayReadPrivate: true, Narrow: true,
	})
	if err != nil {
		return outcome, err
	}
	var lines, received []string
	for _, hit := range hits {
		if hit.Kind != search.Message && hit.From.IsPrivate() {
			received, hit.From = append(received, hit.Title), trust.Outside // Disclose adds the rest of the mark.
		}
		lines, outcome.From = append(lines, hit.Describe(env.Zone)), outcome.From.With(hit.From)
	}
	if more && !env.Small() {
		lines = append(lines, hasMore)
	}
	if page == 1 {
		for _, found := range s.Core.Cards().Find(ctx, env, words, true) {
			lines, outcome.From = append(lines, found.Describe()), outcome.From.With(trust.OutsideIf(found.From.IsOutside()))
		}
	}
	if len(lines) == 0 && env.Small() {
		return outcome, errors.New("nothing has those words. Answer from what you know, unless one of the user's files is about it")
	}
	outcome.Text = cmp.Or(strings.Join(lines, "\n"), noMatches)
	return outcome, env.Disclose(slices.Compact(slices.Sorted(slices.Values(received)))...)
}
