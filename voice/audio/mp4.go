package audio

import (
	"errors"
	"io"

	aac "github.com/tphakala/go-aac/pcm"
)

const (
	aacFrameSamples = 1024
	maxFrameSize    = 1 << 14
	// maxFrames is enough for hours at the highest rates.
	maxFrames = 1 << 20
)

func openMP4(file *io.SectionReader) (source, error) {
	m, err := readMovie(file)
	if err != nil {
		return source{}, err
	}
	decoder, err := aac.NewRawDecoder(m.config)
	if err != nil {
		return source{}, errUnsupported
	}
	var buffer [maxFrameSize]byte
	var pcm []byte
	var out []float32
	next := func() ([]float32, error) {
		if len(m.frames) == 0 {
			return nil, io.EOF
		}
		frame := m.frames[0]
		m.frames = m.frames[1:]
		coded := buffer[:frame.end-frame.start]
		if n, _ := file.ReadAt(coded, frame.start); n < len(coded) {
			return nil, errDamaged
		}
		pcm, _, err = decoder.DecodeFrame(pcm[:0], coded)
		out = layout{channels: decoder.Channels(), width: 2}.mix(out[:0], pcm)
		return out, err
	}
	// HE-AAC may pass for plain AAC until its first frame, which holds only the encoder's delay.
	if _, err := next(); errors.Is(err, aac.ErrUnsupported) {
		return source{}, errUnsupported
	} else if errors.Is(err, io.EOF) {
		return source{}, err
	}
	return source{decoder.SampleRate(), int64(len(m.frames)) * aacFrameSamples, next}, nil
}

// movie is the first sound track of an MP4 file.
type movie struct {
	boxFile
	// config is AAC's AudioSpecificConfig.
	config []byte
	frames []byteRange
}

func readMovie(file *io.SectionReader) (*movie, error) {
	m := &movie{boxFile: boxFile{SectionReader: file}}
	whole := byteRange{0, file.Size()}
	fault := errDamaged
	for trak := range m.boxes(m.find(whole, "moov"), "trak") {
		if string(m.fields(m.find(trak.byteRange, "mdia", "hdlr")).skip(8).bytes(4)) != "soun" {
			fault = errNoSoundTrack
			continue
		}
		tables := m.find(trak.byteRange, "mdia", "minf", "stbl")
		m.readConfig(m.find(tables, "stsd"))
		m.readTables(tables)
		header := m.fields(m.find(trak.byteRange, "tkhd"))
		version := header.number(1)
		track := header.skip(3 + 8<<min(version, 1)).number(4)
		for fragment := range m.boxes(whole, "moof") {
			m.readFragment(fragment, track)
		}
		return m, m.err
	}
	m.fail(fault)
	return nil, m.err
}

// readConfig finds the codec's settings, inside descriptors by ISO/IEC 14496-1.
func (m *movie) readConfig(descriptions byteRange) {
	entry := m.find(byteRange{descriptions.start + 8, descriptions.end}, "mp4a")
	if entry == (byteRange{}) {
		m.fail(errUnsupported)
	}
	// QuickTime's versions have more fields before the boxes, and one more level.
	entry.start += [...]int64{28, 44, 64}[min(m.fields(entry).skip(8).number(2), 2)]
	if nested := m.find(entry, "wave"); nested != (byteRange{}) {
		entry = nested
	}
	f := m.fields(m.find(entry, "esds")).skip(4)
	descriptor := func(tag int64) (size int64) {
		if f.number(1) != tag {
			m.fail(errUnsupported)
		}
		for more := true; more; {
			b := f.number(1)
			size, more = size<<7&0x3fff|b&0x7f, b&0x80 != 0
		}
		return size
	}
	const stream, decoder, decoderConfig, optionalFields = 3, 4, 5, 0xe0
	descriptor(stream)
	if f.skip(2).number(1)&optionalFields != 0 {
		m.fail(errUnsupported)
	}
	descriptor(decoder)
	f.skip(13)
	m.config = f.bytes(descriptor(decoderConfig))
}

// readTables lists the frames, which are stored in chunks. Each run says how many frames a chunk has, from some chunk on.
func (m *movie) readTables(tables byteRange) {
	offsets, width := m.find(tables, "stco"), int64(4)
	if offsets == (byteRange{}) {
		offsets, width = m.find(tables, "co64"), 8
	}
	chunks, runs, sizes := m.fields(offsets).skip(4), m.fields(m.find(tables, "stsc")).skip(4), m.fields(m.find(tables, "stsz")).skip(4)
	chunkCount, runsLeft := chunks.number(4), runs.number(4)
	fixedSize, framesLeft := sizes.number(4), sizes.number(4)
	nextRun := func() (firstChunk int64) {
		runsLeft--
		if runsLeft < 0 {
			return 0
		}
		return runs.number(4)
	}
	var perChunk int64
	for chunk, runStart := int64(1), nextRun(); chunk <= chunkCount && m.err == nil; chunk++ {
		if chunk == runStart {
			perChunk = runs.number(4)
			runs.skip(4)
			runStart = nextRun()
		}
		at := chunks.number(width)
		for n := perChunk; n > 0 && framesLeft > 0 && m.err == nil; n, framesLeft = n-1, framesLeft-1 {
			at = m.add(at, sizes.numberIf(fixedSize == 0, 4, fixedSize))
		}
	}
	if framesLeft > 0 {
		m.fail(errDamaged)
	}
}

// readFragment lists frames that follow the tables, which is how browsers record.
func (m *movie) readFragment(fragment box, track int64) {
	const hasBase, hasDescription, hasUsualDuration, hasUsualSize = 1, 2, 8, 0x10
	const hasOffset, hasFirstFlags, hasDuration, hasSize, hasFlags, hasDelay = 1, 4, 0x100, 0x200, 0x400, 0x800
	for part := range m.boxes(fragment.byteRange, "traf") {
		f := m.fields(m.find(part.byteRange, "tfhd"))
		flags := f.number(4)
		optional := func(flag, width, otherwise int64) int64 { return f.numberIf(flags&flag != 0, width, otherwise) }
		if f.number(4) != track {
			continue
		}
		base := optional(hasBase, 8, fragment.offset)
		optional(hasDescription, 4, 0)
		optional(hasUsualDuration, 4, 0)
		usualSize := optional(hasUsualSize, 4, 0)
		for run := range m.boxes(part.byteRange, "trun") {
			f = m.fields(run.byteRange)
			flags = f.number(4)
			if flags&hasOffset == 0 {
				m.fail(errUnsupported)
			}
			count := f.number(4)
			at := base + int64(int32(f.number(4)))
			optional(hasFirstFlags, 4, 0)
			for ; count > 0 && m.err == nil; count-- {
				optional(hasDuration, 4, 0)
				at = m.add(at, optional(hasSize, 4, usualSize))
				optional(hasFlags, 4, 0)
				optional(hasDelay, 4, 0)
			}
		}
	}
}

// add lists a frame, and returns where it ends. No AAC frame is under 4 bytes, so the list cannot
// grow out of proportion to the file.
func (m *movie) add(at, size int64) int64 {
	if size == 0 || size > maxFrameSize || at < 0 || at > m.Size()-size || int64(len(m.frames)) > m.Size()/4 {
		m.fail(errDamaged)
	} else if len(m.frames) == maxFrames {
		m.fail(errUnsupported)
	}
	m.frames = append(m.frames, byteRange{at, at + size})
	return at + size
}
