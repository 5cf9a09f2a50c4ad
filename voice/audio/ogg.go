package audio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"

	"bridge/internal/text"
)

// OpusRate is the samples a second at which Opus is coded.
const OpusRate = 48000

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

// JoinOpus makes one Ogg/Opus stream of several, without encoding them again. Players stop at
// the end of the first stream if the files are merely put end to end.
func JoinOpus(files ...[]byte) ([]byte, error) {
	var out *oggWriter
	for _, file := range files {
		packets, err := newOpusPackets(bytes.NewReader(file))
		if err != nil {
			return nil, err
		}
		if packets.header.ChannelMap != 0 {
			return nil, text.Errorf("more than two channels")
		}
		if out == nil {
			out = newOggWriter(packets.header.Channels, packets.header.PreSkip)
		}
		for {
			packet, err := packets.next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			} else if len(packet) >= 255*maxSegments {
				return nil, text.Errorf("an oversized packet")
			}
			out.add(packet)
		}
	}
	if out == nil || out.samples == 0 {
		return nil, text.Errorf("no audio")
	}
	return out.finish(), nil
}

// EncodeOpus makes an Ogg/Opus file of mono samples at [OpusRate].
func EncodeOpus(samples []float32) ([]byte, error) {
	const frameSamples, lookahead, maxPacket = 960, 120, 1275
	encoder, err := opus.NewEncoder()
	if err != nil {
		return nil, err
	}
	out := newOggWriter(1, lookahead)
	packet := make([]byte, maxPacket)
	for part := range slices.Chunk(samples, frameSamples) {
		var frame [frameSamples]float32
		copy(frame[:], part)
		n, err := encoder.EncodeFloat32(frame[:], packet)
		if err != nil {
			return nil, err
		}
		out.add(packet[:n])
	}
	return out.finish(), nil
}

const (
	maxSegments = 255
	firstPage   = 2
	lastPage    = 4
)

// oggWriter builds an Ogg/Opus file, by RFC 7845.
type oggWriter struct {
	file, lacing, body []byte
	pages              uint32
	samples, flushed   int
}

func newOggWriter(channels uint8, preSkip uint16) *oggWriter {
	head := append([]byte("OpusHead"), 1, channels)
	head = binary.LittleEndian.AppendUint16(head, preSkip)
	head = binary.LittleEndian.AppendUint32(head, OpusRate)
	w := &oggWriter{}
	w.lace(append(head, 0, 0, 0))
	w.flush(firstPage)
	w.lace([]byte("OpusTags\x06\x00\x00\x00Bridge\x00\x00\x00\x00"))
	w.flush(0)
	return w
}

func (w *oggWriter) add(packet []byte) {
	if len(w.lacing)+len(packet)/255 >= maxSegments || w.samples-w.flushed >= OpusRate {
		w.flush(0)
	}
	w.lace(packet)
	w.samples += packetSamples(packet)
}

func (w *oggWriter) finish() []byte {
	w.flush(lastPage)
	return w.file
}

func (w *oggWriter) lace(packet []byte) {
	w.lacing = append(w.lacing, bytes.Repeat([]byte{255}, len(packet)/255)...)
	w.lacing = append(w.lacing, byte(len(packet)%255))
	w.body = append(w.body, packet...)
}

func (w *oggWriter) flush(flags byte) {
	const serial, checksumAt = 1, 22
	page := append([]byte("OggS"), 0, flags)
	page = binary.LittleEndian.AppendUint64(page, uint64(w.samples))
	page = binary.LittleEndian.AppendUint32(page, serial)
	page = binary.LittleEndian.AppendUint32(page, w.pages)
	page = append(page, 0, 0, 0, 0, byte(len(w.lacing)))
	page = append(append(page, w.lacing...), w.body...)
	binary.LittleEndian.PutUint32(page[checksumAt:], oggChecksum(page))
	w.file = append(w.file, page...)
	w.lacing, w.body, w.flushed = nil, nil, w.samples
	w.pages++
}

// oggChecksum is the IEEE CRC with its bits in the other order, and no inversion.
func oggChecksum(page []byte) uint32 {
	mirrored := make([]byte, len(page))
	for i, b := range page {
		mirrored[i] = bits.Reverse8(b)
	}
	return bits.Reverse32(^crc32.Update(^uint32(0), crc32.IEEETable, mirrored))
}
