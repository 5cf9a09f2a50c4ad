package whisper

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"bridge/internal/text"
	"bridge/voice/onnx"
)

// checkpoint reads tensors from a safetensors file, one at a time. After a fault it returns
// zeros, and keeps the fault in err.
type checkpoint struct {
	file    *os.File
	start   int64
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

func readCheckpoint(file *os.File) (*checkpoint, error) {
	var size int64
	if err := binary.Read(file, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	c := &checkpoint{file: file, start: 8 + size}
	err := json.NewDecoder(io.LimitReader(file, size)).Decode(&c.tensors)
	for _, entry := range c.tensors {
		c.total += entry.Offsets[1] - entry.Offsets[0]
	}
	return c, err
}

// floats returns the named tensor, which must have the given shape.
func (c *checkpoint) floats(name string, shape ...int) []float32 {
	count := 1
	for _, n := range shape {
		count *= n
	}
	values := make([]float32, count)
	if c.err != nil {
		return values
	}
	entry := c.tensors["model."+name]
	if err := c.read(entry, shape, values); err != nil {
		c.err = fmt.Errorf("%s: %w", name, err)
		return values
	}
	c.done += entry.Offsets[1] - entry.Offsets[0]
	c.err = c.progress(c.done, c.total)
	return values
}

func (c *checkpoint) read(entry tensorEntry, shape []int, values []float32) error {
	if !slices.Equal(entry.Shape, shape) {
		return text.Errorf("its shape is %v, not %v", entry.Shape, shape)
	}
	at := c.start + entry.Offsets[0]
	switch entry.Type {
	case "F32":
		_, err := c.file.ReadAt(onnx.Bytes(values), at)
		return err
	case "F16":
		raw := make([]byte, 2*len(values))
		_, err := c.file.ReadAt(raw, at)
		for i := range values {
			values[i] = fromHalf(binary.LittleEndian.Uint16(raw[2*i:]))
		}
		return err
	}
	return text.Errorf("its type is %s, not F32 or F16", entry.Type)
}

// fromHalf widens a finite 16-bit float. The product moves the exponent to float32's bias.
func fromHalf(h uint16) float32 {
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}
