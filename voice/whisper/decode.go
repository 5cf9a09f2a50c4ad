package whisper

import (
	"math"
	"slices"
	"strings"

	"bridge/voice/audio"
)

const (
	// maxTokensPerSecond leaves room for scripts that take several tokens a letter.
	maxTokensPerSecond = 60
	// minSplit is the shortest audio that is worth cutting in two when the decoder gets stuck.
	minSplit = 4 * audio.Rate
)

// draft is one attempt at a transcript.
type draft struct {
	// noSpeech is the model's own probability that nobody speaks, and languageChance that of the
	// likeliest language. Neither depends on the language that we ask for.
	noSpeech, languageChance float64

	tokens []int32
	// confidence is the mean log probability of the tokens.
	confidence float64
	// stuck says that the decoder went round in a loop or ran out of room.
	stuck bool
}

// silent tells noise from speech. The words are no guide, since Whisper invents some with great
// confidence, but noise sounds like no language to it.
func (d draft) silent() bool {
	return d.languageChance < 0.25 && d.noSpeech > 0.3 ||
		d.languageChance < 0.5 && d.noSpeech > 0.2 && d.stuck ||
		d.noSpeech > 0.6 && d.confidence < -1
}

// Transcribe returns what is said in at most 30 s at [audio.Rate], or "" if nothing is. The
// language is an ISO 639-1 code, or empty to detect it.
func (m *Model) Transcribe(samples []float32, language string) (string, error) {
	d, err := m.draft(samples, thinned(len(samples)), language)
	if err != nil || d.silent() {
		return "", err
	}
	if d.stuck && len(samples) >= minSplit {
		return m.inHalves(samples, language)
	}
	var text []byte
	for _, token := range d.tokens[:len(d.tokens)-looped(d.tokens)] {
		text = append(text, m.Tokens[token]...)
	}
	return strings.ToValidUTF8(string(text), ""), nil
}

func (m *Model) inHalves(samples []float32, language string) (string, error) {
	cut := audio.Pause(samples, len(samples)/3, 2*len(samples)/3)
	first, err := m.Transcribe(samples[:cut], language)
	if err != nil {
		return "", err
	}
	second, err := m.Transcribe(samples[cut:], language)
	return first + second, err
}

// draft decodes greedily. The first step tells the language and whether anyone speaks.
func (m *Model) draft(samples []float32, v view, language string) (d draft, err error) {
	if err = m.encode(samples, v); err != nil {
		return d, err
	}
	if err = m.feed(m.Markers.Start); err != nil {
		return d, err
	}
	d.noSpeech = math.Exp(logProbability(m.scores, m.Markers.NoTimestamps-1))
	d.languageChance = math.Exp(logProbability(m.scores, m.language("")))
	next := []int32{m.language(language), m.Markers.Tasks.Transcribe, m.Markers.NoTimestamps}
	room := min(textPositions-4, maxTokensPerSecond*(1+len(samples)/audio.Rate))
	var sum float64
	for !d.stuck && !d.silent() {
		if err = m.feed(next...); err != nil {
			return d, err
		}
		token, chance := m.choose()
		sum += chance
		if token == m.Markers.End {
			break
		}
		d.tokens, next = append(d.tokens, token), []int32{token}
		d.stuck = len(d.tokens) == room || looped(d.tokens) > 0
	}
	d.confidence = sum / float64(len(d.tokens)+1)
	return d, nil
}

// language returns the token for a code, or else the one that scores best.
func (m *Model) language(code string) int32 {
	best, pinned := m.Markers.Languages[languageToken(code)]
	if !pinned {
		for _, token := range m.Markers.Languages {
			if best == 0 || m.scores[token] > m.scores[best] {
				best = token
			}
		}
	}
	return best
}

// choose returns the best token that is text or its end, and its log probability.
func (m *Model) choose() (int32, float64) {
	for _, token := range m.Markers.Suppressed {
		m.scores[token] = -math.MaxFloat32
	}
	scores := m.scores[:m.Markers.End+1]
	best := int32(slices.Index(scores, slices.Max(scores)))
	return best, logProbability(scores, best)
}

// looped returns how many of the last tokens only repeat the ones before, if they do so for
// longer than people do, and otherwise 0.
func looped(tokens []int32) int {
	const times, span = 4, 48
	for period := 1; max(period*times, span) <= len(tokens); period++ {
		tail := tokens[len(tokens)-max(period*times, span):]
		if slices.Equal(tail[period:], tail[:len(tail)-period]) {
			return len(tail) - period
		}
	}
	return 0
}
