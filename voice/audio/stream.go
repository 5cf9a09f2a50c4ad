package audio

import (
	"context"
	"errors"
	"fmt"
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

var (
	// errUnsupported says that a file is valid, but that our decoder for its format cannot read it.
	errUnsupported  = errors.New("unsupported variant")
	errDamaged      = errors.New("damaged")
	errNoSoundTrack = errors.New("no sound track")
)

var decoders = map[Format]func(*io.SectionReader) (source, error){oggOpus: openOpus, wave: openWAV, mpeg3: openMP3, mpeg4: openMP4}

// Stream is a recording being decoded. Its errors are worded for people, or are the context's.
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

// Open detects a file's format from its content, and refuses one that is longer than limit. The
// caller must end ctx when it is done, which stops ffmpeg if the format needed it.
func Open(ctx context.Context, file *io.SectionReader, limit time.Duration) (*Stream, error) {
	s, err := measure(ctx, file, limit)
	if err != nil {
		return nil, err
	}
	if s.Length > limit {
		return nil, tooLong(limit)
	}
	s.resampler = newResampler(s.source.rate, Rate)
	return s, nil
}

// measure finds a recording's decoder and its length, which need not be exact beyond limit.
func measure(ctx context.Context, file *io.SectionReader, limit time.Duration) (*Stream, error) {
	if file.Size() == 0 {
		return nil, text.Errorf("the audio file is empty; send it again")
	}
	s := &Stream{ctx: ctx, format: Sniff(file)}
	err := errUnsupported
	if open, ok := decoders[s.format]; ok {
		s.source, err = catchPanic(func() (source, error) { return open(io.NewSectionReader(file, 0, file.Size())) })
	}
	if errors.Is(err, errUnsupported) {
		s.source, err = openFFmpeg(ctx, file, limit)
	}
	if err != nil || s.source.rate < minRate || s.source.rate > maxRate {
		return nil, s.explain(err)
	}
	s.Length = time.Duration(float64(s.source.length) / float64(s.source.rate) * float64(time.Second))
	return s, nil
}

// catchPanic turns a panic into an error: go-mp3, for one, indexes past its tables on bad input.
func catchPanic[T source | []float32](decode func() (T, error)) (_ T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("decoder panicked: %v", fault)
		}
	}()
	return decode()
}

func (s *Stream) explain(err error) error {
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case s.format == Format{}:
		return text.Errorf("the file is not audio in a known format; send it as Ogg/Opus, MP3, M4A or WAV")
	case errors.Is(err, errNoSoundTrack):
		return text.Errorf("the video has no sound track; record it again with sound")
	case errors.Is(err, errNoFFmpeg):
		return needsFFmpeg(s.format)
	}
	return text.Errorf("the %s file is damaged, cut short or without sound; record or send it again", s.format.Name)
}

// Next returns the next passage: at most [MaxPassage] samples at [Rate], which end at a pause.
// The passages hold every sample once, and are followed by io.EOF.
func (s *Stream) Next() ([]float32, error) {
	for !s.ended && len(s.pending) < MaxPassage+minLastPassage {
		samples, err := catchPanic(s.source.next)
		s.ended = errors.Is(err, io.EOF)
		if s.ended {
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

func tooLong(limit time.Duration) error {
	return text.Errorf("the recording is longer than the limit of %g min; send it in parts, or raise limits.audio_minutes", limit.Minutes())
}

// Limited refuses long recordings on behalf of a transcriber that does not measure them itself.
type Limited struct {
	voice.Transcriber
	Longest time.Duration
}

// Transcribe passes on a recording that cannot be measured here, since the transcriber may know its format.
func (l Limited) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	measuring, cancel := context.WithCancel(ctx)
	s, err := measure(measuring, note.Audio, l.Longest)
	cancel()
	if err == nil && s.Length > l.Longest {
		return "", tooLong(l.Longest)
	}
	return l.Transcriber.Transcribe(ctx, note)
}
