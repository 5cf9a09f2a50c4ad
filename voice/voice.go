// Package voice turns audio into text, and text into audio. It knows nothing of chats.
package voice

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"bridge/internal/text"
)

// Transcriber turns speech into text. It is safe for concurrent use.
type Transcriber interface {
	// Warm starts, without waiting, whatever the next Transcribe would have to load.
	Warm()
	// Transcribe returns what was said, which is never blank. It retries temporary faults itself, and
	// fails with [ErrSilence], the context's error, or one for [text.Explain] that names the cause
	// and the fix, and holds no secret and nothing that was said.
	Transcribe(ctx context.Context, note Note) (string, error)
}

// Note is a recording to transcribe.
type Note struct {
	// Audio is in any format, which is detected from its content.
	Audio *io.SectionReader
	Hints
	// Fetching, if not nil, is called as the engine's files are first downloaded or
	// prepared, which the note waits for. It must not block.
	Fetching func(Progress)
	// Heard, if not nil, is told after each passage but the last how much of the recording has been heard. It must not block.
	Heard func(done, total time.Duration)
}

// Hints are what is known of a note before it is heard. Languages are ISO 639-1 codes.
type Hints struct {
	// Language is the note's, or empty to detect it.
	Language string
	// Usual is the language to expect of a note that is too short to tell. Only a local recogniser is given it, or the names.
	Usual string
	// Names may be said in it, and should then be spelled so. The likeliest come first.
	Names []string
}

// Progress is how far one step of the first use has come, in bytes.
type Progress struct {
	// What names the step. It is a key of the text catalogue.
	What        string
	Done, Total int64
}

// Speaker reads text aloud. It is safe for concurrent use.
type Speaker interface {
	// Speak returns the text as Ogg/Opus. It fails as a [Transcriber] does.
	Speak(ctx context.Context, text Text) ([]byte, error)
}

// Text is plain text to read aloud, with a line for each paragraph.
type Text struct {
	Words string
	// Language is an ISO 639-1 code.
	Language string
	// Fetching is as in a [Note].
	Fetching func(Progress)
}

// ErrNoText says that a text has nothing that can be read aloud.
var ErrNoText = text.Errorf("there is no text to read aloud")

// StepLibrary names the download that recognition and speech both need.
const StepLibrary = "Downloading the speech engine"

// ErrNoVoice says that a text is in a language which cannot be read aloud.
var ErrNoVoice = text.Errorf("there is no voice for that language; name one in speech.piper_voices")

// Step returns what tells report, which may be nil, of one step's progress.
func Step(report func(Progress), what string) func(done, total int64) {
	return func(done, total int64) {
		if report != nil {
			report(Progress{What: what, Done: done, Total: total})
		}
	}
}

// ErrSilence says that a recording holds no speech.
var ErrSilence = text.Errorf("no speech in the recording")

// languages are those of Whisper's that have an ISO 639-1 code.
const languages = `
	af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha he hi
	hr ht hu hy id is it ja jv ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl
	nn no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur
	uz vi yi yo zh`

// KnownLanguage reports whether a lower-case ISO 639-1 code may be a [Note]'s language.
func KnownLanguage(code string) bool { return slices.Contains(strings.Fields(languages), code) }
