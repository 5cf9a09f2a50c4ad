package audio

import "math"

const (
	// MaxPassage is the most samples that a recogniser is given at once.
	MaxPassage = 30 * Rate
	// minLastPassage keeps enough in the last passage to tell its language by.
	minLastPassage = 5 * Rate
)

// Pause returns the middle of the quietest 300 ms whose middle lies between from and to. That is
// longer than the gaps inside a word. Of equally quiet places it takes the last.
func Pause(samples []float32, from, to int) int {
	const reach, step = Rate * 150 / 1000, Rate / 100
	best, least := to, -1.0
	for at := to; at >= from; at -= step {
		if e := power(samples[max(at-reach, 0):min(at+reach, len(samples))]); least < 0 || e < least {
			best, least = at, e
		}
	}
	return best
}

// power is the mean square of the steps between samples, in which hum and rumble count for little.
func power(samples []float32) float64 {
	var sum float32
	for i := 1; i < len(samples); i++ {
		step := samples[i] - samples[i-1]
		sum += step * step
	}
	return float64(sum) / float64(max(len(samples), 1))
}

// MayBeSpeech is false for silence and for steady noise or tones. Speech rises and falls with its
// syllables, even in noise as loud as itself.
func MayBeSpeech(samples []float32) bool {
	const frame, audible, rise = Rate / 10, 1e-9, 1.5
	quietest, loudest := math.Inf(1), 0.0
	// The ends are left out, where codecs fade in and out.
	for at := frame / 2; at+frame+frame/2 <= len(samples); at += frame / 2 {
		p := power(samples[at : at+frame])
		quietest, loudest = min(quietest, p), max(loudest, p)
	}
	return loudest > audible && loudest > rise*quietest
}
