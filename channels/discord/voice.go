package discord

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/pion/opus"
	"github.com/pion/opus/pkg/oggreader"

	"bridge/internal/text"
)

const (
	sampleRate = 48000
	// longestPacket is the 120 ms that Opus allows, in samples.
	longestPacket = sampleRate * 120 / 1000
	// A waveform has a point for each 100 ms, but no more than maxPoints.
	pointSamples = sampleRate / 10
	maxPoints    = 256
)

// measure returns the length of Ogg/Opus audio and its loudness over time, which a voice
// message must state.
func measure(ogg []byte) (seconds float64, waveform []byte, err error) {
	packets, header, err := oggreader.NewWith(bytes.NewReader(ogg))
	if err != nil {
		return 0, nil, err
	}
	decoder, err := opus.NewDecoderWithOutput(sampleRate, 1)
	if err != nil {
		return 0, nil, err
	}
	var peaks []float64
	var samples int
	pcm := make([]float32, longestPacket)
	for {
		packet, _, err := packets.ParseNextPacket()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, nil, err
		}
		if bytes.HasPrefix(packet, []byte("OpusTags")) {
			continue
		}
		n, err := decoder.DecodeToFloat32(packet, pcm)
		if err != nil {
			return 0, nil, err
		}
		for _, sample := range pcm[:n] {
			if samples%pointSamples == 0 {
				peaks = append(peaks, 0)
			}
			peaks[len(peaks)-1] = max(peaks[len(peaks)-1], math.Abs(float64(sample)))
			samples++
		}
	}
	if samples <= int(header.PreSkip) {
		return 0, nil, text.Errorf("the audio is empty")
	}
	for group := range slices.Chunk(peaks, (len(peaks)+maxPoints-1)/maxPoints) {
		waveform = append(waveform, byte(min(slices.Max(group), 1)*math.MaxUint8))
	}
	return float64(samples-int(header.PreSkip)) / sampleRate, waveform, nil
}
