package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"bridge/internal/text"
)

const (
	// passageBytes is about what a small model embeds whole.
	passageBytes = 600
	// mostText is how much of a text is searched.
	mostText = 1 << 20
	// wrappedBytes is the least length of a line that may go on in the next.
	wrappedBytes = 50
)

// span is a passage's place in its text.
type span struct {
	from, to int
	// heading is the latest one above it.
	heading string
}

// split cuts a text into passages. It must not change without a migration that empties search_vectors.
func split(kind Kind, whole string) []span {
	whole = text.Clip(whole, mostText)
	switch kind {
	case Fact: // It is quoted whole, since forgetting would not recognise a part of it.
		return []span{{to: len(whole)}}
	case Message:
		return appendPieces(nil, whole, span{to: len(whole)})
	default:
		return splitLines(whole)
	}
}

func splitLines(whole string) (spans []span) {
	var open span
	var at int
	for line := range strings.Lines(whole) {
		if !continues(whole[open.from:open.to], line) {
			spans = appendPieces(spans, whole, open)
			open.from = at
			if strings.HasPrefix(line, "#") {
				open.heading = text.Line(strings.TrimLeft(line, "# "), 80)
			}
		}
		at += len(line)
		open.to = at
	}
	return appendPieces(spans, whole, open)
}

// continues reports whether a line is the rest of a wrapped sentence.
func continues(before, line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(before))
	return len(before) >= wrappedBytes && unicode.IsLower(first) && !strings.ContainsRune(".!?", last)
}

// appendPieces cuts a span to size. It leaves out what has no word.
func appendPieces(spans []span, whole string, rest span) []span {
	for rest.from < rest.to {
		piece := rest
		piece.to = rest.from + pieceLength(whole[rest.from:rest.to])
		if strings.ContainsFunc(whole[piece.from:piece.to], func(r rune) bool { return !isSeparator(r) }) {
			spans = append(spans, piece)
		}
		rest.from = piece.to
	}
	return spans
}

// pieceLength ends a piece after a line or a sentence if it can, and else after a word.
func pieceLength(s string) int {
	if len(s) <= passageBytes {
		return len(s)
	}
	head := text.Clip(s, passageBytes)
	for _, end := range []string{"\n", ". ", "。", "? ", "! ", "，", " "} {
		if i := strings.LastIndex(head, end); i >= passageBytes/3 {
			return i + len(end)
		}
	}
	return max(len(head), 1)
}
