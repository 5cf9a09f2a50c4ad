package audio

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// wavFormat is the "fmt " chunk.
type wavFormat struct {
	Coding, Channels uint16
	Rate, _          uint32
	FrameSize        uint16
	_                [10]byte
	// Subformat replaces Coding in the extensible form of the chunk.
	Subformat uint16
}

func (f wavFormat) layout() (layout, error) {
	const integer, float, extensible = 1, 3, 0xfffe
	if f.Coding == extensible {
		f.Coding = f.Subformat
	}
	if f.Channels == 0 || f.FrameSize < f.Channels {
		return layout{}, errDamaged
	}
	l := layout{int(f.Channels), int(f.FrameSize / f.Channels), f.Coding == float}
	if f.Coding == integer || l.float && (l.width == 4 || l.width == 8) {
		return l, nil
	}
	return l, errUnsupported
}

func openWAV(file *io.SectionReader) (source, error) {
	var format wavFormat
	for at := int64(len("RIFF....WAVE")); ; {
		var header [8]byte
		if _, err := file.ReadAt(header[:], at); err != nil {
			return source{}, err
		}
		at += int64(len(header))
		size := int64(binary.LittleEndian.Uint32(header[4:]))
		switch string(header[:4]) {
		case "fmt ":
			chunk := make([]byte, binary.Size(format))
			if _, err := file.ReadAt(chunk[:min(size, int64(len(chunk)))], at); err != nil {
				return source{}, err
			}
			_, _ = binary.Decode(chunk, binary.LittleEndian, &format) // The chunk has the right size.
		case "data":
			l, err := format.layout()
			if err != nil {
				return source{}, err
			}
			// A recorder that writes to a pipe cannot go back to fill in the size.
			if left := file.Size() - at; size == 0 || size >= 0x7fff0000 {
				size = left
			} else if size > left {
				return source{}, io.ErrUnexpectedEOF
			}
			return source{int(format.Rate), size / int64(l.frameSize()), l.reader(io.NewSectionReader(file, at, size))}, nil
		}
		at += size + size%2
	}
}

// layout is how interleaved little-endian samples are stored.
type layout struct {
	channels, width int
	float           bool
}

func (l layout) frameSize() int { return l.channels * l.width }

func (l layout) sample(b []byte) float32 {
	var x float32
	switch {
	case l.float && l.width == 4:
		x = math.Float32frombits(binary.LittleEndian.Uint32(b))
	case l.float:
		x = float32(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	case l.width == 1:
		return float32(int(b[0])-128) / 128
	case l.width == 2:
		return float32(int16(binary.LittleEndian.Uint16(b))) / (1 << 15)
	default: // The top 24 bits are all that a float32 holds.
		top := b[l.width-3:]
		return float32(int32(top[0])<<8|int32(top[1])<<16|int32(top[2])<<24) / (1 << 31)
	}
	if math.IsNaN(float64(x)) {
		return 0
	}
	return max(-8, min(x, 8))
}

// mix appends the mean of each whole frame's channels to out.
func (l layout) mix(out []float32, data []byte) []float32 {
	for ; len(data) >= l.frameSize(); data = data[l.frameSize():] {
		var sum float32
		for channel := range l.channels {
			sum += l.sample(data[channel*l.width:])
		}
		out = append(out, sum/float32(l.channels))
	}
	return out
}

// reader makes a source's next function for samples that come from r.
func (l layout) reader(r io.Reader) func() ([]float32, error) {
	data := make([]byte, max(1<<15/l.frameSize(), 1)*l.frameSize())
	var out []float32
	return func() ([]float32, error) {
		n, err := io.ReadFull(r, data)
		if n > 0 && errors.Is(err, io.ErrUnexpectedEOF) {
			err = nil
		}
		out = l.mix(out[:0], data[:n])
		return out, err
	}
}
