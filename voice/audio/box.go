package audio

import (
	"bufio"
	"encoding/binary"
	"io"
	"iter"
)

// byteRange is a part of an MP4 file: a coded frame, or what a box holds.
type byteRange struct{ start, end int64 }

// box is a node of an MP4 file's tree, as ISO/IEC 14496-12 defines it. Its header is at offset.
type box struct {
	offset int64
	byteRange
}

// boxFile keeps its first fault in err, after which it has no boxes and every number is zero.
type boxFile struct {
	*io.SectionReader
	err error
}

func (b *boxFile) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// boxes yields the direct children of parent that are of a kind.
func (b *boxFile) boxes(parent byteRange, kind string) iter.Seq[box] {
	return func(yield func(box) bool) {
		var header [16]byte
		for at := parent.start; at+8 <= parent.end && b.err == nil; {
			_, _ = b.ReadAt(header[:], at) // A short read matters only for a 64-bit size, which is checked below.
			size, headerSize := int64(binary.BigEndian.Uint32(header[:])), int64(8)
			switch size {
			case 0:
				size = parent.end - at
			case 1:
				size, headerSize = int64(binary.BigEndian.Uint64(header[8:])), 16
			}
			wanted := string(header[4:8]) == kind
			if size < headerSize || size > parent.end-at {
				if wanted { // Phones append other data. If it held frames, their absence is noticed later.
					b.fail(errDamaged)
				}
				return
			}
			if wanted && !yield(box{at, byteRange{at + headerSize, at + size}}) {
				return
			}
			at += size
		}
	}
}

// find returns what the first box along a path holds, or the zero range.
func (b *boxFile) find(parent byteRange, path ...string) byteRange {
	if len(path) == 0 {
		return parent
	}
	for child := range b.boxes(parent, path[0]) {
		return b.find(child.byteRange, path[1:]...)
	}
	return byteRange{}
}

// fields reads what a box holds, in order.
type fields struct {
	file *boxFile
	r    *bufio.Reader
}

func (b *boxFile) fields(s byteRange) fields {
	size := s.end - s.start
	return fields{b, bufio.NewReaderSize(io.NewSectionReader(b, s.start, size), int(min(size, 4096)))}
}

func (f fields) bytes(n int64) []byte {
	data := make([]byte, n)
	if _, err := io.ReadFull(f.r, data); err != nil || f.file.err != nil {
		f.file.fail(errDamaged)
		clear(data)
	}
	return data
}

func (f fields) skip(n int64) fields {
	f.bytes(n)
	return f
}

func (f fields) number(width int64) (n int64) {
	for _, b := range f.bytes(width) {
		n = n<<8 | int64(b)
	}
	return n
}

// numberIf reads a field that may be left out.
func (f fields) numberIf(present bool, width, otherwise int64) int64 {
	if present {
		return f.number(width)
	}
	return otherwise
}
