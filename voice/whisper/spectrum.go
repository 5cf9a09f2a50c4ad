package whisper

import (
	"math"

	"bridge/internal/onnx"
	"bridge/voice/audio"
)

const (
	window = 400
	hop    = 160
	bins   = window/2 + 1
)

// logMel turns samples [1, 1, n] into Whisper's features [1, mels, n/hop]. The Fourier transform
// is a convolution, so that it runs on the runtime's fast kernels.
func (n network) logMel(samples onnx.Value) onnx.Value {
	waves := n.With("Conv", onnx.Ints("strides", hop), onnx.Ints("pads", window/2, window/2-hop))(
		samples, onnx.Constant(n.Graph, fourierBasis(), 2*bins, 1, window))
	power := n.Op("MatMul", onnx.Constant(n.Graph, melFilters(n.Mels), n.Mels, 2*bins), n.Op("Mul", waves, waves))
	scalar := func(x float32) onnx.Value { return onnx.Scalar(n.Graph, x) }
	level := n.Op("Mul", n.Op("Log", n.Op("Max", power, scalar(1e-10))), scalar(math.Log10E))
	level = n.Op("Max", level, n.Op("Sub", n.Op("ReduceMax", level), scalar(8)))
	return n.Op("Div", n.Op("Add", level, scalar(4)), scalar(4))
}

// fourierBasis holds a cosine and a sine for each bin, under a Hann window.
func fourierBasis() []float32 {
	basis := make([]float32, 2*bins*window)
	for bin := range bins {
		for i := range window {
			turn := 2 * math.Pi * float64(i) / window
			hann := (1 - math.Cos(turn)) / 2
			sin, cos := math.Sincos(turn * float64(bin))
			basis[2*bin*window+i], basis[(2*bin+1)*window+i] = float32(hann*cos), float32(hann*sin)
		}
	}
	return basis
}

// melFilters are triangles of equal area on Slaney's scale, which is linear up to 1 kHz and
// logarithmic above. Each weight stands twice, for the cosine and the sine.
func melFilters(mels int) []float32 {
	const kneeHz, kneeMel = 1000, 15
	step := math.Log(6.4) / 27
	top := kneeMel + math.Log(audio.Rate/2/kneeHz)/step
	edge := func(i int) float64 {
		mel := top * float64(i) / float64(mels+1)
		if mel < kneeMel {
			return mel * kneeHz / kneeMel
		}
		return kneeHz * math.Exp(step*(mel-kneeMel))
	}
	filters := make([]float32, 0, mels*2*bins)
	for i := range mels {
		low, peak, high := edge(i), edge(i+1), edge(i+2)
		for bin := range bins {
			hz := float64(bin) * audio.Rate / window
			weight := float32(max(0, min((hz-low)/(peak-low), (high-hz)/(high-peak))) * 2 / (high - low))
			filters = append(filters, weight, weight)
		}
	}
	return filters
}
