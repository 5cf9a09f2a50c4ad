package whisper

import (
	"math"
	"slices"
	"strings"

	"bridge/voice/audio"
)

const (
	// Whisper was trained on 30 s, padded with silence. It repeats itself if the padding is cut
	// off, but not if it is thinned: these are the positions kept whole after the sound, and
	// the spacing of the rest.
	wholePadding, paddingStride = 50, 16

	// A draft whose tokens have a mean log probability under doubt is heard again with all the padding.
	doubt = -0.7

	// maxTokensPerSecond leaves room for scripts that take several tokens a letter.
	maxTokensPerSecond = 60
	// minSplit is the shortest audio that is worth cutting in two when the decoder gets stuck.
	minSplit = 4 * audio.Rate
)

// draft is one attempt at a transcript.
type draft struct {
	tokens []int32
	// confidence is the mean log probability of the tokens.
	confidence float64
	// noSpeech is the model's own probability that nobody speaks.
	noSpeech float64
	// stuck says that the decoder went round in a loop or ran out of room.
	stuck bool
}

func (d draft) silent() bool { return d.noSpeech > 0.6 && (d.confidence < -0.6 || d.stuck) }

// Transcribe returns what is said in at most 30 s at [audio.Rate], or "" if nothing is. The
// language is an ISO 639-1 code, or empty to detect it.
func (m *Model) Transcribe(samples []float32, language string) (string, error) {
	positions := thinned(len(samples))
	d, err := m.draft(samples, positions, language)
	if err == nil && len(positions) < audioPositions && (d.stuck || d.confidence < doubt || repeats(d.tokens, 2, 2)) {
		d, err = m.draft(samples, thinned(audio.MaxPassage), language)
	}
	if err != nil || d.silent() {
		return "", err
	}
	if d.stuck && len(samples) >= minSplit {
		return m.inHalves(samples, language)
	}
	var text []byte
	for _, token := range d.tokens {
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

// thinned lists the positions to encode for so many samples.
func thinned(samples int) (positions []int32) {
	whole := samples/(2*hop) + wholePadding
	for i := range audioPositions {
		if i < whole || (i-whole)%paddingStride == paddingStride/2 {
			positions = append(positions, int32(i))
		}
	}
	return positions
}

// draft decodes greedily. The first step tells the language and whether anyone speaks.
func (m *Model) draft(samples []float32, positions []int32, language string) (d draft, err error) {
	if err = m.encode(samples, positions); err != nil {
		return d, err
	}
	if err = m.feed(m.Markers.Start); err != nil {
		return d, err
	}
	d.noSpeech = math.Exp(logProbability(m.scores, m.Markers.NoTimestamps-1))
	next := []int32{m.language(language), m.Markers.Tasks.Transcribe, m.Markers.NoTimestamps}
	room := min(textPositions-4, maxTokensPerSecond*(1+len(samples)/audio.Rate))
	var sum float64
	for !d.stuck {
		if err = m.feed(next...); err != nil {
			return d, err
		}
		token, chance := m.choose()
		sum += chance
		if token == m.Markers.End {
			break
		}
		d.tokens, next = append(d.tokens, token), []int32{token}
		d.stuck = len(d.tokens) == room || repeats(d.tokens, 4, 48)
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

// repeats reports whether tokens end with one run said so many times, over at least span tokens.
func repeats(tokens []int32, times, span int) bool {
	for period := 1; period*times <= len(tokens); period++ {
		if n := max(period*times, span); n <= len(tokens) {
			if tail := tokens[len(tokens)-n:]; slices.Equal(tail[period:], tail[:n-period]) {
				return true
			}
		}
	}
	return false
}
