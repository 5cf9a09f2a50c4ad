package audio

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/abema/go-mp4"
	aac "github.com/tphakala/go-aac/pcm"

	"bridge/internal/text"
	"bridge/voice"
)

const (
	aacFrameSamples = 1024
	maxAACFrame     = 1 << 14
	trunHasOffset   = 1
)

// track is the first sound track of an MP4 file.
type track struct {
	id uint32
	// config is the AudioSpecificConfig. It is empty unless the codec is AAC.
	config []byte
	frames []frame
}

// frame is where one coded frame lies in the file.
type frame struct {
	offset uint64
	size   uint32
}

// boxFile bounds a walk over a file's boxes, which a hostile file can make circular or endless.
type boxFile struct {
	*io.SectionReader
	seeks int
}

// maxSeeks is enough for some 10,000 fragments, and maxFrames for hours at the highest rates.
const (
	maxSeeks  = 200_000
	maxFrames = 1 << 20
)

func (f *boxFile) Seek(offset int64, whence int) (int64, error) {
	if f.seeks++; f.seeks > maxSeeks {
		return 0, errVariant
	}
	return f.SectionReader.Seek(offset, whence)
}

func openMP4(section *io.SectionReader) (source, error) {
	file := &boxFile{SectionReader: section}
	t, err := soundTrack(file)
	if err != nil {
		return source{}, err
	}
	decoder, err := aac.NewRawDecoder(t.config)
	if err != nil {
		return source{}, errVariant
	}
	if err := t.addFragments(file); err != nil {
		return source{}, err
	}
	var coded [maxAACFrame]byte
	var pcm []byte
	var out []float32
	next := func() ([]float32, error) {
		if len(t.frames) == 0 {
			return nil, io.EOF
		}
		f := t.frames[0]
		t.frames = t.frames[1:]
		if n, _ := file.ReadAt(coded[:f.size], int64(f.offset)); n < int(f.size) {
			return nil, io.ErrUnexpectedEOF
		}
		pcm, _, err = decoder.DecodeFrame(pcm[:0], coded[:f.size])
		out = layout{channels: decoder.Channels(), width: 2}.mix(out[:0], pcm)
		return out, err
	}
	// HE-AAC may pass for plain AAC until its first frame, which holds only the encoder's delay.
	if _, err := next(); errors.Is(err, aac.ErrUnsupported) {
		return source{}, errVariant
	} else if errors.Is(err, io.EOF) {
		return source{}, err
	}
	return source{decoder.SampleRate(), int64(len(t.frames)) * aacFrameSamples, next}, nil
}

func path(names ...string) (p mp4.BoxPath) {
	for _, name := range names {
		p = append(p, mp4.StrToBoxType(name))
	}
	return p
}

func soundTrack(file *boxFile) (*track, error) {
	traks, err := mp4.ExtractBox(file, nil, path("moov", "trak"))
	if err != nil || len(traks) == 0 {
		return nil, errors.Join(err, text.Errorf("no tracks"))
	}
	for _, trak := range traks {
		handlers, err := mp4.ExtractBoxWithPayload(file, trak, path("mdia", "hdlr"))
		if err != nil {
			return nil, err
		}
		for _, box := range handlers {
			if h, ok := box.Payload.(*mp4.Hdlr); ok && string(h.HandlerType[:]) == "soun" {
				return readTrack(file, trak)
			}
		}
	}
	return nil, &voice.Error{Reason: "the video has no sound track; record it again with sound"}
}

