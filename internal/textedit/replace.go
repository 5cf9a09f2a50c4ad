package textedit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"bridge/internal/text"
)

// IsText reports whether content is UTF-8 without zero bytes.
func IsText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

// Replacement replaces From with To. Unless All is set, From must occur exactly once.
type Replacement struct {
	From, To string
	All      bool
}

// Replace makes a replacement and counts the matches. It fails if the result would exceed limit bytes.
func Replace(name string, old []byte, r Replacement, limit int64) (edited []byte, matches int, err error) {
	if lines := bytes.Count(old, []byte("\n")); lines > 0 && lines == bytes.Count(old, []byte("\r\n")) {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		r.From, r.To = crlf.Replace(r.From), crlf.Replace(r.To)
	}
	matches = bytes.Count(old, []byte(r.From))
	switch {
	case r.From == "":
		return nil, 0, text.Errorf("old is empty; give the text to replace")
	case matches == 0:
		return nil, 0, text.Errorf("%q does not contain the old text; read it and copy the text exactly", name)
	case matches > 1 && !r.All:
		return nil, 0, text.Errorf("%q contains the old text %d times; give more of its surroundings, or set all", name, matches)
	case int64(len(old)+matches*(len(r.To)-len(r.From))) > limit:
		return nil, 0, text.Errorf("that would make %q larger than the limit of %d MiB", name, limit>>20)
	}
	return bytes.ReplaceAll(old, []byte(r.From), []byte(r.To)), matches, nil
}
