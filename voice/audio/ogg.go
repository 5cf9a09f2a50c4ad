package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"
)

// JoinOpus makes one Ogg/Opus stream of several, without encoding them again. Players stop at
// the end of the first stream if the files are merely put end to end.
func JoinOpus(files ...[]byte) ([]byte, error) {
	var out *oggWriter
	for _, file := range files {
		ogg, header, err := oggreader.NewWith(bytes.NewReader(file))
		if err != nil {
			return nil, err
		}
		if header.ChannelMap != 0 {
			return nil, errors.New("more than two channels")
		}
		if out == nil {
			out = newOggWriter(header.Channels, header.PreSkip)
		}
		for {
			packet, err := nextPacket(ogg)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			} else if len(packet) >= 255*maxSegments {
				return nil, errors.New("an oversized packet")
			}
			out.add(packet)
		}
	}
	if out == nil || out.samples == 0 {
		return nil, errors.New("no audio")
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
