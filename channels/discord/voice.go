package discord

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"bridge/voice/audio"
)

// asVoice describes Ogg/Opus as a voice message must: by its length, and its loudness over time.
func asVoice(ctx context.Context, ogg []byte) (_ upload, ok bool) {
	if !bytes.HasPrefix(ogg, []byte("OggS")) {
		return upload{}, false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := audio.Open(ctx, io.NewSectionReader(bytes.NewReader(ogg), 0, int64(len(ogg))), time.Hour)
	if err != nil {
		return upload{}, false
	}
	// A waveform has a point for each 100 ms, but no more than 256.
	seconds := stream.Length.Seconds()
	waveform := make([]byte, min(max(int(math.Round(seconds*10)), 1), 256))
	step := int(seconds*audio.Rate)/len(waveform) + 1
	for n := 0; ; {
		samples, err := stream.Next()
		if err != nil {
			return upload{Name: "voice-message.ogg", Seconds: seconds, Waveform: waveform}, errors.Is(err, io.EOF) && n > 0
		}
		for _, sample := range samples {
			point := &waveform[min(n/step, len(waveform)-1)]
			*point = max(*point, byte(min(math.Abs(float64(sample)), 1)*math.MaxUint8))
			n++
		}
	}
}
