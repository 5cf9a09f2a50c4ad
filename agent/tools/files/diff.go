package files

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff is the unified diff of a document. A nil side is one that does not exist.
func Diff(name string, before, after []byte) string {
	from, to, old := name, name, before
	if before == nil {
		from = "/dev/null"
	} else if bytes.IndexByte(before, 0) >= 0 && isText(after) {
		old = fmt.Appendf(nil, "(%d bytes that are not text)\n", len(before))
	}
	if after == nil {
		to = "/dev/null"
	}
	head, tail := sharedEnds(old, after)
	skipped := bytes.Count(old[:head], []byte("\n"))
	_, hunks, _ := bytes.Cut(diff.Diff("", old[head:len(old)-tail], "", after[head:len(after)-tail]), []byte("+++ \n"))
	var shown strings.Builder
	fmt.Fprintf(&shown, "--- %s\n+++ %s\n", from, to)
	for line := range bytes.Lines(hunks) {
		if line[0] == '@' {
			const place = "@@ -%d,%d +%d,%d @@\n"
			var oldAt, oldLines, newAt, newLines int
			_, _ = fmt.Sscanf(string(line), place, &oldAt, &oldLines, &newAt, &newLines)
			line = fmt.Appendf(nil, place, oldAt+skipped, oldLines, newAt+skipped, newLines)
		}
		shown.Write(line)
	}
	return shown.String()
}

// sharedEnds counts the bytes at each end that a diff would not show. They are kept from the
// library, which needs many times the memory of what it compares.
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
