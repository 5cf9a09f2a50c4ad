package corpus

import "testing"

func TestScoreCountsEditsAndIgnoresSpelling(t *testing.T) {
	for _, c := range []struct {
		language, text, heard string
		want                  Score
	}{
		{"en", "mister ill disposed", "Mr. Ill-disposed!", Score{0, 3}},
		{"en", "one two three four", "two tree four five", Score{3, 4}},
		{"en", "one two", "", Score{2, 2}},
		{"zh", "广州协会", "廣州,席會。", Score{1, 4}},
	} {
		var got Score
		if got.Add(Clip{Language: c.language, Text: c.text}, c.heard); got != c.want {
			t.Errorf("%q heard as %q: got %+v, want %+v", c.text, c.heard, got, c.want)
		}
	}
}
