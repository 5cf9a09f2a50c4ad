package whisper

import (
	"math"
	"slices"
	"strings"

	"bridge/voice"
	"bridge/voice/audio"
)

// maxTokensPerSecond leaves room for scripts that take several tokens a letter.
const maxTokensPerSecond = 60

// draft is one attempt at a transcript. The zero value is silence.
type draft struct {
	// text is empty for a line that Whisper invents.
	text     string
	segments []segment
	// resume, unless 0, is where the model saw more speech begin, and left it for the next call.
	resume int
	// likelihood is the log probability of the text, which has length tokens. Timestamps play no
	// part, since the model spreads their chance over many neighbours.
	likelihood float64
	length     int
	// stuck says that the decoder went round in a loop or ran out of room.
	stuck bool
}

// segment is some text, and the samples in which the model says that it is spoken.
type segment struct {
	from, to int
	tokens   []int32
}

// confidence is the mean log probability of a token.
func (d draft) confidence() float64 { return d.likelihood / float64(max(d.length, 1)) }

// decode greedily transcribes, in one language, the samples that were last encoded. It gives up
// once the likelihood is under floor, since that can only fall.
func (m *Model) decode(samples int, language int32, floor float64) (d draft, err error) {
	defer func() { d.text = m.textOf(d.segments) }()
	m.length = 1 // Every draft shares the start token.
	// The first timestamp is all but always zero, so it costs no step of its own.
	next := []int32{language, m.Markers.Tasks.Transcribe, m.timestamp(0)}
	d.segments = []segment{{to: samples}}
	room := min(textPositions-4, maxTokensPerSecond*(1+samples/audio.Rate))
	var tokens []int32
	for open, steps := true, 1; !d.stuck; steps++ {
		if d.likelihood < floor {
			return d, nil
		}
		if err = m.feed(next...); err != nil {
			return d, err
		}
		last := &d.segments[len(d.segments)-1]
		token, likelihood := m.choose(*last, open)
		next = []int32{token}
		switch at := int(token-m.timestamp(0)) * positionSamples; {
		case token == m.Markers.End && len(last.tokens) == 0:
			d.segments = d.segments[:len(d.segments)-1]
			if last.from >= minPiece {
				d.resume = last.from
			}
			return d, nil
		case token == m.Markers.End, !open && at >= samples:
			return d, nil
		case token < m.Markers.End:
			last.tokens = append(last.tokens, token)
			tokens = append(tokens, token)
			d.likelihood += likelihood
			d.length++
		case open:
			last.to, open = min(at, samples), false
		default:
			d.segments = append(d.segments, segment{from: at, to: samples})
			open = true
		}
		d.stuck = steps == room || looped(tokens) > 0
	}
	d.segments = []segment{{0, samples, tokens[:len(tokens)-looped(tokens)]}}
	return d, nil
}

func (m *Model) textOf(segments []segment) string {
	var text strings.Builder
	for _, s := range segments {
		for _, token := range s.tokens {
			text.Write(m.Tokens[token])
		}
	}
	if _, err := voice.Heard(text.String()); err != nil {
		return ""
	}
	return strings.ToValidUTF8(text.String(), "")
}

// timestamp is the token for a place in the audio.
func (m *Model) timestamp(sample int) int32 {
	return m.Markers.NoTimestamps + 1 + int32(sample/positionSamples)
}

// choose returns the best token that may follow, and its log probability. A segment is a
// timestamp, text and a timestamp, and time does not run backwards.
func (m *Model) choose(last segment, open bool) (int32, float64) {
	ban := func(from, to int32) {
		for i := from; i < min(to, int32(len(m.scores))); i++ {
			m.scores[i] = -math.MaxFloat32
		}
	}
	for _, token := range m.Markers.Suppressed {
		ban(token, token+1)
	}
	end := m.Markers.End
	switch {
	case !open:
		ban(0, end)
		ban(end+1, m.timestamp(last.to))
	case len(last.tokens) == 0:
		ban(end+1, math.MaxInt32)
	default:
		ban(end+1, m.timestamp(last.from)+1)
	}
	// The chance of a timestamp is spread over many neighbours, so they compete as one.
	if logSum(m.scores[end+1:]) > float64(slices.Max(m.scores[:end+1])) {
		ban(0, end+1)
	}
	best := int32(slices.Index(m.scores, slices.Max(m.scores)))
	return best, float64(m.scores[best]) - logSum(m.scores)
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

// logSum is the log of the sum of the scores' exponentials.
func logSum(scores []float32) float64 {
	top, sum := slices.Max(scores), 0.0
	for _, score := range scores {
		if score-top > -16 { // The rest add nothing that matters.
			sum += math.Exp(float64(score - top))
		}
	}
	return float64(top) + math.Log(sum)
}
