package action

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"bridge/agent/trust"
	"bridge/internal/match"
)

// Finder looks through the things of one capability. It changes nothing.
type Finder struct {
	Capability Capability
	// Find passes the search all that might match. It may stop early when ctx ends.
	Find func(context.Context, Env, *Search) error
}

// Found is one of a person's things.
type Found struct {
	// Kind and Place stand before and after its text, in Bridge's own words, as in: a task "Pay" due on Monday.
	Kind, Place string
	// Text is what is searched and shown, and Name is only searched.
	Text, Name string
	// From says where the text came from.
	From trust.Mark
	// Received is the path of the received file that the text is from.
	Received string

	// Shared is the search's words that it has. The search sets it.
	Shared match.Words
}

// Describe words it for a model.
func (f Found) Describe() string {
	return strings.TrimSpace(f.Kind + ` "` + f.Text + `" ` + f.Place)
}

// Search gathers the things that have the most of some words.
type Search struct {
	Words match.Words
	// Thorough asks also for what is slow to read, such as documents and mail.
	Thorough bool

	// takesReceived says that what received files hold may be found.
	takesReceived bool
	best          []Found
}

const mostFound = 8

// Add keeps a thing if it is among the best so far. Of equals, the earlier stays.
func (s *Search) Add(f Found) {
	if f.Received != "" && !s.takesReceived {
		return
	}
	f.Shared = s.Words.In(match.WordsOf(f.Name + " " + f.Text))
	if f.Shared.Weight() < min(1, s.Words.Weight()) || f.Shared == nil {
		return
	}
	s.best = append(s.best, f)
	slices.SortStableFunc(s.best, func(a, b Found) int { return cmp.Compare(b.Shared.Weight(), a.Shared.Weight()) })
	s.best = s.best[:min(len(s.best), mostFound)]
}

// AddFinders registers finders.
func (r *Registry) AddFinders(finders ...Finder) { r.finders = append(r.finders, finders...) }

// Find returns the best of env's things, and none that has under half of the best one's words. A
// finder that fails costs only its own. The caller passes each Received to [Env.Disclose].
func (r *Registry) Find(ctx context.Context, env Env, words string, thorough bool) []Found {
	all := Search{Words: match.WordsOf(words, FileWords), Thorough: thorough}
	all.takesReceived = thorough && env.MayReadReceived()
	searches := slices.Repeat([]Search{all}, len(r.finders))
	var finding sync.WaitGroup
	for i, finder := range r.finders {
		if !env.May(finder.Capability) {
			continue
		}
		finding.Go(func() {
			if err := Safely(func() error { return finder.Find(ctx, env, &searches[i]) }); err != nil && ctx.Err() == nil {
				slog.Warn("a search left something out", "capability", finder.Capability.Name)
			}
		})
	}
	finding.Wait()
	for i := range searches {
		for _, f := range searches[i].best {
			all.Add(f)
		}
	}
	if len(all.best) == 0 {
		return nil
	}
	least := all.best[0].Shared.Weight() / 2
	return slices.DeleteFunc(all.best, func(f Found) bool { return f.Shared.Weight() < least })
}
