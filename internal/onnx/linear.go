package onnx

import (
	"math"
	"slices"
)

// Linear multiplies by weights [out, in] in 8-bit arithmetic, with a scale for each output.
// signed selects 7-bit signed weights, which x86 without VNNI multiplies a third faster than
// 8-bit ones, and cannot overflow on. That pays only where many rows go through at once.
func (g *Graph) Linear(x Value, weights, biases []float32, signed bool) Value {
	out := len(biases)
	in := len(weights) / out
	var matrix, zero Value
	var scales []float32
	if signed {
		var levels []int8
		levels, scales = Quantise[int8](weights, in, 64, 0)
		matrix = Constant(g, levels, in, out)
	} else {
		var levels []uint8
		levels, scales = Quantise[uint8](weights, in, 127, 128)
		matrix, zero = Constant(g, levels, in, out), Scalar[uint8](g, 128)
	}
	return g.Op("com.microsoft.DynamicQuantizeMatMul", x, matrix, Vector(g, scales...), zero, Vector(g, biases...))
}

// Quantise rounds each row of weights to whole steps within limit of zero, and transposes them.
func Quantise[T int8 | uint8](weights []float32, in, limit, zero int) (levels []T, scales []float32) {
	levels = make([]T, len(weights))
	out := len(weights) / in
	for row := range slices.Chunk(weights, in) {
		scale := max(slices.Max(row), -slices.Min(row), 1e-12) / float32(limit)
		for i, w := range row {
			levels[i*out+len(scales)] = T(int(math.RoundToEven(float64(w/scale))) + zero)
		}
		scales = append(scales, scale)
	}
	return levels, scales
}
