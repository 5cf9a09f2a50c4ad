// Package voice turns audio into text, and text into audio. It knows nothing of chats.
package voice

import (
	"context"
	"io"

	"bridge/internal/text"
)

// Transcriber hears speech. It is safe for concurrent use.
type Transcriber interface {
	// Warm starts, without waiting, whatever the next Transcribe would have to load.
	Warm()
	// Transcribe returns what was said, which is never blank. It fails with [ErrSilence], an
	// [*Error] or the context's error, and retries passing faults itself.
	Transcribe(ctx context.Context, note Note) (string, error)
}

// Note is a recording to transcribe.
type Note struct {
	// Audio is in any format, which is told from its content.
	Audio *io.SectionReader
	// Language is an ISO 639-1 code, or empty to detect it.
	Language string
	// Fetching, if not nil, is called as the engine's files are first downloaded or
	// prepared, which the note waits for. It must not block.
	Fetching func(Progress)
}

// Progress is how far one step of the first use has come, in bytes.
type Progress struct {
	What        string
	Done, Total int64
}

// Speaker reads text aloud. It is safe for concurrent use.
type Speaker interface {
	// Speak returns the text as Ogg/Opus. It fails with an [*Error] or the context's error.
	Speak(ctx context.Context, text string) ([]byte, error)
}

// ErrSilence says that a recording holds no speech.
var ErrSilence = text.Errorf("no speech in the recording")

// Error is a failure that can be shown to the user and logged.
type Error struct {
	// Reason names the cause and the fix, as a clause in lower case with no full stop. It holds
	// no secret and nothing that was said.
	Reason string
}

func (e *Error) Error() string { return e.Reason }
