// Package whisper runs OpenAI's Whisper on ONNX Runtime, from a checkpoint that it imports itself.
package whisper

import (
	"math"
	"path/filepath"
	"slices"

	"bridge/internal/onnx"
)

// Model is a loaded Whisper. It transcribes one recording at a time, whose pieces are the rows of a batch.
type Model struct {
	spec
	encoder, decoder *onnx.Session
	// ranks finds a token by its bytes.
	ranks map[string]int32

	// audioCache and textCache hold each decoder layer's keys, then its values, row after row.
	audioCache, textCache [][]float32
	// biases has the attention bias of each row that was last encoded. All have the same length.
	biases [][]float32
	scores []float32
}

// Load reads a folder that [Import] wrote.
func Load(runtime *onnx.Runtime, folder string) (m *Model, err error) {
	m = &Model{}
	if err = readJSON(folder, specFile, &m.spec); err != nil {
		return nil, err
	}
	if m.encoder, err = runtime.Load(filepath.Join(folder, encoderFile)); err != nil {
		return nil, err
	}
	if m.decoder, err = runtime.Load(filepath.Join(folder, decoderFile)); err != nil {
		return nil, err
	}
	// Only the part of a cache that is used takes up memory.
	for range 2 * m.Shape.DecoderLayers {
		m.audioCache = append(m.audioCache, make([]float32, maxPieces*audioPositions*m.Shape.Width))
		m.textCache = append(m.textCache, make([]float32, maxPieces*textPositions*m.Shape.Width))
	}
	m.scores = make([]float32, maxPieces*m.Shape.Vocabulary)
	m.ranks = make(map[string]int32, len(m.Tokens))
	for token, spelling := range m.Tokens {
		m.ranks[string(spelling)] = int32(token)
	}
	return m, nil
}

// bind offers count rows of a cache, from the first on.
func (m *Model) bind(kind string, cache [][]float32, positions, first, count int) []onnx.Tensor {
	size, heads := positions*m.Shape.Width, m.Shape.Heads
	tensors := make([]onnx.Tensor, len(cache))
	for i, data := range cache {
		tensors[i] = onnx.Bind(cacheName(kind, i), data[first*size:][:count*size], count, heads, positions, m.Shape.Width/heads)
	}
	return tensors
}

// encode runs the encoder on each piece, followed by silence to fill its view. Rows are padded to one length with
// positions that get no attention.
func (m *Model) encode(pieces [][]float32) error {
	var longest int
	for _, samples := range pieces {
		longest = max(longest, len(thinned(len(samples)).positions))
	}
	m.biases = nil
	for row, samples := range pieces {
		v := thinned(len(samples))
		shown := len(v.positions)
		padded := make([]float32, shown*positionSamples)
		copy(padded, samples)
		err := m.encoder.Run([]onnx.Tensor{
			onnx.Bind("samples", padded, 1, 1, len(padded)),
			onnx.Bind("positions", v.positions, 1, shown),
			bindBias([][]float32{v.attentionBias}, shown),
			onnx.Bind("padding", []int64{0, 0, 0, 0, int64(longest - shown), 0}, 6),
		}, m.bind("audio", m.audioCache, longest, row, 1))
		if err != nil {
			return err
		}
		m.biases = append(m.biases, append(v.attentionBias, slices.Repeat([]float32{ignored}, longest-shown)...))
	}
	return nil
}

// feed writes tokens at one position in the texts of some rows, from the first on. Several tokens for each can only
// begin a text. The rows' scores then say how well each token would follow.
func (m *Model) feed(first, position int, tokens [][]int32) error {
	rows, each := len(tokens), len(tokens[0])
	positions := make([]int32, each)
	for i := range positions {
		positions[i] = int32(position + i)
	}
	inputs := slices.Concat(
		m.bind("audio", m.audioCache, len(m.biases[0]), first, rows),
		m.bind("past", m.textCache, textPositions, first, rows),
		[]onnx.Tensor{
			onnx.Bind("tokens", slices.Concat(tokens...), rows, each),
			onnx.Bind("positions", slices.Repeat(positions, rows), rows, each),
			bindBias(m.biases[first:first+rows], each),
			onnx.Bind("last", slices.Repeat(positions[each-1:], rows), rows),
			onnx.Bind("length", []int32{int32(position + each)}),
		})
	scores := onnx.Bind("scores", m.scores[first*m.Shape.Vocabulary:][:rows*m.Shape.Vocabulary], rows, m.Shape.Vocabulary)
	return m.decoder.Run(inputs, append(m.bind("present", m.textCache, textPositions, first, rows), scores))
}

func (m *Model) scoresOf(row int) []float32 {
	return m.scores[row*m.Shape.Vocabulary:][:m.Shape.Vocabulary]
}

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

// ignored is the attention bias of a position that only fills up a row.
const ignored = -1e4

// bindBias offers each row's attention bias, once for each of its queries.
func bindBias(rows [][]float32, queries int) onnx.Tensor {
	all := make([]float32, 0, len(rows)*queries*len(rows[0]))
	for _, bias := range rows {
		for range queries {
			all = append(all, bias...)
		}
	}
	return onnx.Bind("emphasis", all, len(rows), 1, queries, len(rows[0]))
}
