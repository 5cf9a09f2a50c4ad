package match

import (
	"cmp"
	"slices"
	"strings"
)

// mostChoices is how many choices Pick offers when nothing fits.
const mostChoices = 12

// Pick returns the one thing that said clearly means: all its words are in the thing's name, or the reverse, and no other thing
// fits as well. Otherwise it returns the nearest choices. The words in kind, such as "reminder", are ignored.
func Pick[T any](said string, things []T, name func(T) string, kind ...string) (picked *T, choices []T) {
	type scored struct {
		thing T
		score float64
		fits  bool
	}
	words, whole := WordsOf(said, kind...), Fold(strings.TrimSpace(said))
	all := make([]scored, len(things))
	for i, thing := range things {
		named := WordsOf(name(thing), kind...)
		ofSaid := words.In(named).Weight() / max(words.Weight(), 0.5)
		ofName := named.In(words).Weight() / max(named.Weight(), 0.5)
		all[i] = scored{thing, ofSaid + ofName, ofSaid == 1 || ofName == 1}
		if ofSaid == 1 && ofName < 1 {
			// This makes a tie, so that "the dentist" picks neither "Call the dentist" nor "Pay the dentist's bill".
			all[i].score = 1.99
		}
		if whole != "" && Fold(name(thing)) == whole {
			all[i].score, all[i].fits = 3, true
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	if len(all) > 0 && all[0].fits && (len(all) == 1 || all[1].score < all[0].score) {
		return &all[0].thing, nil
	}
	for _, s := range all[:min(len(all), mostChoices)] {
		choices = append(choices, s.thing)
	}
	return nil, choices
}

// Quoted lists the names of things, for an error.
func Quoted[T any](things []T, name func(T) string) string {
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = `"` + name(thing) + `"`
	}
	return cmp.Or(strings.Join(names, ", "), "–")
}
