// Package pdflayout works out, from where things are drawn on a page, what a PDF does not record:
// raised, lowered and struck-out text, fractions, ticked boxes and tables.
//
// Lengths are in points, and y grows upwards. Tolerances are mostly parts of a font's size.
package pdflayout

import (
	"math"
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// Box is an upright rectangle.
type Box struct{ Left, Bottom, Right, Top float64 }

// Width is its extent along a line of text.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height is its extent across a line of text.
func (b Box) Height() float64 { return b.Top - b.Bottom }

// Union returns the smallest box that holds both.
func (b Box) Union(other Box) Box {
	return Box{min(b.Left, other.Left), min(b.Bottom, other.Bottom), max(b.Right, other.Right), max(b.Top, other.Top)}
}

func (b Box) midX() float64 { return (b.Left + b.Right) / 2 }
func (b Box) midY() float64 { return (b.Bottom + b.Top) / 2 }

func (b Box) holds(x, y float64) bool {
	return b.Left <= x && x <= b.Right && b.Bottom <= y && y <= b.Top
}

// Glyph is a character on its baseline. Size is zero for a space, and for one that is not upright.
type Glyph struct {
	Text                 string
	Left, Right, Y, Size float64
}

// Label is a text that is not among a page's glyphs, such as a form field's value.
type Label struct {
	Box
	Text string
}

// Page is what is drawn on a page.
type Page struct {
	// Glyphs are in reading order, with the spaces and line breaks between them.
	Glyphs []Glyph
	Labels []Label
	// Rules are the horizontal and vertical lines.
	Rules []Box
	// Squares are small enough to be checkboxes, and Strokes are the small shapes that could tick one.
	Squares, Strokes []Box
}

// word is a run of glyphs in one style, with no space in it.
type word struct {
	Glyph
	style notation.Style
	// before is the space or the line break that stands before it.
	before string
}

func (w word) midX() float64    { return (w.Left + w.Right) / 2 }
func (w word) startsLine() bool { return strings.Contains(w.before, "\n") }

func (w word) sharesBaseline(other word) bool {
	return math.Abs(w.Y-other.Y) < 0.6*min(w.Size, other.Size)
}

// distance is the space between two words, in whichever direction the script runs.
func (w word) distance(other word) float64 { return max(other.Left-w.Right, w.Left-other.Right) }

// Text returns the page line by line.
func (p Page) Text() string {
	horizontal, vertical := byDirection(p.Rules)
	words := joinFractions(toWords(p.Glyphs, struckGlyphs(p.Glyphs, horizontal)), horizontal, vertical)
	markScripts(words)
	words = moveAnswers(words)
	for _, label := range slices.Concat(p.Labels, p.drawnTicks()) {
		const size = 10
		words = insert(words, word{Glyph: Glyph{label.Text, label.Left, label.Right, max(label.midY()-size/3, label.Top-1.5*size), size}})
	}
	for _, table := range findGrids(horizontal, vertical) {
		words = table.replaceWords(words)
	}
	return strings.TrimSpace(notation.Spaced(alignColumns(toLines(words))))
}

func byDirection(rules []Box) (horizontal, vertical []Box) {
	for _, rule := range rules {
		if rule.Width() > rule.Height() {
			horizontal = append(horizontal, rule)
		} else {
			vertical = append(vertical, rule)
		}
	}
	return horizontal, vertical
}

func toWords(glyphs []Glyph, struck []bool) (words []word) {
	before := ""
	for i, glyph := range glyphs {
		next := word{Glyph: glyph, style: notation.Style{Struck: struck[i]}, before: before}
		if strings.TrimSpace(glyph.Text) == "" {
			before += glyph.Text
			continue
		}
		before = ""
		if n := len(words) - 1; n >= 0 && words[n].continuesWith(next) {
			words[n].Text += next.Text
			words[n].Left, words[n].Right = min(words[n].Left, next.Left), max(words[n].Right, next.Right)
		} else {
			words = append(words, next)
		}
	}
	return words
}

func (w word) continuesWith(next word) bool {
	// The bound keeps the copying of a text with no spaces in proportion to its length.
	const longest = 200
	return next.before == "" && next.style == w.style && len(w.Text) < longest && w.Size > 0 &&
		math.Abs(next.Y-w.Y) < 0.05*w.Size && math.Abs(next.Size-w.Size) < 0.05*w.Size && w.distance(next) < 0.3*w.Size
}

// toLines groups words into lines. PDFium's own breaks are unreliable: it adds some around raised and lowered text,
// and misses some in a narrow column.
func toLines(words []word) (lines [][]word) {
	for i, w := range words {
		switch last := words[max(i-1, 0)]; {
		case w.startsLine() && w.sharesBaseline(last) && w.Left > last.Left:
			w.before = ""
			if w.distance(last) > 0.15*w.Size {
				w.before = " "
			}
		case w.before != "" && min(w.Size, last.Size) > 0 && math.Abs(w.Y-last.Y) > max(w.Size, last.Size):
			w.before = "\n"
		}
		if i == 0 || w.startsLine() {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], w)
	}
	return lines
}

