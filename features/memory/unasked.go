package memory

import (
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/internal/match"
	"bridge/search"
)

const (
	recalledHeading = "[Stored earlier, and perhaps of use for the next message]"
	// Of the first passagesWeighed, at most passagesRecalled go with a message, each cut to passageBytes.
	passagesWeighed, passagesRecalled, passageBytes = 10, 4, 400
)

// recallUnasked returns the few stored passages that clearly bear on a message.
func (s service) recallUnasked(ctx context.Context, env action.Env, message string, shownFrom int64, room int) (feature.Recalled, error) {
	if !env.May(capability) || !search.HasTopic(message) {
		return feature.Recalled{}, nil
	}
	// Consent is for what the user sees a model ask for, so only a local model is given what is private.
	hits, _, err := s.Find(ctx, env, search.Query{
		Text: message, Kinds: search.Everything, Most: passagesWeighed, Quick: true,
		ShownFrom: shownFrom, ShownFacts: factsInPrompt(env), MayReadPrivate: env.Turn != nil && env.Turn.Local,
	})
	if err != nil {
		return feature.Recalled{}, err
	}
	recalled := feature.Recalled{Text: recalledHeading, From: trust.Own}
	for _, hit := range choose(hits, message) {
		if hit.Kind != search.Fact { // Forgetting would not recognise a part of one.
			hit.Text = match.Excerpt(hit.Text, message, passageBytes)
		}
		line := hit.Describe(env.Zone)
		if hit.From != trust.Own {
			line = trust.Quote("stored text", line)
		}
		if len(recalled.Text)+1+len(line) > room {
			continue
		}
		recalled.Text, recalled.From = recalled.Text+"\n"+line, recalled.From.With(hit.From)
		if hit.Kind == search.Message && !slices.Contains(recalled.Dialogs, hit.Dialog) {
			recalled.Dialogs = append(recalled.Dialogs, hit.Dialog)
		}
	}
	if recalled.Text == recalledHeading {
		return feature.Recalled{}, nil
	}
	return recalled, nil
}

// choose leaves out the turns that kept or forgot a fact, which would bring back one that has been forgotten or replaced.
// It takes outside text only as the very best, since that brings cards with it.
func choose(hits []search.Hit, message string) (chosen []search.Hit) {
	for i, hit := range hits {
		repeats := func(text string) bool { return match.Fold(strings.TrimSpace(text)) == match.Fold(hit.Text) }
		switch {
		case hit.AboutFact || !hit.IsClear() || hit.From != trust.Own && (i > 0 || !hit.IsCertain()):
		case repeats(message) || slices.ContainsFunc(chosen, func(other search.Hit) bool { return repeats(other.Text) }):
		case len(chosen) < passagesRecalled:
			chosen = append(chosen, hit)
		}
	}
	return chosen
}

// factsInPrompt returns the ids that the snapshot lists.
func factsInPrompt(env action.Env) (ids []int64) {
	if env.Dialog.Snapshot == nil {
		return nil
	}
	_, listed, _ := strings.Cut(*env.Dialog.Snapshot, snapshotHeading)
	for line := range strings.Lines(listed) {
		first, _ := command.FirstWord(line)
		id := command.Number(first)
		if id <= 0 {
			break
		}
		ids = append(ids, id)
	}
	return ids
}
