package wire

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// Text collects the visible text of a reply, leaving out NUL and what stands in <think> tags.
// Tags in Markdown code are text, and so is one in mid-line that never closes.
type Text struct {
	// Progress, if not nil, gets all the visible text whenever that changes.
	Progress func(string)

	shown     strings.Builder
	thought   strings.Builder // the open tag and what follows it
	pending   string          // may be the start of a tag
	backticks int
	tagged    bool // a tag has been acted on
}

// Add takes the next piece, which may end inside a tag.
func (t *Text) Add(piece string) {
	before := t.shown.String()
	rest := t.pending + clean(piece)
	t.pending = ""
	for rest != "" {
		at := strings.IndexByte(rest, '<')
		switch {
		case at < 0:
			at = len(rest)
		case at == 0:
			rest = t.angle(rest)
			continue
		}
		t.write(rest[:at])
		rest = rest[at:]
	}
	if now := t.shown.String(); t.Progress != nil && now != before {
		t.Progress(now)
	}
}

// angle consumes the start of rest, which is "<", and returns what is left.
func (t *Text) angle(rest string) string {
	thinking := t.thought.Len() > 0
	switch {
	case t.backticks%2 == 1:
	case !thinking && strings.HasPrefix(rest, thinkOpen):
		t.tagged = true
		t.thought.WriteString(thinkOpen)
		return rest[len(thinkOpen):]
	case thinking && strings.HasPrefix(rest, thinkClose):
		t.thought.Reset()
		return rest[len(thinkClose):]
	case !t.tagged && t.atLineStart() && strings.HasPrefix(rest, thinkClose):
		// The chat template opened the tag, in the prompt.
		t.tagged = true
		t.shown.Reset()
		return rest[len(thinkClose):]
	case len(rest) < len(thinkClose) && (strings.HasPrefix(thinkOpen, rest) || strings.HasPrefix(thinkClose, rest)):
		t.pending = rest
		return ""
	}
	t.write("<")
	return rest[1:]
}

func (t *Text) write(s string) {
	if t.thought.Len() > 0 {
		t.thought.WriteString(s)
		return
	}
	if t.shown.Len() == 0 {
		s = strings.TrimLeft(s, " \t\r\n")
	}
	t.backticks += strings.Count(s, "`")
	t.shown.WriteString(s)
}

func (t *Text) atLineStart() bool {
	return t.shown.Len() == 0 || strings.HasSuffix(t.shown.String(), "\n")
}

// String returns the text as it stands if the reply ends here.
func (t *Text) String() string {
	text := t.shown.String()
	if t.thought.Len() == 0 || !t.atLineStart() {
		text += t.thought.String() + t.pending
	}
	return strings.TrimSpace(text)
}

// clean drops NUL, which PostgreSQL cannot store and some tokenizers take for the end.
func clean(s string) string { return strings.ReplaceAll(s, "\x00", "") }
