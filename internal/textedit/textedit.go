// Package textedit replaces pieces of a text, and shows what has changed, in bounded memory.
package textedit

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"bridge/internal/text"
)

// The library needs many times the memory of what it compares, so its input is limited.
const (
	maxLines = 200_000
	maxBytes = 8 << 20
	// sampleBytes is how much is shown of each side of a larger change.
	sampleBytes = 400
)

// Diff is the unified diff of a document. A nil side is one that does not exist. A change that
// is too large for that is described, with the start of each side.
func Diff(name string, before, after []byte) string {
	shown, _ := BoundedDiff(name, before, after)
	return shown
}

// BoundedDiff is Diff, and also reports whether the whole change is shown.
func BoundedDiff(name string, before, after []byte) (_ string, whole bool) {
	from, to, old := name, name, before
	if before == nil {
		from = "/dev/null"
	} else if bytes.IndexByte(before, 0) >= 0 && IsText(after) {
		old = fmt.Appendf(nil, "(%d bytes that are not text)\n", len(before))
	}
	if after == nil {
		to = "/dev/null"
	}
	head, tail := sharedEnds(old, after)
	skipped := bytes.Count(old[:head], []byte("\n"))
	old, after = old[head:len(old)-tail], after[head:len(after)-tail]
	var shown strings.Builder
	fmt.Fprintf(&shown, "--- %s\n+++ %s\n", from, to)
	if oldLines, newLines := countLines(old), countLines(after); oldLines+newLines > maxLines || len(old)+len(after) > maxBytes {
		fmt.Fprintf(&shown, "@@ -%d,%d +%[1]d,%[3]d @@ %d B → %d B\n", skipped+1, oldLines, newLines, len(old), len(after))
		return shown.String() + sample("-", old) + sample("+", after), false
	}
	_, hunks, _ := bytes.Cut(diff.Diff("", old, "", after), []byte("+++ \n"))
	for line := range bytes.Lines(hunks) {
		if line[0] == '@' {
			const place = "@@ -%d,%d +%d,%d @@\n"
			var oldAt, oldLines, newAt, newLines int
			_, _ = fmt.Sscanf(string(line), place, &oldAt, &oldLines, &newAt, &newLines)
			line = fmt.Appendf(nil, place, oldAt+skipped, oldLines, newAt+skipped, newLines)
		}
		shown.Write(line)
	}
	return shown.String(), true
}

func countLines(content []byte) int { return bytes.Count(content, []byte("\n")) }

// sample returns the start of one side, followed by an ellipsis if there is more.
func sample(sign string, content []byte) string {
	var shown strings.Builder
	start := strings.ToValidUTF8(string(content[:min(len(content), sampleBytes)]), "")
	for line := range strings.Lines(start) {
		shown.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	if len(content) > sampleBytes {
		shown.WriteString(sign + "…\n")
	}
	return shown.String()
}

// sharedEnds counts the bytes at each end that a diff would not show.
func sharedEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	// Give back the rest of the changed line, and three lines of context.
	for range 4 {
		head = max(bytes.LastIndexByte(a[:head], '\n'), 0)
		_, rest, _ := bytes.Cut(a[len(a)-tail:], []byte("\n"))
		tail = len(rest)
	}
	if head > 0 {
		head++
	}
	return head, tail
}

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
