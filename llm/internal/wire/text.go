package wire

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	fenceLength = 3
	roleName    = "assistant"
)

// Text collects the visible text of a reply. It leaves out NUL, reasoning, the tags around an
// answer and the model's special tokens. Tags in Markdown code are text, and so is one in mid-line
// that never closes. A tool call that is written as text stays as it is.
type Text struct {
	// Progress, if not nil, gets all the visible text whenever that changes.
	Progress func(string)

	shown   strings.Builder
	hidden  strings.Builder // what has come since open, unless that begins a call
	pending string          // may be the start of a tag
	markupState
}

// markupState says which markup is open at the end of the text so far.
type markupState struct {
	// code is the backticks or tildes that have opened code.
	code string
	// open is the tag of the reasoning, header or call that is under way.
	open tag
	// mayBeProse says that open is text if it never closes.
	mayBeProse bool
	// reasoned says that reasoning has been left out.
	reasoned bool
}

// Add takes the next piece, which may end inside a tag.
func (t *Text) Add(piece string) {
	before := t.shown.String()
	t.pending = t.scan(t.pending+withoutNUL(piece), false)
	if now := t.shown.String(); t.Progress != nil && now != before {
		t.Progress(now)
	}
}

// String returns the text as it stands if the reply ends here.
func (t *Text) String() string {
	ended := Text{markupState: t.markupState}
	ended.shown.WriteString(t.shown.String())
	ended.hidden.WriteString(t.hidden.String())
	ended.scan(t.pending, true)
	text, hidden := ended.shown.String(), ended.hidden.String()
	switch {
	case ended.open.kind == reasoningTag && ended.mayBeProse:
		text += hidden
	case ended.open.kind == headerToken && !privateHeader.MatchString(hidden):
		text += headerWords.ReplaceAllString(hidden, "")
	}
	return strings.TrimSpace(text)
}

// scan consumes text. Unless last is set, it returns the end of it that may be the start of a tag.
func (t *Text) scan(text string, last bool) (pending string) {
	for text != "" {
		if length := plainLength(text); length > 0 {
			t.write(text[:length])
			text = text[length:]
			continue
		}
		length, open := unitLength(text)
		unit, rest := text[:length], text[length:]
		var found tag
		if t.code == "" && length > 1 {
			found = readTag(unit)
		}
		if found.kind == turnToken && t.open.kind == notATag {
			open = len(rest) < len(roleName) && strings.HasPrefix(roleName, rest)
			rest = strings.TrimPrefix(rest, roleName)
		}
		if open && !last {
			return text
		}
		t.take(unit, found)
		text = rest
	}
	return ""
}

func (t *Text) take(unit string, found tag) {
	switch t.open.kind {
	case notATag:
		t.takeInAnswer(unit, found)
	case headerToken:
		t.takeInHeader(unit, found)
	case bodyToken:
		// A private message ends at a stop, or at the next header.
		if found.kind == stopToken || found.kind == headerToken {
			t.begin(tag{})
			t.takeInAnswer(unit, found)
		}
	case callTag:
		if found.kind != stopToken {
			t.write(unit)
		}
		if found.kind == stopToken || found.closes(t.open) {
			t.begin(tag{})
		}
	default:
		t.write(unit)
		if found.closes(t.open) {
			t.begin(tag{})
		}
	}
}

func (t *Text) begin(open tag) {
	t.open = open
	t.hidden.Reset()
}

func (t *Text) takeInAnswer(unit string, found tag) {
	switch {
	case found.kind == notATag:
		t.followCode(unit)
		t.write(unit)
	case found.kind == callTag:
		t.write(unit)
		if !found.closing {
			t.begin(found)
		}
	case found.kind == headerToken:
		t.begin(found)
	case found.kind != reasoningTag: // a wrapper or a special token, which is left out
	case !found.closing:
		// Unlike Mistral's [THINK], a [think] can be the text of a link.
		t.mayBeProse = !found.special && !t.atLineStart() || unit[0] == '[' && unit != strings.ToUpper(unit)
		t.reasoned = true
		t.begin(found)
		t.write(unit)
	case !found.special && !t.atLineStart() && !t.atWordEnd():
		t.write(unit) // a sentence speaks of the tag
	case !t.reasoned:
		// The chat template opened the tag, in the prompt.
		t.reasoned = true
		t.shown.Reset()
	}
}

var (
	// privateHeader matches the header of harmony's reasoning, or of a call that the server missed.
	privateHeader = regexp.MustCompile(`^\s*(assistant)?\s*analysis|to=`)
	headerWords   = regexp.MustCompile(`^\s*(assistant)?\s*(final|commentary)?`)
)

func (t *Text) takeInHeader(unit string, found tag) {
	switch {
	case found.kind == notATag:
		t.write(unit)
	case found.kind != bodyToken:
	case privateHeader.MatchString(t.hidden.String()):
		t.begin(found)
	default:
		t.begin(tag{})
		if !t.atLineStart() {
			t.write("\n\n")
		}
	}
}

// followCode notes where Markdown code begins and ends. Inline code ends with its line, so that
// a stray backtick does not expose the reasoning that follows.
func (t *Text) followCode(unit string) {
	switch fenced := len(t.code) >= fenceLength; {
	case t.code == "":
		if unit[0] == '`' || unit[0] == '~' && len(unit) >= fenceLength && t.atLineStart() {
			t.code = unit
		}
	case fenced && strings.HasPrefix(unit, t.code), !fenced && (unit == t.code || unit == "\n"):
		t.code = ""
	}
}

func (t *Text) write(s string) {
	if t.open.kind != notATag && t.open.kind != callTag {
		t.hidden.WriteString(s)
		return
	}
	if t.shown.Len() == 0 {
		s = strings.TrimLeft(s, " \t\r\n")
	}
	t.shown.WriteString(s)
}

func (t *Text) atLineStart() bool {
	shown := strings.TrimRight(t.shown.String(), " \t")
	return shown == "" || strings.HasSuffix(shown, "\n")
}

func (t *Text) atWordEnd() bool {
	last, _ := utf8.DecodeLastRuneInString(t.shown.String())
	return unicode.IsLetter(last) || unicode.IsDigit(last) || strings.ContainsRune(".!?。！？", last)
}

// withoutNUL drops NUL, which PostgreSQL cannot store and some tokenizers take for the end.
func withoutNUL(s string) string { return strings.ReplaceAll(s, "\x00", "") }
