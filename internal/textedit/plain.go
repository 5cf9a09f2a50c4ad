package textedit

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Added returns what a change puts into a text, if it leaves the rest as it is: whole lines anywhere, or
// whole words in one place. Of lines it returns the first most bytes.
func Added(before, after []byte, most int) (added []byte, only bool) {
	rest := before
	for line := range bytes.Lines(after) {
		old, later, _ := bytes.Cut(rest, []byte("\n"))
		if len(rest) > 0 && bytes.Equal(bytes.TrimRight(old, "\r"), bytes.TrimRight(line, "\r\n")) {
			rest = later
		} else {
			added = append(added, line[:min(len(line), most-len(added))]...)
		}
	}
	if len(rest) == 0 {
		return added, true
	}
	at := 0
	for at < min(len(before), len(after)) && before[at] == after[at] {
		at++
	}
	end := at + len(after) - len(before)
	if end <= at || !bytes.Equal(before[at:], after[end:]) {
		return nil, false
	}
	keepsWords := func() bool {
		return isBetweenWords(before, at) && isBetweenWords(after, at) && isBetweenWords(after, end)
	}
	// What the new words have in common with the old ones behind them belongs to the new.
	for at > 0 && !keepsWords() && after[at-1] == after[end-1] {
		at, end = at-1, end-1
	}
	return after[at:end], keepsWords()
}

func isBetweenWords(text []byte, at int) bool {
	left, _ := utf8.DecodeLastRune(text[:at])
	right, _ := utf8.DecodeRune(text[at:])
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("，、；。", r) }
	endsWord := bytes.HasPrefix(text[at:], []byte(", ")) || bytes.HasPrefix(text[at:], []byte("; "))
	return at == 0 || at == len(text) || separates(left) || separates(right) || endsWord
}

// WithoutHeaders returns a diff as people read it: with an ellipsis for what lies between its parts.
// That of a new text is the text itself, and signed is then false. Lines above the diff stay.
func WithoutHeaders(changes string) (plain string, signed bool) {
	above, from, body := cutHeaders(changes)
	signed = from != "/dev/null" || above != ""
	var shown strings.Builder
	for line := range strings.Lines(body) {
		switch {
		case line[0] == '@' && shown.Len() > 0:
			shown.WriteString("…\n")
		case line[0] == '@' || line[0] == '\\':
		case signed:
			shown.WriteString(line)
		default:
			shown.WriteString(line[1:])
		}
	}
	return above + shown.String(), signed
}

func cutHeaders(changes string) (above, from, body string) {
	above, rest, _ := strings.Cut("\n"+changes, "\n--- ")
	from, rest, _ = strings.Cut(rest, "\n")
	_, body, _ = strings.Cut(rest, "\n")
	if above != "" {
		above = above[1:] + "\n"
	}
	return above, from, body
}

// shortLine is the length of the longest line that reads well as before and after.
const shortLine = 200

// OneLine returns the sides of a diff that replaces one short line with another.
func OneLine(changes string) (before, after string, ok bool) {
	above, _, body := cutHeaders(changes)
	var removed, added []string
	for line := range strings.Lines(body) {
		switch content := strings.TrimRight(line[1:], "\r\n"); line[0] {
		case '-':
			removed = append(removed, content)
		case '+':
			added = append(added, content)
		}
		if len(removed) > 1 || len(added) > 1 {
			return "", "", false
		}
	}
	if above != "" || len(removed) != 1 || len(added) != 1 || strings.Count(body, "\n@@ ") > 0 {
		return "", "", false
	}
	before, after = removed[0], added[0]
	// Spaces at the ends would not show.
	visible := func(s string) bool { return s != "" && len(s) <= shortLine && s == strings.TrimSpace(s) }
	return before, after, visible(before) && visible(after) && before != after
}
