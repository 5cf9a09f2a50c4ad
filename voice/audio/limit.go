package audio

import (
	"context"
	"fmt"
	"time"

	"bridge/voice"
)

func tooLong(limit time.Duration) *voice.Error {
	return &voice.Error{Reason: fmt.Sprintf("the recording is longer than the limit of %g min; send it in parts, or raise limits.audio_minutes", limit.Minutes())}
}

// Limited keeps long recordings from a transcriber that does not measure them itself.
type Limited struct {
	voice.Transcriber
	Longest time.Duration
}

// Transcribe passes on a recording that cannot be measured here, since the transcriber may know its format.
func (l Limited) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	measuring, cancel := context.WithCancel(ctx)
	_, err := Open(measuring, note.Audio, l.Longest)
	cancel()
	if err != nil && err.Error() == tooLong(l.Longest).Error() {
		return "", err
	}
	return l.Transcriber.Transcribe(ctx, note)
}
