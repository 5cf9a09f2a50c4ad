package scrub

import "testing"

func TestAShortTextIsFoundOnlyWhereItStandsAlone(t *testing.T) {
	for record, want := range map[string]string{
		`kept "Vegan"`:                   `kept "[gone]"`,
		"Remembered: \u2068Vegan\u2069.": "Remembered: \u2068[gone]\u2069.",
		"a vegan dish":                   "a vegan dish",
		"\u2068Vegan dish\u2069":         "\u2068Vegan dish\u2069",
	} {
		if got := newFinder("Vegan", "[gone]").without(record); got != want {
			t.Errorf("%q becomes %q, want %q", record, got, want)
		}
	}
}
