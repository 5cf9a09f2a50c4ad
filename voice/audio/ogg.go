package audio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/pion/opus/pkg/oggreader"
)

// JoinOpus makes one Ogg/Opus stream of several, without encoding them again. Players stop at
// the end of the first stream if the files are merely put end to end.
func JoinOpus(files ...[]byte) ([]byte, error) {
	var first *oggreader.OggHeader
	var packets [][]byte
	for _, file := range files {
		header, err := eachPacket(bytes.NewReader(file), func(packet []byte) { packets = append(packets, bytes.Clone(packet)) })
		if err != nil {
			return nil, err
		}
		first = cmp.Or(first, header)
	}
	if slices.ContainsFunc(packets, func(packet []byte) bool { return len(packet) >= 255*maxSegments }) {
		return nil, errors.New("an oversized packet")
	}
	if !slices.ContainsFunc(packets, func(packet []byte) bool { return packetSamples(packet) > 0 }) {
		return nil, errors.New("no audio")
	}
	return WriteOpus(first.Channels, first.PreSkip, packets), nil
}

// WriteOpus makes an Ogg/Opus file of coded packets, by RFC 7845. Players drop the first preSkip samples.
func WriteOpus(channels uint8, preSkip uint16, packets [][]byte) []byte {
	head := append([]byte("OpusHead"), 1, channels)
	head = binary.LittleEndian.AppendUint16(head, preSkip)
	head = binary.LittleEndian.AppendUint32(head, OpusRate)
	var w oggWriter
	w.lace(append(head, 0, 0, 0))
	w.flush(firstPage)
	w.lace([]byte("OpusTags\x06\x00\x00\x00Bridge\x00\x00\x00\x00"))
	w.flush(0)
	for _, packet := range packets {
		if len(w.lacing)+len(packet)/255 >= maxSegments || w.samples-w.flushed >= OpusRate {
			w.flush(0)
		}
		w.lace(packet)
		w.samples += packetSamples(packet)
	}
	w.flush(lastPage)
	return w.file
}

const (
	maxSegments = 255
	firstPage   = 2
	lastPage    = 4
)

// oggWriter collects packets into pages.
type oggWriter struct {
	file, lacing, body []byte
	pages              uint32
	samples, flushed   int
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
