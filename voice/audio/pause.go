package audio

import "slices"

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

// power is the mean square of the differences between samples, so that hum and rumble count for little.
func power(samples []float32) float64 {
	var sum float32
	for i := 1; i < len(samples); i++ {
		step := samples[i] - samples[i-1]
		sum += step * step
	}
	return float64(sum) / float64(max(len(samples), 1))
}

// levelFrame is the samples that a level is measured over: about a syllable.
const levelFrame = Rate / 10

func levels(samples []float32) (powers []float64) {
	for frame := range slices.Chunk(samples, levelFrame) {
		powers = append(powers, power(frame))
	}
	return powers
}

// MayBeSpeech is false for silence and for steady noise or tones. Speech rises and falls with its
// syllables, even in noise as loud as itself.
func MayBeSpeech(samples []float32) bool {
	const audible, rise = 1e-10, 1.5
	const fade = levelFrame / 2 // Codecs fade in and out.
	whole := (len(samples) - 2*fade) / levelFrame
	if whole < 2 {
		return false
	}
	powers := levels(samples[fade : fade+whole*levelFrame])
	return slices.Max(powers) > max(audible, rise*slices.Min(powers))
}

// Sounding returns a function that counts the seconds of sound between two offsets in samples. Sound is what stands out from
// the background, and is within 25 dB of the loud parts.
func Sounding(samples []float32) func(from, to int) float64 {
	powers := levels(samples)
	sorted := slices.Sorted(slices.Values(powers))
	threshold := max(3*sorted[len(sorted)/10], sorted[len(sorted)*19/20]/300)
	return func(from, to int) (seconds float64) {
		for _, p := range powers[from/levelFrame : to/levelFrame] {
			if p > threshold {
				seconds += float64(levelFrame) / Rate
			}
		}
		return seconds
	}
}
