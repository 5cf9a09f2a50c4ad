// Package ics reads and edits iCalendar data (RFC 5545). It interprets only the lines that it
// needs and keeps the others as they are, so a malformed line, which real exports do contain,
// neither hides an event nor is lost in an edit.
package ics

import (
	"slices"
	"strings"

	"bridge/internal/decode"
	"bridge/internal/lazy"
	"bridge/internal/text"
)

// ErrNotCalendar is returned for data of some other kind, such as a login page.
var ErrNotCalendar = text.Errorf("it holds no iCalendar data")

// line is an unfolded content line: NAME;PARAM=x:value.
type line string

func (l line) is(name string) bool {
	n := len(name)
	return len(l) > n && (l[n] == ':' || l[n] == ';') && strings.EqualFold(string(l[:n]), name)
}

// split cuts at the first colon outside quotes.
func (l line) split() (head, value string) {
	quoted := false
	for i, c := range l {
		quoted = quoted != (c == '"')
		if c == ':' && !quoted {
			return string(l[:i]), strings.TrimSpace(string(l[i+1:]))
		}
	}
	return string(l), ""
}

func (l line) value() string {
	_, value := l.split()
	return value
}

var (
	unescape = strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`)
	escape   = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\n`, ",", `\,`, ";", `\;`, `\`, `\\`)
	unfold   = strings.NewReplacer("\r\r\n ", "", "\r\n ", "", "\r\n\t", "", "\n ", "", "\n\t", "", "\r ", "", "\r\t", "", "\r", "\n")
	params   = lazy.Regexp(`;([\w-]+)=(?:"([^"]*)"|([^;]*))`)
)

func (l line) text() string { return strings.ToValidUTF8(unescape.Replace(l.value()), "\ufffd") }

func (l line) param(name string) string {
	head, _ := l.split()
	for _, match := range params().FindAllStringSubmatch(head, -1) {
		if strings.EqualFold(match[1], name) {
			return unescape.Replace(match[2] + match[3])
		}
	}
	return ""
}

// block is what lies between a BEGIN and its END.
type block struct {
	name     string
	lines    []line
	children []*block
}

// maxDepth is twice the nesting that the standards use.
const maxDepth = 8

// Decode returns a file as UTF-8, and the name of its encoding if that is a guess.
func Decode(data string) (decoded, guessed string, err error) {
	// Programs fold lines in the middle of a character, though not in UTF-16, which has zero bytes.
	if !strings.Contains(data, "\x00") {
		data = unfold.Replace(data)
	}
	return decode.Text([]byte(data))
}

// parseBlocks returns the calendars in data.
func parseBlocks(data string) ([]*block, error) {
	open := []*block{{}}
	for raw := range strings.Lines(unfold.Replace(strings.TrimLeft(data, "\ufeff \t\r\n"))) {
		l, inner := line(strings.TrimSuffix(raw, "\n")), open[len(open)-1]
		switch {
		case l.is("BEGIN") && len(open) <= maxDepth:
			child := &block{name: strings.ToUpper(l.value())}
			inner.children = append(inner.children, child)
			open = append(open, child)
		case l.is("END") && len(open) > 1 && strings.EqualFold(l.value(), inner.name):
			open = open[:len(open)-1]
		case l != "":
			inner.lines = append(inner.lines, l)
		}
	}
	calendars := open[0].named("VCALENDAR")
	if len(calendars) == 0 {
		return nil, ErrNotCalendar
	}
	if len(open) > 1 {
		return nil, text.Errorf("its data is cut short or damaged: a BEGIN has no END")
	}
	return calendars, nil
}

func (b *block) named(name string) []*block {
	return slices.DeleteFunc(slices.Clone(b.children), func(c *block) bool { return c.name != name })
}

// get returns the first line of a name, or "".
func (b *block) get(name string) line {
	for _, l := range b.lines {
		if l.is(name) {
			return l
		}
	}
	return ""
}

func (b *block) hasValue(name, value string) bool {
	return strings.EqualFold(b.get(name).value(), value)
}

// replace drops the lines of a name, and adds others.
func (b *block) replace(name string, with ...line) {
	b.lines = append(slices.DeleteFunc(b.lines, func(l line) bool { return l.is(name) }), with...)
}

func (b *block) String() string {
	var out strings.Builder
	out.WriteString("BEGIN:" + b.name + "\r\n")
	for _, l := range b.lines {
		for rest, indent := string(l), ""; rest != ""; indent = " " {
			part := text.Clip(rest, 74)
			out.WriteString(indent + part + "\r\n")
			rest = rest[len(part):]
		}
	}
	for _, child := range b.children {
		out.WriteString(child.String())
	}
	return out.String() + "END:" + b.name + "\r\n"
}
