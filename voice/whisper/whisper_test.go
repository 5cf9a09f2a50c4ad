package whisper

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"bridge/voice"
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
		"noise":             {0.56, []attempt{{0.28, -3.6, 2, "Clack!"}}, ""},
		"an unclear word":   {0.42, []attempt{{0.16, -2.7, 3, "Primero."}}, "Primero."},
		"a tone":            {0.43, []attempt{{0.35, -1.5, 2, " Beep, beep."}}, ""},
		"a quiet room":      {0.78, []attempt{{0.15, -1.5, 3, " Thank you."}}, ""},
		"thanks":            {0.2, []attempt{{0.75, -1.5, 3, " Thank you."}}, " Thank you."},
	} {
		var guesses []guess
		for i, a := range c.attempts {
			guesses = append(guesses, guess{int32(i), a.chance})
		}
		got, err := impression{c.noSpeech, guesses[0].chance, guesses}.likeliest(func(i int32, _ float64) (draft, error) {
			a := c.attempts[i]
			return draft{text: a.text, segments: []segment{{}}, likelihood: a.likelihood, length: a.length}, nil
		})
		if got.text != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got.text, err)
		}
	}
}

func TestPiecesHoldEverySampleOnceAndNoneIsShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := make([]float32, rapid.IntRange(1, audio.MaxPassage).Draw(t, "samples"))
		for i := range rapid.IntRange(0, len(samples)).Draw(t, "loud") {
			samples[i] = float32(i % 7)
		}
		pieces := cutUp(samples)
		short := slices.ContainsFunc(pieces, func(piece []float32) bool { return len(piece) < 3*audio.Rate })
		if !slices.Equal(slices.Concat(pieces...), samples) || len(pieces) > maxPieces || len(pieces) > 1 && short {
			t.Fatalf("%d pieces", len(pieces))
		}
	})
}

func TestNamesAreJoinedByRankAndFitTheirRoom(t *testing.T) {
	m := &Model{ranks: map[string]int32{" ": 0, "A": 1, "n": 2, ",": 3, ".": 4, "nn": 5, "An": 6, " A": 7}}
	m.Markers.End, m.Markers.NoTimestamps = 8, 22
	if got := m.prompt([]string{"Ann", "An"}); !slices.Equal(got, []int32{20, 7, 5, 3, 0, 6, 4}) {
		t.Errorf("got %v", got)
	}
	if got := m.prompt(slices.Repeat([]string{"Ann"}, 100)); len(got) > maxPrompt || m.prompt(nil) != nil {
		t.Errorf("got %d tokens", len(got))
	}
}

func TestTheUsualLanguageDecidesOnlyAShortNote(t *testing.T) {
	m := &Model{}
	m.Markers.NoTimestamps = 6
	m.Markers.Languages = map[string]int32{"<|en|>": 0, "<|ru|>": 1, "<|de|>": 2, "<|fr|>": 3, "<|jw|>": 4}
	for _, c := range []struct {
		english float32
		seconds int
		hints   voice.Hints
		want    int32
	}{
		{2, 1, voice.Hints{}, 0}, {2, 1, voice.Hints{Usual: "ru"}, 1}, {2, 9, voice.Hints{Usual: "ru"}, 0},
		{5, 1, voice.Hints{Usual: "ru"}, 0}, {5, 1, voice.Hints{Usual: "ru", Language: "jv"}, 4}, {-1, 1, voice.Hints{}, 1},
	} {
		if got := m.impressionOf([]float32{c.english, 0, -9, -9, -9, -9}, c.hints, c.seconds*audio.Rate); got.guesses[0].token != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
