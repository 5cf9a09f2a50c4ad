package whisper

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"bridge/voice/audio"
)

func TestVocabularyIsReadAsBytes(t *testing.T) {
	tokens := tokenBytes(map[string]int{"Ġa": 0, "Ċ": 1, "ÑĢ": 2, "ŃłĀ": 3, "<|endoftext|>": 4}, 4)
	for id, want := range []string{" a", "\n", "р", "\xad\xa0\x00"} {
		if string(tokens[id]) != want {
			t.Errorf("token %d is %q, want %q", id, tokens[id], want)
		}
	}
}

func TestThinningKeepsEveryPositionOfSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.IntRange(1, audio.MaxPassage).Draw(t, "samples")
		positions, last := thinned(samples).positions, (samples-1)/positionSamples
		if int(positions[last]) != last || !slices.IsSorted(positions) || positions[len(positions)-1] >= audioPositions {
			t.Fatalf("got %v", positions)
		}
	})
}

func TestOnlyALongRepetitionIsALoop(t *testing.T) {
	start := []int32{7, 8, 9}
	if got := looped(append(start, slices.Repeat([]int32{1, 2}, 10)...)); got != 0 {
		t.Errorf("ten repeats: got %d", got)
	}
	if got := looped(append(start, slices.Repeat([]int32{1, 2}, 24)...)); got != 46 {
		t.Errorf("twenty-four repeats: got %d", got)
	}
}

func TestTheWordsDecideAnUnsureGuess(t *testing.T) {
	type attempt struct {
		chance, likelihood float64
		length             int
		text               string
	}
	for name, c := range map[string]struct {
		noSpeech float64
		attempts []attempt
		want     string
	}{
		"likelier words":    {0.02, []attempt{{0.48, -3.2, 8, "ha disattivato"}, {0.4, -2, 9, "ha desactivado"}}, "ha desactivado"},
		"barely likelier":   {0.3, []attempt{{0.64, -2.2, 4, "mercredi"}, {0.03, -1.5, 3, "Mercredi"}}, "mercredi"},
		"skipped speech":    {0.1, []attempt{{0.6, -15, 30, "a long sentence"}, {0.3, -2.4, 3, "Good night."}}, "a long sentence"},
		"an invention":      {0.4, []attempt{{0.29, -8, 6, "Sumino"}, {0.19, -4.5, 4, "See you tomorrow!"}}, "Sumino"},
		"a word, not noise": {0.78, []attempt{{0.17, -1, 3, "huitième"}}, "huitième"},
		"noise":             {0.56, []attempt{{0.28, -3.6, 2, "Ding!"}}, ""},
		"a quiet room":      {0.78, []attempt{{0.15, -1.5, 3, " Thank you."}}, ""},
		"thanks":            {0.2, []attempt{{0.75, -1.5, 3, " Thank you."}}, " Thank you."},
	} {
		var guesses []guess
		for i, a := range c.attempts {
			guesses = append(guesses, guess{int32(i), a.chance})
		}
		got, err := likeliest(c.noSpeech, guesses, func(i int32, _ float64) (draft, error) {
			a := c.attempts[i]
			return draft{text: a.text, segments: []segment{{}}, likelihood: a.likelihood, length: a.length}, nil
		})
		if got.text != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got.text, err)
		}
	}
}
