package documents

import (
	"cmp"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/internal/notation"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// document is a sequence of parts, numbered from 1.
type document struct {
	// title names the format or the sheet, and unit the parts: such as "page", "row" or "line".
	title, unit string
	count       int
	// notes are lines that are shown above every excerpt.
	notes string
	// part returns a text that ends with a newline, unless it is empty.
	part func(n int) string
	// headed says that each part is shown under a heading with its number.
	headed bool
}

func inParts(title, unit string, parts []string) document {
	return document{title: title, unit: unit, count: len(parts), part: func(n int) string { return parts[n-1] }}
}

// inSections is a document of pages or the like, each under a heading. Each is read once, and only if it is needed.
func inSections(title, unit string, count int, read func(n int) string) document {
	texts := map[int]string{}
	return document{
		title: title, unit: unit, count: count, headed: true,
		part: func(n int) string {
			if texts[n] == "" {
				texts[n] = read(n) + "\n"
			}
			return texts[n]
		},
	}
}

func inLines(title, whole string) document {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(whole, " \t\n")) {
		lines = append(lines, strings.TrimRight(line, " \t\n")+"\n")
	}
	return inParts(title, "line", lines)
}

// sheetRow leaves out the empty cells at the end, and so an empty row altogether.
func sheetRow(label string, cells []string) string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return ""
	}
	return label + " " + notation.TableRow(cells)
}

// excerpt is a piece of a document with a margin on each side, so that a secret is recognised even if the piece cuts through
// it. Only the text between the first insertion and the last is shown.
type excerpt struct {
	Text       []byte
	Insertions []insertion
}

// insertion is a text that Bridge adds at an offset, such as a page's heading.
type insertion struct {
	At    int
	Words string
}

func (e excerpt) show(redactor *redact.Redactor) string {
	var shown strings.Builder
	whole := string(e.Text)
	for i, r := range e.Insertions {
		if i > 0 {
			shown.WriteString(redactor.Part(whole, e.Insertions[i-1].At, r.At))
		}
		shown.WriteString(r.Words)
	}
	return strings.TrimSuffix(shown.String(), "\n")
}

// excerpt returns as many whole parts as fit in size bytes, with their numbers and how to read on.
// Only a part that is too long by itself is cut.
func (d document) excerpt(in input, size int) (excerpt, error) {
	notes := d.notes
	if len(notes) > size/4 {
		notes = text.Clip(notes, size/4) + "…\n"
	}
	first, last := max(in.From, 1), min(cmp.Or(in.To, d.count), d.count)
	switch {
	case d.count == 0:
		return excerpt{Insertions: []insertion{{Words: fmt.Sprintf("[%s: empty]\n%s", d.title, notes)}}}, nil
	case first > last:
		return excerpt{}, fmt.Errorf("it has %ss 1-%d, and the range is not within them", d.unit, d.count)
	case in.Offset < 0 || in.Offset > len(d.part(first)):
		return excerpt{}, fmt.Errorf("%s %d has no offset %d; leave the offset out", d.unit, first, in.Offset)
	}
	e := excerpt{Text: d.marginBefore(first)}
	end := len(e.Text) + in.Offset
	e.Insertions = []insertion{{At: end}}
	// The title is counted twice, since the continuation repeats a sheet's name.
	room := max(size-2*len(d.title)-len(notes)-2*action.PageSlack, action.PageSlack)
	n, next := first, ""
	for ; n <= last && next == ""; n++ {
		part, heading := d.part(n), ""
		if d.headed {
			heading = fmt.Sprintf("--- %s %d ---\n", d.unit, n)
		}
		unshown := len(e.Text) + len(part) - end
		room -= len(heading)
		if unshown > room && n > first {
			next = continuation(in, fmt.Sprintf("from %d", n))
			break
		} else if unshown > room {
			unshown = len(text.Clip(part[in.Offset:], room))
			next = "\n" + continuation(in, fmt.Sprintf("from %d, offset %d", n, in.Offset+unshown))
		}
		if heading != "" {
			e.Insertions = append(e.Insertions, insertion{end, heading})
		}
		e.Text = append(e.Text, part...)
		end += unshown
		room -= unshown
	}
	place := fmt.Sprintf("%ss %d-%d", d.unit, first, n-1)
	if n-1 == first {
		place = fmt.Sprintf("%s %d", d.unit, first)
	}
	e.Insertions[0].Words = fmt.Sprintf("[%s, %s of %d]\n%s", d.title, place, d.count, notes)
	e.Insertions = append(e.Insertions, insertion{end, next})
	for ; n <= d.count && len(e.Text) < end+redact.Margin; n++ {
		e.Text = append(e.Text, d.part(n)...)
	}
	return e, nil
}

func (d document) marginBefore(n int) (margin []byte) {
	from := n
	for size := 0; from > 1 && size < redact.Margin; size += len(d.part(from)) {
		from--
	}
	for ; from < n; from++ {
		margin = append(margin, d.part(from)...)
	}
	return margin
}

func continuation(in input, next string) string {
	if in.To != 0 {
		next += fmt.Sprintf(", to %d", in.To)
	}
	if in.Sheet != "" {
		next += fmt.Sprintf(", sheet %q", in.Sheet)
	}
	return "[It goes on: call read_document with " + next + "]"
}
