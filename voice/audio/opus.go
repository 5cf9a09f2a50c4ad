package audio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"
)

// OpusRate is the samples a second at which Opus is coded.
const OpusRate = 48000

func openOpus(file *io.SectionReader) (source, error) {
	// Adding up the packets trusts no header, and finds damage before any work is done.
	var length int64
	_, err := eachPacket(io.NewSectionReader(file, 0, file.Size()), func(packet []byte) { length += int64(packetSamples(packet)) })
	if err != nil {
		return source{}, err
	} else if length == 0 {
		return source{}, errDamaged
	}
	if err := checkPages(io.NewSectionReader(file, 0, file.Size())); err != nil {
		return source{}, err
	}
	ogg, header, err := oggreader.NewWith(bufio.NewReader(file))
	if err != nil {
		return source{}, err
	}
	// The decoder's own output at 16 kHz is poor, so we resample from its full rate.
	decoder, err := opus.NewDecoderWithOutput(OpusRate, 1)
	const longestPacket = OpusRate * 120 / 1000
	out, skip := make([]float32, longestPacket), int(header.PreSkip)
	return source{OpusRate, length - int64(skip), func() ([]float32, error) {
		packet, err := nextPacket(ogg)
		if err != nil {
			return nil, err
		}
		n, err := decoder.DecodeToFloat32(packet, out)
		skipped := min(skip, n)
		skip -= skipped
		return out[skipped:n], err
	}}, err
}

// eachPacket visits the audio packets of a mono or stereo Ogg/Opus file, and returns its header.
func eachPacket(file io.Reader, visit func(packet []byte)) (*oggreader.OggHeader, error) {
	ogg, header, err := oggreader.NewWith(bufio.NewReader(file))
	if err != nil {
		return nil, err
	}
	if header.ChannelMap != 0 {
		return nil, errUnsupported
	}
	for {
		packet, err := nextPacket(ogg)
		if errors.Is(err, io.EOF) {
			return header, nil
		} else if err != nil {
			return nil, err
		}
		visit(packet)
	}
}

// nextPacket returns the next audio packet of an Ogg/Opus file, through all its chained streams.
func nextPacket(ogg *oggreader.OggReader) ([]byte, error) {
	for {
		packet, _, err := ogg.ParseNextPacket()
		if err != nil || len(packet) > 0 && !bytes.HasPrefix(packet, []byte("OpusHead")) && !bytes.HasPrefix(packet, []byte("OpusTags")) {
			return packet, err
		}
	}
}

// checkPages finds a page that is cut short or missing, which the Ogg reader does not report.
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
