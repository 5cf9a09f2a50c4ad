package whisper

import (
	"math"
	"slices"

	"bridge/voice/audio"
)

// maxTokensPerSecond leaves room for scripts that take several tokens a letter.
const maxTokensPerSecond = 60

// draft is one attempt at a transcript.
type draft struct {
	// noSpeech is the model's own probability that nobody speaks, and languageChance that of the
	// likeliest language. Neither depends on the language that we ask for.
	noSpeech, languageChance float64

	segments []segment
	// resume, unless 0, is where the model saw more speech begin, and left it for the next call.
	resume int
	// confidence is the mean log probability of the tokens.
	confidence float64
	// stuck says that the decoder went round in a loop or ran out of room.
	stuck bool
}

// segment is some text, and the samples in which the model says that it is spoken.
type segment struct {
	from, to int
	tokens   []int32
}

// silent tells noise from speech. The words are no guide, since Whisper invents some with great
// confidence, but noise sounds like no language to it.
func (d draft) silent() bool {
	return d.languageChance < 0.25 && d.noSpeech > 0.3 ||
		d.languageChance < 0.5 && d.noSpeech > 0.2 && d.stuck ||
		d.noSpeech > 0.6 && d.confidence < -1
}

// draft decodes greedily. The first step tells the language and whether anyone speaks.
func (m *Model) draft(samples []float32, language string) (d draft, err error) {
	if err = m.encode(samples, thinned(len(samples))); err != nil {
		return d, err
	}
	if err = m.feed(m.Markers.Start); err != nil {
		return d, err
	}
	d.noSpeech = math.Exp(logProbability(m.scores, m.Markers.NoTimestamps-1))
	d.languageChance = math.Exp(logProbability(m.scores, m.language("")))
	if d.silent() {
		return d, nil
	}
	// The first timestamp is all but always zero, so it costs no step of its own.
	next := []int32{m.language(language), m.Markers.Tasks.Transcribe, m.timestamp(0)}
	d.segments = []segment{{to: len(samples)}}
	room := min(textPositions-4, maxTokensPerSecond*(1+len(samples)/audio.Rate))
	var text []int32
	var sum, steps float64
	for open := true; !d.stuck; {
		if err = m.feed(next...); err != nil {
			return d, err
		}
		last := &d.segments[len(d.segments)-1]
		token, chance := m.choose(*last, open)
		next, sum, steps = []int32{token}, sum+chance, steps+1
		d.confidence = sum / steps
		switch at := int(token-m.timestamp(0)) * positionSamples; {
		case token == m.Markers.End && len(last.tokens) == 0:
			if d.segments = d.segments[:len(d.segments)-1]; last.from >= minPiece {
				d.resume = last.from
			}
			return d, nil
		case token == m.Markers.End, !open && at >= len(samples):
			return d, nil
		case token < m.Markers.End:
			last.tokens, text = append(last.tokens, token), append(text, token)
		case open:
			last.to, open = min(at, len(samples)), false
		default:
			d.segments, open = append(d.segments, segment{from: at, to: len(samples)}), true
		}
		d.stuck = int(steps) == room || looped(text) > 0
	}
	d.segments = []segment{{0, len(samples), text[:len(text)-looped(text)]}}
	return d, nil
}

// timestamp is the token for a place in the audio.
func (m *Model) timestamp(sample int) int32 {
	return m.Markers.NoTimestamps + 1 + int32(sample/positionSamples)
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
	return best, logProbability(m.scores, best)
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

func logProbability(scores []float32, token int32) float64 {
	return float64(scores[token]) - logSum(scores)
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
