package audio

import (
	"bytes"
	"slices"

	"github.com/pion/opus"
)

const (
	// speechBitrate is about that of a phone's voice notes.
	speechBitrate = 32000
	frameSamples  = OpusRate / 50
	maxPacket     = 1276
	// EncoderDelay is by how many samples the coded sound lags.
	EncoderDelay = 120
)

// EncodeOpus codes mono samples between -1 and 1 as packets for [WriteOpus]. They should end in a pause: less than a
// frame of it may be cut, and the packets of another call can then follow.
func EncodeOpus(samples []float32, rate int) (packets [][]byte, _ error) {
	coder, err := opus.NewEncoder(opus.WithChannels(1), opus.WithBitrate(speechBitrate), opus.WithComplexity(0))
	if err != nil {
		return nil, err
	}
	samples = newResampler(rate, OpusRate).resample(make([]float32, 0, len(samples)*OpusRate/rate), samples)
	packet := make([]byte, maxPacket)
	for frame := range slices.Chunk(samples[:len(samples)-len(samples)%frameSamples], frameSamples) {
		n, err := coder.EncodeFloat32(frame, packet)
		if err != nil {
			return nil, err
		}
		packets = append(packets, bytes.Clone(packet[:n]))
	}
	return packets, nil
}
