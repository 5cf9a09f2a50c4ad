package whisper

import (
	"math"
	"slices"

	"bridge/voice/onnx"
)

// Whisper always takes 30 s, padded with silence, so a short note costs as much as a long one. If the padding is cut off, the
// model mishears and repeats itself. So the padding is thinned instead: past a margin, only one position in each stride is
// kept, and attention gives it the weight of the whole stride.
const margin, stride = 50, 12

// view is the positions that the model is shown.
type view struct {
	positions []int32
	// attentionBias is the log of how many positions each one stands for.
	attentionBias []float32
}

func thinned(samples int) (v view) {
	for at := 0; at < audioPositions; {
		count := 1
		if at >= samples/positionSamples+margin {
			count = min(stride, audioPositions-at)
		}
		v.positions = append(v.positions, int32(at+count/2))
		v.attentionBias = append(v.attentionBias, float32(math.Log(float64(count))))
		at += count
	}
	return v
}

func (v view) bind(queries int) onnx.Tensor {
	return onnx.Bind("emphasis", slices.Repeat(v.attentionBias, queries), 1, 1, queries, len(v.attentionBias))
}
