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
)

const factKind = "a kept fact"

// candidates returns the newest facts, and older ones that have any of the words.
func candidates(ctx context.Context, env action.Env, words string) ([]fact, error) {
	facts, err := list(ctx, env, math.MaxInt64, snapshotFacts)
	if err != nil || len(facts) < snapshotFacts {
		return facts, err
	}
	found, err := search(ctx, env, words, recallFacts)
	oldest := facts[len(facts)-1].ID
	return append(facts, slices.DeleteFunc(found, func(f fact) bool { return f.ID >= oldest })...), err
}

func find(ctx context.Context, env action.Env, search *action.Search) error {
	facts, err := candidates(ctx, env, search.Words.String())
	for _, f := range facts {
		search.Add(action.Found{Kind: factKind, Text: f.Text, From: trust.Own})
	}
	return err
}

type recallInput struct {
	Query string `json:"query"`
}

// recall searches the facts, and for a model all else too, since it cannot know where a thing is.
func (s service) recall(ctx context.Context, env action.Env, in recallInput) (outcome action.Outcome, _ error) {
	facts, err := search(ctx, env, in.Query, recallFacts+1)
	if err != nil {
		return outcome, err
	}
	var lines []string
	for _, f := range facts {
		lines = append(lines, fmt.Sprintf("#%d %s (%s, %s)", f.ID, f.Text, date(env, f), f.Source))
	}
	if len(lines) > recallFacts {
		lines[recallFacts] = "[There are more: use other words]"
	}
	others, err := s.elsewhere(ctx, env, in.Query)
	if err != nil {
		return outcome, err
	}
	var received []string
	var place string
	for _, found := range others {
		if found.Kind == factKind && slices.ContainsFunc(facts, func(f fact) bool { return f.Text == found.Text }) {
			continue
		}
		if found.Received != "" {
			found.Place = "in " + found.Received
			received = append(received, found.Received)
		}
		outcome.From = outcome.From.With(trust.OutsideIf(found.From.IsOutside()))
		if found.Kind == "" && found.Place == place {
			lines[len(lines)-1] += fmt.Sprintf(`, and "%s"`, found.Text)
		} else {
			lines = append(lines, found.Describe())
			place = found.Place
		}
	}
	if len(lines) == 0 && env.Small() {
		return outcome, errors.New("nothing has those words. Answer from what you know, unless one of the user's files is about it")
	}
	outcome.Text = cmp.Or(strings.Join(lines, "\n"), "Nothing matches. An empty query lists the newest facts.")
	return outcome, env.Disclose(slices.Compact(slices.Sorted(slices.Values(received)))...)
}

// elsewhere searches the other features. It adds the user's own words to the query of a small model,
// which may have translated them.
func (s service) elsewhere(ctx context.Context, env action.Env, query string) ([]action.Found, error) {
	if env.Turn == nil || strings.TrimSpace(query) == "" {
		return nil, nil
	}
	if env.Small() {
		asked, err := env.Asked(ctx)
		if err != nil {
			return nil, err
		}
		query += " " + asked.Text
	}
	return s.core.Cards().Find(ctx, env, query, true), nil
}
