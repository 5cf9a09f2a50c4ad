package audio

import (
	"encoding/binary"
	"io"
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