func readTrack(file *boxFile, trak *mp4.BoxInfo) (*track, error) {
	table := func(names ...string) mp4.BoxPath { return append(path("mdia", "minf", "stbl"), path(names...)...) }
	boxes, err := mp4.ExtractBoxesWithPayload(file, trak, []mp4.BoxPath{
		path("tkhd"), table("stsd", "mp4a", "esds"), table("stsd", "mp4a", "wave", "esds"),
		table("stco"), table("co64"), table("stsc"), table("stsz"),
	})
	if err != nil {
		return nil, err
	}
	t, sizes := &track{}, &mp4.Stsz{}
	var chunks []uint64
	var runs []mp4.StscEntry
	for _, box := range boxes {
		switch b := box.Payload.(type) {
		case *mp4.Tkhd:
			t.id = b.TrackID
		case *mp4.Esds:
			for _, d := range b.Descriptors {
				if d.Tag == mp4.DecSpecificInfoTag {
					t.config = d.Data
				}
			}
		case *mp4.Stco:
			for _, offset := range b.ChunkOffset {
				chunks = append(chunks, uint64(offset))
			}
		case *mp4.Co64:
			chunks = b.ChunkOffset
		case *mp4.Stsc:
			runs = b.Entries
		case *mp4.Stsz:
			sizes = b
		}
	}
	if t.config == nil {
		return nil, errVariant
	}
	return t, t.addChunks(file, chunks, runs, sizes)
}

// addChunks lists the frames of the sample tables. Each run gives the frames in a chunk from some chunk on.
func (t *track) addChunks(file *boxFile, chunks []uint64, runs []mp4.StscEntry, sizes *mp4.Stsz) error {
	var perChunk uint32
	for i, offset := range chunks {
		if len(runs) > 0 && int(runs[0].FirstChunk) <= i+1 {
			perChunk, runs = runs[0].SamplesPerChunk, runs[1:]
		}
		for range min(int(perChunk), int(sizes.SampleCount)-len(t.frames)) {
			size := sizes.SampleSize
			if len(t.frames) < len(sizes.EntrySize) {
				size = sizes.EntrySize[len(t.frames)]
			}
			if err := t.add(file, &offset, size); err != nil {
				return err
			}
		}
	}
	return nil
}

// add lists the frame at offset, and moves offset past it. No AAC frame is under 4 bytes, so
// the list cannot grow out of proportion to the file.
func (t *track) add(file *boxFile, offset *uint64, size uint32) error {
	if size == 0 || size > maxAACFrame || *offset+uint64(size) > uint64(file.Size()) || int64(len(t.frames)) > file.Size()/4 {
		return io.ErrUnexpectedEOF
	}
	if len(t.frames) == maxFrames {
		return errVariant
	}
	t.frames = append(t.frames, frame{*offset, size})
	*offset += uint64(size)
	return nil
}

// addFragments lists the frames that follow the tables, which is how browsers record.
func (t *track) addFragments(file *boxFile) error {
	fragments, err := mp4.ExtractBox(file, nil, path("moof"))
	if err != nil {
		return err
	}
	for _, fragment := range fragments {
		boxes, err := mp4.ExtractBoxes(file, fragment, []mp4.BoxPath{path("traf", "tfhd"), path("traf", "trun")})
		if err != nil {
			return err
		}
		var header mp4.Tfhd
		for _, box := range boxes {
			if box.Type == mp4.BoxTypeTfhd() {
				header = mp4.Tfhd{BaseDataOffset: fragment.Offset}
				err = readBox(file, box, &header)
			} else if header.TrackID == t.id {
				err = t.addRun(file, &header, box)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func readBox(file *boxFile, box *mp4.BoxInfo, into mp4.IBox) error {
	size := box.Size - box.HeaderSize
	_, err := mp4.Unmarshal(io.NewSectionReader(file, int64(box.Offset+box.HeaderSize), int64(size)), size, into, box.Context)
	return err
}

func (t *track) addRun(file *boxFile, header *mp4.Tfhd, box *mp4.BoxInfo) error {
	// A run's entries may take no bytes at all, so check their count before the library makes them.
	var start [8]byte
	if _, err := file.ReadAt(start[:], int64(box.Offset+box.HeaderSize)); err != nil || int64(binary.BigEndian.Uint32(start[4:])) > min(file.Size()/4, maxFrames) {
		return io.ErrUnexpectedEOF
	}
	var run mp4.Trun
	if err := readBox(file, box, &run); err != nil {
		return err
	}
	if !run.CheckFlag(trunHasOffset) {
		return errVariant
	}
	offset := header.BaseDataOffset + uint64(run.DataOffset)
	for _, entry := range run.Entries {
		if err := t.add(file, &offset, cmp.Or(entry.SampleSize, header.DefaultSampleSize)); err != nil {
			return err
		}
	}
	return nil
}
