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

// writer is the greedy decoding of one row, in one language.
type writer struct {
	draft
	samples  int
	language int32
	// floor is the likelihood under which it gives up, since that can only fall.
	floor float64

	tokens       []int32
	steps        int
	closed, done bool
}

// decode has the writers transcribe the rows that were last encoded, from the first on. A step costs little more for
// several rows than for one, since most of its time goes into reading the weights. hint comes before each text.
func (m *Model) decode(first int, writers []writer, hint []int32) error {
	next := make([][]int32, len(writers))
	for i := range writers {
		// The first timestamp is all but always zero, so it costs no step of its own.
		next[i] = append(slices.Clip(hint), m.Markers.Start, writers[i].language, m.Markers.Tasks.Transcribe, m.timestamp(0))
		writers[i].segments = []segment{{to: writers[i].samples}}
	}
	for position := 0; len(writers) > 0; {
		if err := m.feed(first, position, next); err != nil {
			return err
		}
		position += len(next[0])
		for i := range writers {
			next[i] = next[i][:1] // A row that is done, between two that are not, is fed any token.
			if w := &writers[i]; !w.done {
				next[i][0] = m.advance(w, m.scoresOf(first+i), position == textPositions)
			}
		}
		for len(writers) > 0 && writers[0].done {
			first, writers, next = first+1, writers[1:], next[1:]
		}
		for len(writers) > 0 && writers[len(writers)-1].done {
			writers, next = writers[:len(writers)-1], next[:len(next)-1]
		}
	}
	return nil
}

// advance adds the best token to a draft, and returns it. full says that there is no room for another.
func (m *Model) advance(w *writer, scores []float32, full bool) int32 {
	last := &w.segments[len(w.segments)-1]
	token, likelihood := m.choose(scores, *last, !w.closed)
	switch at := int(token-m.timestamp(0)) * positionSamples; {
	case token == m.Markers.End && len(last.tokens) == 0:
		if last.from >= minPiece {
			w.resume = last.from
		}
		w.segments, w.done = w.segments[:len(w.segments)-1], true
	case token == m.Markers.End, w.closed && at >= w.samples:
		w.done = true
	case token < m.Markers.End:
		last.tokens = append(last.tokens, token)
		w.tokens = append(w.tokens, token)
		w.likelihood += likelihood
		w.length++
	case !w.closed:
		last.to, w.closed = min(at, w.samples), true
	default:
		w.segments, w.closed = append(w.segments, segment{from: at, to: w.samples}), false
	}
	w.steps++
	if !w.done && (full || w.steps == maxTokensPerSecond*(1+w.samples/audio.Rate) || looped(w.tokens) > 0) {
		w.segments, w.stuck = []segment{{0, w.samples, w.tokens[:len(w.tokens)-looped(w.tokens)]}}, true
	}
	if w.done = w.done || w.stuck || w.likelihood < w.floor; w.done {
		w.text = m.textOf(w.segments)
	}
	return token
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

// choose returns the best token that may follow, and if that is text, its log probability. A segment is a
// timestamp, text and a timestamp, and time does not run backwards.
func (m *Model) choose(scores []float32, last segment, open bool) (int32, float64) {
	ban := func(from, to int32) {
		for i := from; i < min(to, int32(len(scores))); i++ {
			scores[i] = -math.MaxFloat32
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
	best, timestamps := highest(scores[:end+1]), logSum(scores[end+1:])
	if timestamps > float64(scores[best]) {
		return end + 1 + highest(scores[end+1:]), 0
	}
	return best, float64(scores[best]) - logSum(scores)
}

// highest returns the index of the best score. It is several times as quick as slices.Max, which looks out for NaN.
func highest(scores []float32) int32 {
	best, top := 0, scores[0]
	for i, score := range scores {
		if score > top {
			best, top = i, score
		}
	}
	return int32(best)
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
	top, sum := scores[highest(scores)], 0.0
	for _, score := range scores {
		if score-top > -16 { // The rest add nothing that matters.
			sum += math.Exp(float64(score - top))
		}
	}
	return float64(top) + math.Log(sum)
}
