package audio

import (
	"context"
	"time"

	"bridge/internal/text"
	"bridge/voice"
)

func tooLong(limit time.Duration) error {
	return text.Errorf("the recording is longer than the limit of %g min; send it in parts, or raise limits.audio_minutes", limit.Minutes())
}

// Limited refuses long recordings on behalf of a transcriber that does not measure them itself.
type Limited struct {
	voice.Transcriber
	Longest time.Duration
}

// Transcribe passes on a recording that cannot be measured here, since the transcriber may know its format.
func (l Limited) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	measuring, cancel := context.WithCancel(ctx)
	s, err := measure(measuring, note.Audio, l.Longest)
	cancel()
	if err == nil && s.Length > l.Longest {
		return "", tooLong(l.Longest)
	}
	return l.Transcriber.Transcribe(ctx, note)
}
