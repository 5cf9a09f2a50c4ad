package office

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

const (
	// textFormat keeps a cell text, even when someone edits it.
	textFormat = "@"
	dateFormat = "yyyy-mm-dd"
)

// characterEscape is how a workbook spells a character by its code. Text of that form needs its underscore spelled so.
var characterEscape = lazy.Regexp(`_x[[:xdigit:]]{4}`)

// look is what a cell's style is made from.
type look struct {
	// base is the id of the style that it starts from.
	base int
	// format replaces the number format of that, unless keepsFormat is set.
	format      string
	keepsFormat bool
	style
	align string
	wraps bool
}

// neighbour is the cell above a new one.
type neighbour struct {
	styleID int
	// shown is its text, in its format.
	shown          string
	isDate, isText bool
}

// cellWriter fills cells with text, numbers and dates. It never writes a formula.
type cellWriter struct {
	book *excelize.File
	name string
	sheet
	// isLabel and above describe the columns. They may be shorter than a row.
	isLabel []bool
	above   []neighbour
	styles  map[look]int
	// columnSigns and sheetSigns are the decimal signs of the new cells.
	columnSigns map[int]signs
	sheetSigns  signs
}

func newCellWriter(book *excelize.File, name string, s sheet, headers []string) *cellWriter {
	w := &cellWriter{book: book, name: name, sheet: s, styles: map[look]int{}, columnSigns: map[int]signs{}}
	for _, header := range headers {
		w.isLabel = append(w.isLabel, labelHeader().MatchString(header))
	}
	for _, row := range s.rows {
		for i, c := range row {
			found := signsIn(plain(c.spans))
			w.columnSigns[i], w.sheetSigns = w.columnSigns[i].with(found), w.sheetSigns.with(found)
		}
	}
	w.sheetSigns = cmp.Or(w.sheetSigns, signs{comma: s.separator == ';'})
	return w
}

// write puts the rows at a place, which counts from 1.
func (w *cellWriter) write(left, top int) error {
	const lineHeight = 15
	for n, row := range w.rows {
		lines := 1
		for i, c := range row {
			lines = max(lines, 1+strings.Count(plain(c.spans), "\n"))
			place, err := excelize.CoordinatesToCellName(left+i, top+n)
			if err != nil {
				return text.Errorf("a sheet cannot have so many rows or columns")
			}
			if err := w.writeCell(place, i, c); err != nil {
				return err
			}
		}
		if lines > 1 {
			if err := w.book.SetRowHeight(w.name, top+n, min(float64(lines*lineHeight), excelize.MaxRowHeight)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *cellWriter) writeCell(place string, column int, c cell) error {
	written := plain(c.spans)
	if written == "" {
		return nil
	} else if len(utf16.Encode([]rune(written))) > excelize.TotalCellChars {
		return text.Errorf("cell %s would have over %d characters, which is more than a sheet can hold", place, excelize.TotalCellChars)
	}
	var above neighbour
	if column < len(w.above) {
		above = w.above[column]
	}
	l := look{base: above.styleID, align: c.align, wraps: strings.Contains(written, "\n")}
	if !slices.ContainsFunc(c.spans, func(s span) bool { return s.style != c.spans[0].style }) {
		l.style = c.spans[0].style
	}
	n, isNumber := readAmount(written, w.columnSigns[column], w.sheetSigns)
	// Under "Phone" may also stand what the phone costs.
	isPrice := isNumber && (n.isMoney() || n.decimals == 2)
	isLabel := l.code || above.isText || column < len(w.isLabel) && w.isLabel[column] && !isPrice
	var err error
	if isNumber && !isLabel {
		l.format, l.keepsFormat = n.format(), above.shows(n)
		err = w.book.SetCellFloat(w.name, place, n.value, -1, 64)
	} else if day, ok := readDate(written); ok && !isLabel {
		l.format, l.keepsFormat = dateFormat, above.isDate
		err = w.book.SetCellValue(w.name, place, day)
	} else {
		if isLabel || strings.ContainsAny(written[:1], "=+-@") || strings.Map(onlyDigits, written) == written {
			l.format = textFormat
		}
		err = w.book.SetCellStr(w.name, place, characterEscape().ReplaceAllString(written, "_x005F$0"))
	}
	id, styleErr := w.styleOf(l)
	return cmp.Or(err, styleErr, w.book.SetCellStyle(w.name, place, place, id))
}

// shows reports whether a cell's format would show all of a number, and with its meaning.
func (above neighbour) shows(n number) bool {
	theirs, ok := readNumber(strings.TrimSpace(above.shown), false)
	unit := strings.TrimSpace(n.before + n.after)
	sameUnit := unit == strings.TrimSpace(theirs.before+theirs.after) || unit == "" && !theirs.isPercentage()
	return ok && !above.isDate && sameUnit && theirs.decimals >= n.decimals
}

func (w *cellWriter) styleOf(l look) (int, error) {
	if id, known := w.styles[l]; known {
		return id, nil
	}
	if l == (look{}) || l == (look{base: l.base, format: l.format, keepsFormat: true}) {
		return l.base, nil
	}
	s, err := w.book.GetStyle(l.base)
	if err != nil {
		return 0, err
	}
	if !l.keepsFormat {
		s.NumFmt, s.DecimalPlaces, s.CustomNumFmt = 0, nil, nil
		if l.format != "" {
			s.CustomNumFmt = &l.format
		}
	}
	if l.style != (style{}) {
		s.Font = cmp.Or(s.Font, &excelize.Font{})
		s.Font.Bold, s.Font.Italic, s.Font.Strike = l.bold, l.italic, l.struck
	}
	if l.align != "" || l.wraps {
		s.Alignment = &excelize.Alignment{Horizontal: l.align, WrapText: l.wraps}
	}
	w.styles[l], err = w.book.NewStyle(s)
	return w.styles[l], err
}
