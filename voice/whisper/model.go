// Package whisper runs OpenAI's Whisper on ONNX Runtime, from a checkpoint that it imports itself.
package whisper

import (
	"math"
	"path/filepath"
	"slices"

	"bridge/internal/onnx"
)

// Model is a loaded Whisper. It transcribes one recording at a time.
type Model struct {
	spec
	encoder, decoder *onnx.Session

	// audioCache and textCache hold each decoder layer's keys, then its values.
	audioCache, textCache [][]float32
	view                  view
	// audioTensors binds the part of audioCache that the last encode filled.
	audioTensors []onnx.Tensor
	// length is how many tokens textCache holds.
	length int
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
	for range 2 * m.Shape.DecoderLayers {
		m.audioCache = append(m.audioCache, make([]float32, audioPositions*m.Shape.Width))
		m.textCache = append(m.textCache, make([]float32, textPositions*m.Shape.Width))
	}
	m.scores = make([]float32, m.Shape.Vocabulary)
	return m, nil
}

func (m *Model) bind(kind string, cache [][]float32, positions int) []onnx.Tensor {
	tensors := make([]onnx.Tensor, len(cache))
	for i, data := range cache {
		tensors[i] = onnx.Bind(cacheName(kind, i), data[:positions*m.Shape.Width], 1, m.Shape.Heads, positions, m.Shape.Width/m.Shape.Heads)
	}
	return tensors
}

// encode runs the encoder on samples, followed by silence to fill the view, and starts a new text.
func (m *Model) encode(samples []float32, v view) error {
	padded := make([]float32, len(v.positions)*positionSamples)
	copy(padded, samples)
	m.view, m.length = v, 0
	m.audioTensors = m.bind("audio", m.audioCache, len(v.positions))
	return m.encoder.Run([]onnx.Tensor{
		onnx.Bind("samples", padded, 1, 1, len(padded)),
		onnx.Bind("positions", v.positions, 1, len(v.positions)),
		v.bind(len(v.positions)),
	}, m.audioTensors)
}

// feed adds tokens to the text, and leaves in scores how well each token would follow them.
func (m *Model) feed(tokens ...int32) error {
	positions := make([]int32, len(tokens))
	for i := range positions {
		positions[i] = int32(m.length + i)
	}
	m.length += len(tokens)
	inputs := slices.Concat(m.audioTensors, m.bind("past", m.textCache, textPositions), []onnx.Tensor{
		onnx.Bind("tokens", tokens, 1, len(tokens)),
		onnx.Bind("positions", positions, 1, len(tokens)),
		m.view.bind(len(tokens)),
		onnx.Bind("last", positions[len(positions)-1:], 1),
		onnx.Bind("length", []int32{int32(m.length)}),
	})
	return m.decoder.Run(inputs, append(m.bind("present", m.textCache, textPositions), onnx.Bind("scores", m.scores, 1, len(m.scores))))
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

func (v view) bind(queries int) onnx.Tensor {
	return onnx.Bind("emphasis", slices.Repeat(v.attentionBias, queries), 1, 1, queries, len(v.attentionBias))
}
