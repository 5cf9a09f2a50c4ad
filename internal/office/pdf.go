package office

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"

	"bridge/internal/text"
)

// Lengths in a PDF are in points, and heights count up from the bottom of an A4 page.
const (
	pageWidth, pageHeight = 595.0, 842.0
	margin                = 57.0
	textWidth             = pageWidth - 2*margin
	bodySize, smallSize   = 11.0, 9.5
	leading               = 1.4
	paragraphGap          = 7.0
	listIndent            = 22.0
	// deepestList leaves some width for the text.
	deepestList = 12
	cellPadding = 4.0
	mostColumns = 20
)

// letter is a glyph in a style.
type letter struct {
	*glyph
	style
}

type line []letter

// width is in ems.
func (l line) width() (sum float64) {
	for _, c := range l {
		sum += c.advance
	}
	return sum / glyphUnits
}

func (l line) trimmed() line {
	for len(l) > 0 && (l[len(l)-1].char == ' ' || l[len(l)-1].char == '\n') {
		l = l[:len(l)-1]
	}
	return l
}

// typesetter lays blocks out on pages.
type typesetter struct {
	fonts *fontSet
	pages []*bytes.Buffer
	page  *bytes.Buffer
	// y is the top of what comes next.
	y float64
}

func makePDF(_ Source, blocks []block) ([]byte, error) {
	fonts := newFontSet(fontFolders)
	defer fonts.close()
	return typeset(blocks, fonts)
}

func typeset(blocks []block, fonts *fontSet) ([]byte, error) {
	t := typesetter{fonts: fonts}
	t.newPage()
	for i, b := range blocks {
		switch {
		case b.kind == table && len(b.rows[0]) > mostColumns:
			return nil, text.Errorf("a table of over %d columns does not fit on a page; write .xlsx", mostColumns)
		case b.kind == table:
			t.table(b.rows)
		case b.kind == rule:
			t.makeRoom(paragraphGap)
			t.y -= paragraphGap
			t.stroke(margin, t.y, textWidth, 0)
		default:
			t.paragraph(b)
		}
		if b.marker() == "" || i+1 == len(blocks) || blocks[i+1].marker() == "" {
			t.y -= paragraphGap
		}
	}
	if err := fonts.missingError(); err != nil {
		return nil, err
	}
	return writePDF(t.pages, fonts.subsets), nil
}

func (t *typesetter) newPage() {
	t.page, t.y = bytes.NewBufferString("0.5 w\n"), pageHeight-margin
	t.pages = append(t.pages, t.page)
}

func (t *typesetter) makeRoom(height float64) {
	if t.y-height < margin {
		t.newPage()
	}
}

func (t *typesetter) paragraph(b block) {
	size, depth, spans := bodySize, b.depth, slices.Clone(b.spans)
	for i := range spans {
		spans[i].bold = spans[i].bold || b.kind == heading
		spans[i].italic = spans[i].italic || b.quoted
	}
	if b.quoted {
		depth++
	}
	switch b.kind {
	case listing:
		size = smallSize
	case heading:
		size = float64(headingPoints[b.number-1])
		t.y -= paragraphGap
		t.makeRoom((size + 3*bodySize) * leading) // A heading stays with what it heads.
	}
	indent := float64(min(depth, deepestList)) * listIndent
	marker := t.letters([]span{{text: b.marker()}})
	if len(marker) > 0 {
		indent = max(indent, (marker.width()+0.5)*size)
	}
	for i, l := range wrap(t.letters(spans), (textWidth-indent)/size) {
		t.makeRoom(size * leading)
		if i == 0 {
			t.draw(marker, margin+indent-(marker.width()+0.5)*size, t.y, size)
		}
		t.draw(l, margin+indent, t.y, size)
		t.y -= size * leading
	}
}

func (t *typesetter) letters(spans []span) (all line) {
	for _, s := range spans {
		for _, char := range norm.NFC.String(strings.ReplaceAll(s.text, "\t", "    ")) {
			if g := t.fonts.glyph(char, s.style); g != nil {
				all = append(all, letter{g, s.style})
			}
		}
	}
	return all
}

// wrap breaks text into at least one line, of a width in ems. A word that is wider than that is cut.
func wrap(all line, width float64) (lines []line) {
	var chars strings.Builder
	for _, c := range all {
		chars.WriteRune(c.char)
	}
	start, end, used := 0, 0, 0.0
	endLine := func() {
		lines = append(lines, all[start:end].trimmed())
		start, used = end, 0
	}
	for rest, state := chars.String(), -1; rest != ""; {
		var segment string
		segment, rest, _, state = uniseg.FirstLineSegmentInString(rest, state)
		word := all[end : end+len([]rune(segment))]
		if end > start && used+word.trimmed().width() > width {
			endLine()
		}
		for i, c := range word {
			if end > start && c.char != ' ' && c.advance > 0 && used+word[i:i+1].width() > width {
				endLine()
			}
			end, used = end+1, used+word[i:i+1].width()
		}
		if strings.HasSuffix(segment, "\n") {
			endLine()
		}
	}
	if end > start || len(lines) == 0 {
		endLine()
	}
	return lines
}

// draw writes a line whose top left corner is at x and y.
func (t *typesetter) draw(l line, x, y, size float64) {
	y -= size * 1.05
	for len(l) > 0 {
		first, codes, n := l[0], "", 0
		for ; n < len(l) && l[n].subset == first.subset && l[n].style == first.style; n++ {
			codes += l[n].hex
		}
		slant, mode, width := 0.0, 0, l[:n].width()*size
		if first.italic {
			slant = 0.2
		}
		if first.bold && first.subset.standard {
			mode = 2 // The outline is drawn too.
		}
		fmt.Fprintf(t.page, "BT /F%d %g Tf %d Tr 1 0 %g 1 %.2f %.2f Tm <%s> Tj ET\n", first.subset.id, size, mode, slant, x, y, codes)
		if first.struck {
			fmt.Fprintf(t.page, "%.2f %.2f m %.2f %.2[2]f l S\n", x, y+0.3*size, x+width)
		}
		l, x = l[n:], x+width
	}
}

// stroke draws a grey rectangle from its top left corner.
func (t *typesetter) stroke(x, y, width, height float64) {
	fmt.Fprintf(t.page, "0.6 G %.2f %.2f %.2f %.2f re S 0 G\n", x, y-height, width, height)
}
