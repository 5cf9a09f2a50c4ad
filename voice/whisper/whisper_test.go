package whisper

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"bridge/voice/audio"
)

func TestVocabularyIsReadAsBytes(t *testing.T) {
	tokens := tokenBytes(map[string]int{"Ġa": 0, "Ċ": 1, "ÑĢ": 2, "ŃłĀ": 3, "<|endoftext|>": 4}, 4)
	for id, want := range []string{" a", "\n", "р", "\xad\xa0\x00"} {
		if string(tokens[id]) != want {
			t.Errorf("token %d is %q, want %q", id, tokens[id], want)
		}
	}
}

func TestHalfFloatsAreWidened(t *testing.T) {
	for half, want := range map[uint16]float32{0: 0, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504, 1: 0x1p-24} {
		if got := fromHalf(half); got != want {
			t.Errorf("%#x is %v, want %v", half, got, want)
		}
	}
}

func TestQuantisedWeightsAreWithinHalfAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const in, out = 5, 3
		weights := rapid.SliceOfN(rapid.Float32Range(-4, 4), in*out, in*out).Draw(t, "weights")
		levels, scales := quantise[uint8](weights, in, 127, 128)
		for i, w := range weights {
			scale := scales[i/in]
			if got := (float32(levels[i%in*out+i/in]) - 128) * scale; math.Abs(float64(got-w)) > 0.501*float64(scale) {
				t.Fatalf("weight %d is %v, want %v", i, got, w)
			}
		}
	})
}

func TestThinningKeepsEveryPositionOfSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.IntRange(1, audio.MaxPassage).Draw(t, "samples")
		positions, last := thinned(samples).positions, (samples-1)/positionSamples
		if int(positions[last]) != last || !slices.IsSorted(positions) || positions[len(positions)-1] >= audioPositions {
			t.Fatalf("got %v", positions)
		}
	})
}

func TestOnlyALongRepetitionIsALoop(t *testing.T) {
	start := []int32{7, 8, 9}
	if got := looped(append(start, slices.Repeat([]int32{1, 2}, 10)...)); got != 0 {
		t.Errorf("ten repeats: got %d", got)
	}
	if got := looped(append(start, slices.Repeat([]int32{1, 2}, 24)...)); got != 46 {
		t.Errorf("twenty-four repeats: got %d", got)
	}
}
