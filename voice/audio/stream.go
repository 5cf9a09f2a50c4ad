package audio

import (
	"context"
	"errors"
	"io"
	"time"

	"bridge/internal/text"
	"bridge/voice"
)

// Rate is the samples a second that recordings are decoded to.
const Rate = 16000

// source is a decoder's output.
type source struct {
	rate int
	// length is in samples. It may be off by a few frames.
	length int64
	// next returns some mono samples, which last until the next call, or io.EOF.
	next func() ([]float32, error)
}

// errVariant says that a file is sound, but that our decoder for its format cannot read it.
var errVariant = text.Errorf("unsupported variant")

var decoders = map[Format]func(*io.SectionReader) (source, error){
	oggOpus: openOpus, wave: openWAV, mpeg3: openMP3, mpeg4: openMP4,
}

// Stream is a recording being decoded. Its methods fail with a [*voice.Error] or the context's error.
type Stream struct {
	// Length is how long the recording lasts.
	Length time.Duration

	ctx       context.Context
	format    Format
	source    source
	resampler *resampler
	pending   []float32
	ended     bool
}

// Open tells a file's format from its content, and refuses one that is longer than limit. The
// caller must end ctx when it is done, which stops ffmpeg if the format needed it.
func Open(ctx context.Context, file *io.SectionReader, limit time.Duration) (*Stream, error) {
	if file.Size() == 0 {
		return nil, &voice.Error{Reason: "the audio file is empty; send it again"}
	}
	s := &Stream{ctx: ctx}
	s.format, _ = Sniff(file)
	err := errVariant
	if open, ok := decoders[s.format]; ok {
		err = guarded(func() (err error) {
			s.source, err = open(io.NewSectionReader(file, 0, file.Size()))
			return err
		})
	}
	if errors.Is(err, errVariant) {
		s.source, err = openFFmpeg(ctx, file, s.format, limit)
	}
	if err != nil || s.source.rate < minRate || s.source.rate > maxRate {
		return nil, s.explain(err)
	}
	seconds := float64(s.source.length) / float64(s.source.rate)
	if seconds > limit.Seconds() {
		return nil, tooLong(limit)
	}
	s.Length = time.Duration(seconds * float64(time.Second))
	s.resampler = newResampler(s.source.rate)
	return s, nil
}

// guarded turns a panic into an error: go-mp3, for one, indexes past its tables on bad input.
func guarded(decode func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = text.Errorf("decoder panicked: %v", fault)
		}
	}()
	return decode()
}

func (s *Stream) explain(err error) error {
	if s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if _, ok := errors.AsType[*voice.Error](err); ok {
		return err
	}
	if s.format == (Format{}) {
		return &voice.Error{Reason: "the file is not audio in a known format; send it as " + ownFormats}
	}
	return &voice.Error{Reason: "the " + s.format.Name + " file is damaged, cut short or without sound; record or send it again"}
}

// Next returns the next passage: at most [MaxPassage] samples at [Rate], which end at a pause.
// The passages hold every sample once, and are followed by io.EOF.
func (s *Stream) Next() ([]float32, error) {
	for !s.ended && len(s.pending) < MaxPassage+minLastPassage {
		var samples []float32
		err := guarded(func() (err error) {
			samples, err = s.source.next()
			return err
		})
		if s.ended = errors.Is(err, io.EOF); s.ended {
			samples = s.resampler.tail()
		} else if err != nil || s.ctx.Err() != nil {
			return nil, s.explain(err)
		}
		s.pending = s.resampler.resample(s.pending, samples)
	}
	end := len(s.pending)
	if end == 0 {
		return nil, io.EOF
	}
	if end > MaxPassage {
		end = Pause(s.pending, MaxPassage/2, min(MaxPassage, end-minLastPassage))
	}
	passage := s.pending[:end:end]
	s.pending = append([]float32(nil), s.pending[end:]...)
	return passage, nil
}
