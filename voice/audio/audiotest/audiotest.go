// Package audiotest makes recordings for tests and fakes.
package audiotest

import (
	"slices"

	"github.com/pion/opus"

	"bridge/voice/audio"
)

// EncodeOpus makes an Ogg/Opus file of mono samples at [audio.OpusRate].
func EncodeOpus(samples []float32) ([]byte, error) {
	const frameSamples, lookahead, maxPacket = 960, 120, 1275
	encoder, err := opus.NewEncoder()
	if err != nil {
		return nil, err
	}
	var packets [][]byte
	for part := range slices.Chunk(samples, frameSamples) {
		var frame [frameSamples]float32
		copy(frame[:], part)
		packet := make([]byte, maxPacket)
		n, err := encoder.EncodeFloat32(frame[:], packet)
		if err != nil {
			return nil, err
		}
		packets = append(packets, packet[:n])
	}
	return audio.WriteOpus(1, lookahead, packets), nil
}
