package onnx

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"bridge/internal/text"
)

// Checkpoint reads tensors from a safetensors file, one at a time. After a fault it returns
// zeros, and keeps the fault for Err.
type Checkpoint struct {
	file    *os.File
	start   int64
	prefix  string
	tensors map[string]tensorEntry
	err     error

	done, total int64
	progress    func(done, total int64) error
}

type tensorEntry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// ReadCheckpoint reads a file's list of tensors, whose names begin with prefix. progress is told the bytes read, and its
// error counts as a fault.
func ReadCheckpoint(file *os.File, prefix string, progress func(done, total int64) error) (*Checkpoint, error) {
	var size int64
	if err := binary.Read(file, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	c := &Checkpoint{file: file, start: 8 + size, prefix: prefix, progress: progress}
	err := json.NewDecoder(io.LimitReader(file, size)).Decode(&c.tensors)
	for _, entry := range c.tensors {
		c.total += entry.Offsets[1] - entry.Offsets[0]
	}
	return c, err
}

// Err returns the first fault.
func (c *Checkpoint) Err() error { return c.err }

// Floats returns a whole tensor, which must have the shape.
func (c *Checkpoint) Floats(name string, shape ...int) []float32 {
	return c.Rows(name, 0, shape[0], shape...)
}

// Rows returns count rows of the named tensor from first on. The whole of it must have the given shape.
func (c *Checkpoint) Rows(name string, first, count int, shape ...int) []float32 {
	width := 1
	for _, n := range shape[1:] {
		width *= n
	}
	values := make([]float32, count*width)
	if c.err != nil {
		return values
	}
	size, err := c.read(c.tensors[c.prefix+name], shape, int64(first*width), values)
	if err != nil {
		c.err = fmt.Errorf("%s: %w", name, err)
		return values
	}
	c.done += int64(size)
	c.err = c.progress(c.done, c.total)
	return values
}

// read fills values, having skipped some, and returns the bytes that it has read.
func (c *Checkpoint) read(entry tensorEntry, shape []int, skip int64, values []float32) (int, error) {
	if !slices.Equal(entry.Shape, shape) {
		return 0, text.Errorf("its shape is %v, not %v", entry.Shape, shape)
	}
	at, widen := c.start+entry.Offsets[0], fromHalf
	switch entry.Type {
	case "F32":
		return c.file.ReadAt(Bytes(values), at+4*skip)
	case "F16":
	case "BF16":
		widen = func(h uint16) float32 { return math.Float32frombits(uint32(h) << 16) }
	default:
		return 0, text.Errorf("its type is %s, not F32, F16 or BF16", entry.Type)
	}
	raw := make([]byte, 2*len(values))
	size, err := c.file.ReadAt(raw, at+2*skip)
	for i := range values {
		values[i] = widen(binary.LittleEndian.Uint16(raw[2*i:]))
	}
	return size, err
}

// fromHalf widens a finite 16-bit float. The product moves the exponent to float32's bias.
func fromHalf(h uint16) float32 {
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}
