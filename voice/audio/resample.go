package audio

import "math"

const minRate, maxRate = 1000, 768000

// resampler converts a stream to another rate with a windowed sinc.
type resampler struct {
	from, to int
	// filters has one filter for each fraction of an input sample that an output may lie at.
	filters [][]float32
	input   []float32
	// at is where in input the next output's filter starts, in 1/to of a sample.
	at int
}

func newResampler(from, to int) *resampler {
	if from == to {
		return &resampler{}
	}
	const phases, zeroCrossings = 160, 16 // 160 phases are exact for 44.1 kHz.
	cutoff := 0.96 * min(1, float64(to)/float64(from))
	half := 2 * int(math.Ceil(zeroCrossings/cutoff/2))
	r := &resampler{from: from, to: to, filters: make([][]float32, phases), input: make([]float32, half-1)}
	for phase := range r.filters {
		for tap := range 2 * half {
			x := math.Pi * (float64(tap-half+1) - float64(phase)/phases)
			sinc := cutoff
			if x != 0 {
				sinc = math.Sin(cutoff*x) / x
			}
			blackman := 0.42 + 0.5*math.Cos(x/float64(half)) + 0.08*math.Cos(2*x/float64(half))
			r.filters[phase] = append(r.filters[phase], float32(sinc*blackman))
		}
	}
	return r
}

// resample appends to out all that can be computed once samples have been read.
func (r *resampler) resample(out, samples []float32) []float32 {
	if r.filters == nil {
		return append(out, samples...)
	}
	r.input = append(r.input, samples...)
	for ; r.at/r.to+len(r.filters[0]) <= len(r.input); r.at += r.from {
		out = append(out, dot(r.filters[r.at%r.to*len(r.filters)/r.to], r.input[r.at/r.to:]))
	}
	r.input = r.input[:copy(r.input, r.input[r.at/r.to:])]
	r.at %= r.to
	return out
}

// tail returns the silence to add at the end, so that the last samples get through the filter.
func (r *resampler) tail() []float32 {
	if r.filters == nil {
		return nil
	}
	return make([]float32, len(r.filters[0])/2)
}

// dot takes a filter whose length is a multiple of 4.
func dot(filter, input []float32) float32 {
	var a, b, c, d float32
	for i := 0; i < len(filter); i += 4 {
		f, x := filter[i:i+4:i+4], input[i:i+4:i+4]
		a, b, c, d = a+f[0]*x[0], b+f[1]*x[1], c+f[2]*x[2], d+f[3]*x[3]
	}
	return a + b + c + d
}
