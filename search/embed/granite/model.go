// Package granite imports and runs IBM's granite-embedding-107m-multilingual, an XLM-RoBERTa of six layers.
package granite

import (
	"encoding/binary"
	"encoding/gob"
	"math"
	"os"
	"path/filepath"

	"bridge/internal/onnx"
)

// Model is the loaded model. It lasts as long as the process.
type Model struct {
	vocabulary vocabulary
	// table is read a row at a time, so that it takes none of the process's memory.
	table   *os.File
	session *onnx.Session
}

// Load reads what [Import] has written.
func Load(runtime *onnx.Runtime, folder string) (*Model, error) {
	m := &Model{}
	var err error
	if m.vocabulary, err = loadVocabulary(folder); err != nil {
		return nil, err
	}
	if m.table, err = os.Open(filepath.Join(folder, tableFile)); err != nil {
		return nil, err
	}
	m.session, err = runtime.Load(filepath.Join(folder, graphFile))
	return m, err
}

func loadVocabulary(folder string) (v vocabulary, err error) {
	file, err := os.Open(filepath.Join(folder, vocabularyFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&v)
	return v, err
}

// Embed returns the vector of a text's first 510 tokens. Its length is not 1. Texts go through one by one, since 8-bit
// arithmetic would make a vector depend on the others of its batch.
func (m *Model) Embed(text string) ([]float32, error) {
	tokens := m.vocabulary.tokens(text)
	rows, positions := make([]float32, 0, len(tokens)*width), make([]int32, len(tokens))
	var row [rowSize]byte
	for i, token := range tokens {
		if _, err := m.table.ReadAt(row[:], int64(token)*rowSize); err != nil {
			return nil, err
		}
		scale := math.Float32frombits(binary.LittleEndian.Uint32(row[:]))
		for _, level := range row[rowSize-width:] {
			rows = append(rows, scale*float32(int8(level)))
		}
		positions[i] = int32(firstPosition + i)
	}
	vector := make([]float32, width)
	inputs := []onnx.Tensor{onnx.Bind("rows", rows, 1, len(tokens), width), onnx.Bind("positions", positions, 1, len(tokens))}
	return vector, m.session.Run(inputs, []onnx.Tensor{onnx.Bind("vector", vector, 1, 1, width)})
}
