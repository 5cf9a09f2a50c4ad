package whisper

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/voice"
	"bridge/voice/audio"
)

// Whisper's first step guesses the language, and whether anyone speaks. With few words or an accent it often guesses wrong. So
// where it is unsure, the audio is decoded in each likely language, and the likeliest text wins. Text is much likelier in the
// right language than in another, and from speech than from noise.
const (
	// A language is tried if it is among the first maxGuesses, and has minShare of the first one's chance.
	maxGuesses, minShare = 5, 1.0 / 30
	// minChance is what language and words together must reach in a sound that seems to be noise, and minChanceInDoubt in one that
	// may be. A clear word has about 1 in 20, and what Whisper invents under 1 in 100, fillers apart.
	minChance, minChanceInDoubt = 1.0 / 50, 1.0 / 300
	// Above doubt, the chance that nobody speaks is that of a lone word or a noise. Above noise, it is seldom a word's.
	doubt, noise = 0.3, 0.45
	// minConfidence is where Whisper's makers count a draft as failed.
	minConfidence = -1
)

// guess is a language's token, and its probability.
type guess struct {
	token  int32
	chance float64
}

// drafts returns the best draft of each piece. All are decoded together in their likeliest language, and then any that
// is in doubt by itself in the others.
func (m *Model) drafts(pieces [][]float32, hints voice.Hints) ([]draft, error) {
	if err := m.encode(pieces); err != nil {
		return nil, err
	}
	if err := m.feed(0, 0, slices.Repeat([][]int32{{m.Markers.Start}}, len(pieces))); err != nil {
		return nil, err
	}
	impressions, writers := make([]impression, len(pieces)), make([]writer, len(pieces))
	for row, samples := range pieces {
		impressions[row] = m.impressionOf(m.scoresOf(row), hints, len(samples))
		writers[row] = writer{samples: len(samples), language: impressions[row].guesses[0].token, floor: math.Inf(-1)}
	}
	// Whisper would write the names for a noise too.
	var names []int32
	if !slices.ContainsFunc(impressions, func(i impression) bool { return i.noSpeech > doubt }) {
		names = m.prompt(hints.Names)
	}
	if err := m.decode(0, writers, names); err != nil {
		return nil, err
	}
	drafts := make([]draft, len(pieces))
	for row, w := range writers {
		var err error
		drafts[row], err = impressions[row].likeliest(func(language int32, floor float64) (draft, error) {
			if language == w.language {
				return w.draft, nil
			}
			other := []writer{{samples: w.samples, language: language, floor: floor}}
			err := m.decode(row, other, names)
			return other[0].draft, err
		})
		if err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

// impression is what Whisper's first step makes of a sound.
type impression struct {
	// noSpeech is the chance that nobody speaks, and surest that of the likeliest language, whatever the hints.
	noSpeech, surest float64
	// guesses are the languages to try, likeliest first.
	guesses []guess
}

func (i impression) likeliest(decode func(token int32, floor float64) (draft, error)) (best draft, _ error) {
	// toBeat is a log probability of language and words together.
	toBeat := math.Inf(-1)
	mayBeNoise := i.noSpeech > doubt && i.surest < 0.4
	if mayBeNoise && i.noSpeech > noise {
		toBeat = math.Log(minChance)
	} else if mayBeNoise && i.surest < 0.25 {
		toBeat = math.Log(minChanceInDoubt)
	}
	for _, g := range i.guesses {
		floor := toBeat - math.Log(g.chance)
		d, err := decode(g.token, floor)
		if err != nil {
			return draft{}, err
		}
		if d.likelihood < floor || mayBeNoise && filler().MatchString(d.text) || best.segments != nil && !d.mayReplace(best) {
			continue
		}
		best, toBeat = d, d.likelihood+math.Log(g.chance)
		if d.stuck {
			break // The likelihood of a loop means nothing.
		}
	}
	if i.noSpeech > 0.2 && i.surest < 0.5 && best.stuck || i.noSpeech > 0.6 && best.confidence() < minConfidence {
		return draft{}, nil
	}
	return best, nil
}

// filler matches what Whisper most likes to write for a quiet room, a tone or a tune.
var filler = lazy.Regexp(`(?i)^\PL*(?:you|thank you|music|(?:(?:beep|bip|ding)(?:ing)?\PL*)*)\PL*$`)

// mayReplace reports whether d may win over other. It may not win by a loop, by an invented line, or by skipping speech, which
// raises the likelihood since there are fewer tokens.
func (d draft) mayReplace(other draft) bool {
	return !d.stuck && d.text != "" && d.confidence() > max(other.confidence(), minConfidence)
}

// In a note of at most shortNote samples, the person's usual language counts as usualWeight times as likely as it sounds.
const shortNote, usualWeight = 4 * audio.Rate, 20

// impressionOf reads the first step's scores. A pinned language is the only guess, and takes the place of the likeliest.
func (m *Model) impressionOf(scores []float32, hints voice.Hints, samples int) impression {
	total := logSum(scores)
	chance := func(token int32) float64 { return math.Exp(float64(scores[token]) - total) }
	i := impression{noSpeech: chance(m.Markers.NoTimestamps - 1)}
	usual, known := m.languageToken(hints.Usual)
	for _, token := range m.Markers.Languages {
		g := guess{token, chance(token)}
		i.surest = max(i.surest, g.chance)
		if known && token == usual && samples <= shortNote {
			g.chance *= usualWeight
		}
		i.guesses = append(i.guesses, g)
	}
	slices.SortFunc(i.guesses, func(a, b guess) int { return cmp.Or(cmp.Compare(b.chance, a.chance), cmp.Compare(a.token, b.token)) })
	first := i.guesses[0].chance
	i.guesses = slices.DeleteFunc(i.guesses[:maxGuesses], func(g guess) bool { return g.chance < minShare*first })
	for at := range i.guesses {
		i.guesses[at].chance *= i.surest / first
	}
	if token, pinned := m.languageToken(hints.Language); pinned {
		i.guesses = []guess{{token, i.surest}}
	}
	return i
}

func (m *Model) languageToken(code string) (token int32, known bool) {
	token, known = m.Markers.Languages["<|"+strings.Replace(code, "jv", "jw", 1)+"|>"] // Whisper spells Javanese its own way.
	return token, known
}
