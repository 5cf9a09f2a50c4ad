package whisper

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// Whisper's first step guesses the language, and whether anyone speaks. With few words or an accent it often guesses wrong. So
// where it is unsure, the audio is decoded in each likely language, and the likeliest text wins. Text is much likelier in the
// right language than in another, and from speech than from noise.
const (
	// A language is tried if it is among the first maxGuesses, and has minShare of the first one's chance.
	maxGuesses, minShare = 5, 1.0 / 30
	// minChance is what language and words together must reach in a sound that seems to be noise.
	// A clear word has about 1 in 20, and what Whisper invents under 1 in 100, fillers apart.
	minChance = 1.0 / 50
	// minConfidence is where Whisper's makers count a draft as failed.
	minConfidence = -1
)

// guess is a language's token, and its probability.
type guess struct {
	token  int32
	chance float64
}

// draft decodes the samples in each likely language, from one encoder pass, and returns the best.
func (m *Model) draft(samples []float32, language string) (draft, error) {
	if err := m.encode(samples, thinned(len(samples))); err != nil {
		return draft{}, err
	}
	if err := m.feed(m.Markers.Start); err != nil {
		return draft{}, err
	}
	noSpeech, guesses := m.guess(language)
	return likeliest(noSpeech, guesses, func(token int32, floor float64) (draft, error) { return m.decode(len(samples), token, floor) })
}

func likeliest(noSpeech float64, guesses []guess, decode func(token int32, floor float64) (draft, error)) (best draft, _ error) {
	// toBeat is a log probability of language and words together.
	toBeat, surest := math.Inf(-1), guesses[0].chance
	seemsNoise := noSpeech > 0.3 && surest < 0.25 || noSpeech > 0.5 && surest < 0.35
	if seemsNoise {
		toBeat = math.Log(minChance)
	}
	for _, g := range guesses {
		floor := toBeat - math.Log(g.chance)
		d, err := decode(g.token, floor)
		if err != nil {
			return draft{}, err
		}
		if d.likelihood < floor || seemsNoise && d.isFiller() || best.segments != nil && !d.mayReplace(best) {
			continue
		}
		best, toBeat = d, d.likelihood+math.Log(g.chance)
		if d.stuck {
			break // The likelihood of a loop means nothing.
		}
	}
	if noSpeech > 0.2 && surest < 0.5 && best.stuck || noSpeech > 0.6 && best.confidence() < minConfidence {
		return draft{}, nil
	}
	return best, nil
}

// isFiller reports whether the text is what Whisper most likes to write for a quiet room.
func (d draft) isFiller() bool {
	return slices.Contains([]string{"", "you", "thank you"}, strings.ToLower(strings.Trim(d.text, " .!")))
}

// mayReplace reports whether d may win over other. It may not win by a loop, by an invented line, or by skipping speech, which
// raises the likelihood since there are fewer tokens.
func (d draft) mayReplace(other draft) bool {
	return !d.stuck && d.text != "" && d.confidence() > max(other.confidence(), minConfidence)
}

// guess reads the first step's scores: the chance that nobody speaks, and the languages to try,
// likeliest first. A pinned language is the only one, and takes the place of the likeliest.
func (m *Model) guess(language string) (noSpeech float64, guesses []guess) {
	total := logSum(m.scores)
	chance := func(token int32) float64 { return math.Exp(float64(m.scores[token]) - total) }
	tokens := slices.SortedFunc(maps.Values(m.Markers.Languages), func(a, b int32) int {
		return cmp.Or(cmp.Compare(m.scores[b], m.scores[a]), cmp.Compare(a, b))
	})
	for _, token := range tokens {
		if len(guesses) == maxGuesses || chance(token) < minShare*chance(tokens[0]) {
			break
		}
		guesses = append(guesses, guess{token, chance(token)})
	}
	// Whisper spells Javanese its own way.
	if token, pinned := m.Markers.Languages["<|"+strings.Replace(language, "jv", "jw", 1)+"|>"]; pinned {
		guesses = []guess{{token, guesses[0].chance}}
	}
	return chance(m.Markers.NoTimestamps - 1), guesses
}
