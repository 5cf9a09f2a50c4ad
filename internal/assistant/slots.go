package assistant

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// slot is a {{name}}, which takes up the bytes from start to end of a text.
type slot struct {
	name       string
	start, end int
}

func slots(text string) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		end := 0
		for piece := range strings.SplitAfterSeq(text, "}}") {
			end += len(piece)
			inside, closed := strings.CutSuffix(piece, "}}")
			if open := strings.LastIndex(inside, "{{"); closed && open >= 0 {
				name := strings.TrimSpace(inside[open+2:])
				if isName(name) && !yield(slot{name, end - len(piece) + open, end}) {
					return
				}
			}
		}
	}
}

func isName(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsNumber(r)) {
			return false
		}
	}
	return name != ""
}

// splitAt returns the parts of a text between its slots of one name.
func splitAt(text, name string) (parts []string) {
	at := 0
	for s := range slots(text) {
		if s.name == name {
			parts, at = append(parts, text[at:s.start]), s.end
		}
	}
	return append(parts, text[at:])
}

// expand fills each slot once, so that no value is expanded again. An unknown name is left as it
// is, and added to unknown.
func expand(text string, value func(name string) (string, bool), unknown *[]string) string {
	var parts []string
	at := 0
	for s := range slots(text) {
		if filled, known := value(s.name); known {
			parts, at = append(parts, text[at:s.start], filled), s.end
		} else if !slices.Contains(*unknown, s.name) {
			*unknown = append(*unknown, s.name)
		}
	}
	return strings.Join(append(parts, text[at:]), "")
}
