package markup

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"bridge/channels"
)

// Limits says how much one message holds. Text must be set; any other field that is zero sets no limit.
type Limits struct {
	// Text is the most UTF-16 units that a message shows.
	Text int
	// RichUnits and RichBytes are the most that it takes with its markup.
	RichUnits, RichBytes int
	// Spans is the most stretches of styled text.
	Spans int
}

// splitter cuts a document into messages. It measures a stretch by rendering it, and never
// looks further than a few messages' worth ahead.
type splitter struct {
	document
	dialect Dialect
	limits  Limits
}

// Split renders Markdown in a dialect, as texts that each fit one message.
func Split(markdown string, dialect Dialect, limits Limits) []channels.Text {
	s := splitter{parse(markdown).layOut(), dialect, limits}
	var texts []channels.Text
	for start := 0; start < len(s.text); {
		end := len(s.text)
		text, fits := s.message(start, end)
		for !fits {
			end = s.cut(start, s.furthestEnd(start, end))
			text, fits = s.message(start, end)
		}
		if !isBlank(s.text[start:end]) {
			texts = append(texts, text)
		}
		start = end
		for start < len(s.text) && s.text[start] == '\n' {
			start++
		}
	}
	return texts
}

// maxBytes is more text than any message holds: a UTF-16 unit is at most three bytes.
func (s splitter) maxBytes() int { return 3*s.limits.Text + 1 }

func (s splitter) message(start, end int) (text channels.Text, fits bool) {
	if end-start >= s.maxBytes() {
		return text, false
	}
	end = start + len(strings.TrimRight(s.text[start:end], "\n"))
	var spans int
	text.Plain, spans = s.render(plain, start, end)
	if units(text.Plain) > s.limits.Text {
		return text, false
	}
	text.Rich, _ = s.render(s.dialect, start, end)
	within := func(size, limit int) bool { return limit == 0 || size <= limit }
	return text, within(units(text.Rich), s.limits.RichUnits) && within(len(text.Rich), s.limits.RichBytes) && within(spans, s.limits.Spans)
}

func (s splitter) fits(start, end int) bool {
	_, fits := s.message(start, end)
	return fits
}

// furthestEnd returns the furthest end before tooFar at which a message still fits. One character
// always fits.
func (s splitter) furthestEnd(start, tooFar int) int {
	_, size := utf8.DecodeRuneInString(s.text[start:])
	good := start + size
	for {
		next := min(good+max(good-start, 256), (good+tooFar)/2)
		for next < tooFar && (next <= good || !utf8.RuneStart(s.text[next])) {
			next++
		}
		switch {
		case next >= tooFar:
			return good
		case s.fits(start, next):
			good = next
		default:
			tooFar = next
		}
	}
}

// cut picks the best place to end a message, no later than limit: before a block that fits
// the next message, at a paragraph in the second half, before a line that fits the next
// message, or else within the line.
func (s splitter) cut(start, limit int) int {
	if b := s.blockAt(limit); b != nil && b.start > start && s.fits(b.start, b.end) {
		return b.start
	}
	half := (start + limit) / 2
	if i := strings.LastIndex(s.text[half:limit], "\n\n"); i > 0 && s.blockAt(half+i) == nil {
		return half + i
	}
	if s.text[limit] == '\n' {
		return limit
	}
	if i := strings.LastIndexByte(s.text[start:limit], '\n'); i > 0 {
		line, _, _ := strings.Cut(s.text[start+i+1:min(limit+s.maxBytes(), len(s.text))], "\n")
		if s.fits(start+i+1, start+i+1+len(line)) {
			return start + i
		}
	}
	return s.cutLine(start, limit)
}

func (s splitter) blockAt(offset int) *span { return s.runs[s.runAt(offset)].span.within(block) }

// cutLine ends after a space near the limit, or else between graphemes. Only a grapheme that
// is longer than a message is cut.
func (s splitter) cutLine(start, limit int) int {
	rest := s.text[start:min(limit+utf8.UTFMax, len(s.text))]
	end, space, state := start, 0, -1
	for {
		var grapheme string
		grapheme, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if end+len(grapheme) > limit {
			break
		}
		end += len(grapheme)
		if grapheme == " " || grapheme == "\n" {
			space = end
		}
	}
	switch {
	case space > limit-(limit-start)/8:
		return space
	case end > start:
		return end
	}
	return limit
}

// units counts UTF-16 code units.
func units(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Clip shortens s to at most limit UTF-16 units, the strictest reading of "characters".
func Clip(s string, limit int) string {
	if units(s) <= limit {
		return s
	}
	used := 0
	for i, r := range s {
		used += utf16.RuneLen(r)
		if used >= limit {
			return s[:i] + "…"
		}
	}
	return s
}
