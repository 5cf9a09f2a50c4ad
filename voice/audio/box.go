package audio

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"iter"
)

// span is a part of an MP4 file: a coded frame, or what a box holds.
type span struct{ start, end int64 }

// box is a node of the tree that an MP4 file is, by ISO/IEC 14496-12. Its header is at offset.
type box struct {
	offset int64
	span
}

// boxFile keeps its first fault in err, after which it has no boxes and every number is zero.
type boxFile struct {
	*io.SectionReader
	err error
}

func (b *boxFile) fail(err error) { b.err = cmp.Or(b.err, err) }

// boxes yields those of a kind that lie directly in parent. It only ever moves forward.
func (b *boxFile) boxes(parent span, kind string) iter.Seq[box] {
	return func(yield func(box) bool) {
		var header [16]byte
		for at := parent.start; at+8 <= parent.end && b.err == nil; {
			_, _ = b.ReadAt(header[:], at) // The first half lies in the file, and the size shows if the second does.
			size, headerSize := int64(binary.BigEndian.Uint32(header[:])), int64(8)
			switch size {
			case 0:
				size = parent.end - at
			case 1:
				size, headerSize = int64(binary.BigEndian.Uint64(header[8:])), 16
			}
			wanted := string(header[4:8]) == kind
			if size < headerSize || size > parent.end-at {
				if wanted { // Other boxes may be a phone's trailer. If they held frames, those are missed later.
					b.fail(errDamaged)
				}
				return
			}
			if wanted && !yield(box{at, span{at + headerSize, at + size}}) {
				return
			}
			at += size
		}
	}
}

// find returns what the first box along a path holds, or the zero span.
func (b *boxFile) find(parent span, path ...string) span {
	if len(path) == 0 {
		return parent
	}
	for child := range b.boxes(parent, path[0]) {
		return b.find(child.span, path[1:]...)
	}
	return span{}
}

// fields reads what a box holds, in order.
type fields struct {
	file *boxFile
	r    *bufio.Reader
}

func (b *boxFile) fields(s span) fields {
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
