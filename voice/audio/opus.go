package audio

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"
)

// OpusRate is the samples a second at which Opus is coded.
const OpusRate = 48000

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

// opusPackets reads the audio packets of an Ogg/Opus file, through all its chained streams.
type opusPackets struct {
	ogg    *oggreader.OggReader
	header *oggreader.OggHeader
}

func newOpusPackets(file io.Reader) (*opusPackets, error) {
	ogg, header, err := oggreader.NewWith(file)
	return &opusPackets{ogg, header}, err
}

func (p *opusPackets) next() ([]byte, error) {
	for {
		packet, _, err := p.ogg.ParseNextPacket()
		if err != nil {
			return nil, err
		}
		if len(packet) > 0 && !bytes.HasPrefix(packet, []byte("OpusHead")) && !bytes.HasPrefix(packet, []byte("OpusTags")) {
			return packet, nil
		}
	}
}

// checkPages finds a page that is cut short or missing, which the reader passes over in silence.
func checkPages(file io.Reader) error {
	const headerBytes = 27
	pages := bufio.NewReader(file)
	var due uint32
	for header := make([]byte, headerBytes+maxSegments); ; due++ {
		if _, err := io.ReadFull(pages, header[:headerBytes]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		number := binary.LittleEndian.Uint32(header[18:])
		if header[5]&firstPage != 0 {
			due = number
		}
		lacing := header[headerBytes : headerBytes+int(header[headerBytes-1])]
		_, lacingErr := io.ReadFull(pages, lacing)
		size := 0
		for _, segment := range lacing {
			size += int(segment)
		}
		if _, err := pages.Discard(size); lacingErr != nil || err != nil || number != due {
			return io.ErrUnexpectedEOF
		}
	}
}

// packetSamples is a packet's length at 48 kHz, by RFC 6716, section 3.1.
func packetSamples(packet []byte) int {
	var frame int
	switch config := packet[0] >> 3; {
	case config < 12:
		frame = [...]int{480, 960, 1920, 2880}[config%4]
	case config < 16:
		frame = 480 << (config % 2)
	default:
		frame = 120 << (config % 4)
	}
	switch code := packet[0] & 3; {
	case code == 0:
		return frame
	case code == 3 && len(packet) > 1:
		return frame * int(packet[1]&63)
	}
	return 2 * frame
}
