package audio

import (
	"io"

	"github.com/hajimehoshi/go-mp3"
)

func openMP3(file *io.SectionReader) (source, error) {
	start := afterID3(file) // go-mp3 would read the tag, cover art and all, into memory.
	decoder, err := mp3.NewDecoder(io.NewSectionReader(file, start, file.Size()-start))
	// go-mp3 refuses 12 kHz and below. At 22.05 kHz it miscounts padded frames, and makes noise.
	if err != nil || decoder.SampleRate() == 22050 {
		return source{}, errVariant
	}
	stereo := layout{channels: 2, width: 2}
	return source{decoder.SampleRate(), decoder.Length() / int64(stereo.frameSize()), stereo.reader(decoder)}, nil
}
