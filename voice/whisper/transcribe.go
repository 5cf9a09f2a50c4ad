package whisper

import (
	"cmp"
	"slices"

	"bridge/voice"
	"bridge/voice/audio"
)

// Whisper at times skips speech: a new voice, another language, a sentence said twice. That shows
// as sound outside its segments, or as a segment with too few words. The audio is then cut there
// and both sides are heard afresh, so that a wrong timestamp cannot have a word written twice.
const (
	// maxDepth bounds how often the same audio is heard again.
	maxDepth = 4
	// minSkipped is the seconds of sound that a gap must hold, since timestamps are rough.
	minSkipped = 1.2
	// minTokensPerSecond is below the rate of English, which has the fewest tokens in a second of sound: 4 to 5. It applies only to
	// segments with at least minSparse seconds of sound.
	minTokensPerSecond, minSparse = 2.6, 4.0
	// minPiece is the fewest samples on either side of a cut.
	minPiece = audio.Rate
)

// A long passage is heard as up to maxPieces of about pieceSamples, which end at a pause within pieceLeeway of their due place.
// Their steps are then taken together, and Whisper skips less.
const maxPieces, pieceSamples, pieceLeeway = 3, 10 * audio.Rate, 2 * audio.Rate

// Transcribe returns what is said in at most 30 s at [audio.Rate], or "" if nothing is.
func (m *Model) Transcribe(samples []float32, hints voice.Hints) (string, error) {
	return m.transcribe(cutUp(samples), hints, maxDepth)
}

func cutUp(samples []float32) (pieces [][]float32) {
	count := min(maxPieces, 1+(len(samples)-pieceLeeway)/pieceSamples)
	from := 0
	for i := 1; i < count; i++ {
		due := i * len(samples) / count
		cut := audio.Pause(samples, due-pieceLeeway, due+pieceLeeway)
		pieces, from = append(pieces, samples[from:cut]), cut
	}
	return append(pieces, samples[from:])
}

func (m *Model) transcribe(pieces [][]float32, hints voice.Hints, depth int) (text string, _ error) {
	pieces = slices.DeleteFunc(pieces, func(samples []float32) bool { return !audio.MayBeSpeech(samples) })
	if len(pieces) == 0 {
		return "", nil
	}
	drafts, err := m.drafts(pieces, hints)
	if err != nil {
		return "", err
	}
	for i, d := range drafts {
		words, err := m.complete(d, pieces[i], hints, depth)
		if err != nil {
			return "", err
		}
		text += words
	}
	return text, nil
}

// complete returns a draft's text, with any speech that it has missed.
func (m *Model) complete(d draft, samples []float32, hints voice.Hints, depth int) (string, error) {
	if d.segments == nil {
		return "", nil
	}
	text := d.text
	from, to, faulty := d.fault(samples)
	from, to = max(from, minPiece), min(to, len(samples)-minPiece)
	if !faulty || depth == 0 || from > to {
		if d.resume == 0 {
			return text, nil
		}
		rest, err := m.transcribe([][]float32{samples[d.resume:]}, hints, max(depth-1, 0))
		return text + rest, err
	}
	cut := audio.Pause(samples, from, to)
	again, err := m.transcribe([][]float32{samples[:cut], samples[cut:]}, hints, depth-1)
	// Noise counts as sound too. If it caused the cut, the pieces hold no more words, and the uncut transcript is better.
	if d.stuck || len(again) > len(text)+len(" you") {
		text = again
	}
	return text, err
}

// fault reports whether the draft seems to miss speech, and between which samples to cut.
func (d draft) fault(samples []float32) (from, to int, faulty bool) {
	if d.stuck {
		return len(samples) / 4, 3 * len(samples) / 4, true
	}
	sound := audio.Sounding(samples)
	end := 0
	for _, s := range d.segments {
		if sound(end, s.from) >= minSkipped {
			return end - audio.Rate, end + audio.Rate, true
		}
		if seconds := sound(s.from, s.to); seconds >= minSparse && float64(len(s.tokens)) < minTokensPerSecond*seconds {
			return (3*s.from + s.to) / 4, (s.from + 3*s.to) / 4, true
		}
		end = s.to
	}
	return end - audio.Rate, end + audio.Rate, sound(end, cmp.Or(d.resume, len(samples))) >= minSkipped
}
