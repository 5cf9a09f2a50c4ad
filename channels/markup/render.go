package markup

import "strings"

// Dialect is one way to write styles as markup.
type Dialect struct {
	// tags returns what goes before and after a span, given the part of its text that is shown.
	tags func(s *span, content string) (before, after string)
	// escape makes text stay text inside a span, which may be nil.
	escape func(text string, s *span) string
	// margin begins each line of a quote.
	margin string
}

// render writes a stretch of the document with every span closed, and counts the spans.
func (d document) render(in Dialect, start, end int) (text string, spans int) {
	r := renderer{Dialect: in, text: d.text, start: start, end: end}
	r.out.Grow(end - start)
	for i, at := d.runAt(start), start; at < end; i++ {
		next := min(d.runs[i].end, end)
		r.enter(d.runs[i].span)
		r.write(in.escape(d.text[at:next], r.open))
		at = next
	}
	r.enter(nil)
	return r.out.String(), r.spans
}

type renderer struct {
	Dialect
	text       string
	start, end int

	out     strings.Builder
	open    *span
	closers []string
	spans   int
}

// enter closes and opens spans until target is the innermost.
func (r *renderer) enter(target *span) {
	for r.open != nil && target.within(r.open.style) != r.open {
		last := len(r.closers) - 1
		r.write(r.closers[last])
		r.open, r.closers = r.open.parent, r.closers[:last]
	}
	if r.open == target {
		return
	}
	r.enter(target.parent)
	before, after := r.tags(target, r.text[max(target.start, r.start):min(target.end, r.end)])
	if target.style == quote {
		before += r.margin
	}
	r.open, r.closers = target, append(r.closers, after)
	r.spans++
	r.write(before)
}

func (r *renderer) write(s string) {
	if r.open.within(quote) != nil {
		s = strings.ReplaceAll(s, "\n", "\n"+r.margin)
	}
	r.out.WriteString(s)
}

// plain has no styles, and shows where each link leads.
var plain = Dialect{
	tags: func(s *span, content string) (before, after string) {
		if s.style == link && !isBlank(content) {
			return "", addressAfter(content, s.value)
		}
		return "", ""
	},
	escape: func(text string, _ *span) string { return text },
	margin: "> ",
}

// whole renders all of the document.
func (d document) whole(in Dialect) string {
	text, _ := d.render(in, 0, len(d.text))
	return text
}
