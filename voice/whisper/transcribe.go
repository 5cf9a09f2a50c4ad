package whisper

import (
	"cmp"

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

// Transcribe returns what is said in at most 30 s at [audio.Rate], or "" if nothing is. The
// language is an ISO 639-1 code, or empty to detect it.
func (m *Model) Transcribe(samples []float32, language string) (string, error) {
	return m.transcribe(samples, language, maxDepth)
}

func (m *Model) transcribe(samples []float32, language string, depth int) (string, error) {
	if !audio.MayBeSpeech(samples) {
		return "", nil
	}
	d, err := m.draft(samples, language)
	if err != nil || d.segments == nil {
		return "", err
	}
	text := d.text
	from, to, faulty := d.fault(samples)
	from, to = max(from, minPiece), min(to, len(samples)-minPiece)
	if !faulty || depth == 0 || from > to {
		if d.resume == 0 {
			return text, nil
		}
		rest, err := m.transcribe(samples[d.resume:], language, max(depth-1, 0))
		return text + rest, err
	}
	cut := audio.Pause(samples, from, to)
	first, err := m.transcribe(samples[:cut], language, depth-1)
	if err != nil {
		return "", err
	}
	second, err := m.transcribe(samples[cut:], language, depth-1)
	// Noise counts as sound too. If it caused the cut, the pieces hold no more words, and the uncut transcript is better.
	if d.stuck || len(first+second) > len(text)+len(" you") {
		text = first + second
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
