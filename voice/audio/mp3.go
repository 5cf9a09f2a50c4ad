package audio

import (
	"bufio"
	"cmp"
	"io"

	"github.com/hajimehoshi/go-mp3"
)

func openMP3(file *io.SectionReader) (source, error) {
	start := afterID3(file) // go-mp3 would read the tag, cover art and all, into memory.
	size, err := framesEnd(io.NewSectionReader(file, start, file.Size()-start))
	if err != nil {
		return source{}, err
	}
	decoder, err := mp3.NewDecoder(io.NewSectionReader(file, start, size))
	// go-mp3 refuses 12 kHz and below. At 22.05 kHz it miscounts padded frames, and makes noise.
	if err != nil || decoder.SampleRate() == 22050 {
		return source{}, errUnsupported
	}
	stereo := layout{channels: 2, width: 2}
	return source{decoder.SampleRate(), decoder.Length() / int64(stereo.frameSize()), stereo.reader(decoder)}, nil
}

// frameSize returns the bytes in the Layer III frame that a header starts, or 0 if it starts none.
// Frames of one kind have the same version and sample rate.
func frameSize(header []byte) (size, kind int) {
	if len(header) < 4 || header[0] != 0xFF || header[1]&0xE6 != 0xE2 {
		return 0, 0
	}
	version, rateIndex := header[1]>>3&3, header[2]>>2&3
	rate := [4]int{44100, 48000, 32000}[rateIndex] / [4]int{4, 1 << 20, 2, 1}[version]
	kilobits, samples := [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}, 576
	if version == 3 {
		kilobits, samples = [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}, 1152
	}
	if rate == 0 || kilobits[header[2]>>4] == 0 {
		return 0, 0
	}
	return samples/8*kilobits[header[2]>>4]*1000/rate + int(header[2]>>1&1), rate
}

// framesEnd returns where the last frame ends. go-mp3 would take a tag after it for damage, and
// would play a change of rate at the wrong speed.
func framesEnd(file io.Reader) (end int64, err error) {
	r := bufio.NewReader(file)
	var first int
	for at := int64(0); ; {
		ahead, _ := r.Peek(2048) // more than any frame
		if len(ahead) == 0 {
			return end, nil
		}
		size, kind := frameSize(ahead)
		// Away from the frame before it, a header counts only if another follows.
		following, _ := frameSize(ahead[min(size, len(ahead)):])
		if size == 0 || size > len(ahead) || at != end && following == 0 {
			size = 1
		} else {
			first = cmp.Or(first, kind)
			if kind != first {
				return 0, errUnsupported
			}
			end = at + int64(size)
		}
		_, _ = r.Discard(size) // they have been peeked at
		at += int64(size)
	}
}