func join(words []word) string {
	var lines []string
	for _, line := range toLines(words) {
		var runs []notation.Run
		for i, w := range line {
			if i > 0 && w.style == line[i-1].style {
				runs = append(runs, notation.Run{Text: w.before, Style: w.style})
			} else if i > 0 {
				runs = append(runs, notation.Run{Text: w.before})
			}
			runs = append(runs, notation.Run{Text: w.Text, Style: w.style})
		}
		lines = append(lines, notation.Join(runs))
	}
	return strings.Join(lines, "\n")
}

// insert puts a word on the line at its height, or else on a line of its own under the nearest one above.
func insert(words []word, added word) []word {
	left, right, above := -1, -1, -1
	for i, w := range words {
		switch {
		case !w.sharesBaseline(added):
			if w.Size > 0 && w.Y > added.Y && (above < 0 || w.Y <= words[above].Y) {
				above = i
			}
		case w.Left < added.Left && (left < 0 || w.Left > words[left].Left):
			left = i
		case w.Left >= added.Left && (right < 0 || w.Left < words[right].Left):
			right = i
		}
	}
	switch {
	case left >= 0:
		added.before, added.Y = " ", words[left].Y
		return slices.Insert(words, left+1, added)
	case right >= 0:
		added.before, added.Y, words[right].before = words[right].before, words[right].Y, " "
		return slices.Insert(words, right, added)
	}
	for above+1 < len(words) && above >= 0 && !words[above+1].startsLine() {
		above++
	}
	added.before = "\n"
	if above+1 < len(words) {
		words[above+1].before = "\n"
	}
	return slices.Insert(words, above+1, added)
}

// extract takes out the words that match, keeps the line breaks among them, and returns where the first one was.
func extract(words []word, match func(word) bool) (rest, taken []word, at int) {
	broken := false
	for _, w := range words {
		if w.Size > 0 && match(w) {
			if taken == nil {
				at = len(rest)
			}
			taken = append(taken, w)
			broken = broken || w.startsLine()
			continue
		}
		if broken {
			w.before, broken = "\n", false
		}
		rest = append(rest, w)
	}
	return rest, taken, at
}

var (
	prompt   = lazy.Regexp(`(?:[:：]|__|\.{4})$`)
	loneTick = lazy.Regexp(`^[✓✔✗✘☐☑☒xX]$`)
)

// moveAnswers puts what was typed onto a finished form beside its prompt. It is drawn last, and so would be read last.
// The same goes for a cell that is drawn after the one under it, as LibreOffice does with cells of mixed formats.
func moveAnswers(words []word) []word {
	// Longer lines at one height are more likely two columns of prose.
	const longestAnswer = 40
	var placed []word
	for _, line := range toLines(words) {
		answer, first := join(line), line[0]
		late := len(answer) <= longestAnswer && slices.ContainsFunc(placed, func(w word) bool {
			return first.Y-w.Y > first.Size && first.Y-w.Y < 2*first.Size && w.distance(first) < 0
		})
		answers := func(w word) bool {
			return w.sharesBaseline(first) && (loneTick().MatchString(answer) || w.Left < first.Left && (late || prompt().MatchString(w.Text)))
		}
		if len(answer) <= longestAnswer && slices.ContainsFunc(placed, answers) {
			first.Text, first.Right, first.style = answer, line[len(line)-1].Right, notation.Style{}
			placed = insert(placed, first)
		} else {
			placed = append(placed, line...)
		}
	}
	return placed
}

// drawnTicks reads squares as checkboxes only if one is ticked, since a chart's legend has squares too.
func (p Page) drawnTicks() (ticks []Label) {
	anyTicked := false
	for _, square := range p.Squares {
		if slices.ContainsFunc(ticks, func(seen Label) bool { return seen.holds(square.midX(), square.midY()) }) {
			continue // its fill and its border are drawn apart
		}
		ticked := slices.ContainsFunc(p.Strokes, func(stroke Box) bool { return square.holds(stroke.midX(), stroke.midY()) })
		ticks = append(ticks, Label{square, notation.Tick(ticked)})
		anyTicked = anyTicked || ticked
	}
	if !anyTicked {
		return nil
	}
	return ticks
}
