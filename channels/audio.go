package channels

import (
	"path"
	"slices"
	"strings"
)

var audioExtensions = []string{".aac", ".amr", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav"}

// IsAudio reports whether a file is to be transcribed. Its name counts too, since senders and
// platforms often leave out the type.
func IsAudio(name, mime string) bool {
	return strings.HasPrefix(mime, "audio/") || mime == "application/ogg" ||
		slices.Contains(audioExtensions, strings.ToLower(path.Ext(name)))
}
