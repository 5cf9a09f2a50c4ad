package search

import (
	"math"
	"math/bits"
	"slices"
)

// mostEmbedded is how many of a text's passages get vectors. The rest are found by words.
const mostEmbedded = 1000

// vector is a passage's meaning, with a signed byte for each dimension.
type vector struct {
	values []byte
	// signs has a bit for each dimension. They give a rough distance at a small part of the cost.
	signs []uint64
	// scale gives the values a length of 1.
	scale float32
}

// appendEncoded scales a vector so that its largest value is 127.
func appendEncoded(encoded []byte, values []float32) []byte {
	largest := math.SmallestNonzeroFloat64
	for _, value := range values {
		largest = max(largest, math.Abs(float64(value)))
	}
	for _, value := range values {
		encoded = append(encoded, byte(int8(math.Round(float64(value)/largest*math.MaxInt8))))
	}
	return encoded
}

// decode returns nil unless there are count vectors of one size.
func decode(encoded []byte, count int) (vectors []*vector) {
	if len(encoded) == 0 || len(encoded)%count != 0 {
		return nil
	}
	for values := range slices.Chunk(encoded, len(encoded)/count) {
		v := &vector{values: values, signs: make([]uint64, (len(values)+63)/64)}
		for i, value := range values {
			v.signs[i/64] |= uint64(value>>7) << (i % 64)
		}
		v.scale = float32(1 / math.Sqrt(float64(max(dot(values, values), 1))))
		vectors = append(vectors, v)
	}
	return vectors
}

func dot(a, b []byte) (sum int32) {
	b = b[:len(a)]
	for i, value := range a {
		sum += int32(int8(value)) * int32(int8(b[i]))
	}
	return sum
}

// fits reports whether other exists, and can be compared with v.
func (v *vector) fits(other *vector) bool { return other != nil && len(other.values) == len(v.values) }

func (v *vector) cosine(other *vector) float32 {
	return float32(dot(v.values, other.values)) * v.scale * other.scale
}

// roughDistance counts the dimensions whose signs differ.
func (v *vector) roughDistance(other *vector) (distance int) {
	for i, signs := range v.signs {
		distance += bits.OnesCount64(signs ^ other.signs[i])
	}
	return distance
}
