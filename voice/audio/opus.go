package audio

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/pion/opus"
)

func openOpus(file *io.SectionReader) (source, error) {
	length, err := opusLength(io.NewSectionReader(file, 0, file.Size()))
	if err := cmp.Or(err, checkPages(io.NewSectionReader(file, 0, file.Size()))); err != nil {
		return source{}, err
	}
	packets, err := newOpusPackets(bufio.NewReader(file))
	if err != nil {
		return source{}, err
	}
	// The decoder's own output at 16 kHz is poor, so we resample from its full rate.
	decoder, err := opus.NewDecoderWithOutput(OpusRate, 1)
	const longestPacket = OpusRate * 120 / 1000
	out, skip := make([]float32, longestPacket), int(packets.header.PreSkip)
	return source{OpusRate, length - int64(skip), func() ([]float32, error) {
		packet, err := packets.next()
		if err != nil {
			return nil, err
		}
		n, err := decoder.DecodeToFloat32(packet, out)
		skipped := min(skip, n)
		skip -= skipped
		return out[skipped:n], err
	}}, err
}

// opusLength adds up the packets, so it trusts no header, and finds damage before any work is done.
func opusLength(file io.Reader) (samples int64, err error) {
	packets, err := newOpusPackets(bufio.NewReader(file))
	if err != nil {
		return 0, err
	}
	if packets.header.ChannelMap != 0 {
		return 0, errVariant
	}
	for {
		packet, err := packets.next()
		if errors.Is(err, io.EOF) && samples > 0 {
			return samples, nil
		} else if err != nil {
			return 0, err
		}
		samples += int64(packetSamples(packet))
	}
}
