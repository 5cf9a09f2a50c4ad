package onnx

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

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
		levels, scales := Quantise[uint8](weights, in, 127, 128)
		for i, w := range weights {
			scale := scales[i/in]
			if got := (float32(levels[i%in*out+i/in]) - 128) * scale; math.Abs(float64(got-w)) > 0.501*float64(scale) {
				t.Fatalf("weight %d is %v, want %v", i, got, w)
			}
		}
	})
}
