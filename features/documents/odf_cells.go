package documents

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// odfMostRows is the size of LibreOffice's largest sheet.
const odfMostRows = 1 << 24

// repeats reads how often a row or a cell stands, or how far it spans.
func repeats(n node, attribute string) int {
	return min(max(integer(n.attr(attribute)), 1), odfMostRows)
}

// tableRows reads a row of a table in a text, as often as it is repeated. An empty one is shown once.
func (o *odfReader) tableRows(row node, in odfContext) string {
	cells, width := o.cells(row, in, nil)
	if cells == nil {
		return notation.TableRow(make([]string, width))
	}
	cells = append(cells, make([]string, width-len(cells))...)
	const mostShown = 20
	count := repeats(row, "number-rows-repeated")
	if count > mostShown {
		return notation.TableRow(cells) + "(the row above stands " + strconv.Itoa(count) + " times)\n"
	}
	return strings.Repeat(notation.TableRow(cells), count)
}

// cells returns a row up to its last cell that shows something, and its whole width. columnStyles has each column's default.
func (o *odfReader) cells(row node, in odfContext, columnStyles []string) (cells []string, width int) {
	spannedTo := 0
	for _, cell := range row.children {
		covered := cell.name == "covered-table-cell"
		if !covered && cell.name != "table-cell" {
			continue
		}
		from := width
		width = min(width+repeats(cell, "number-columns-repeated"), excelize.MaxColumns)
		if !covered {
			spannedTo = from + repeats(cell, "number-columns-spanned")
		}
		var content, readIn string
		for column := from; column < width; column++ {
			style := cmp.Or(cell.attr("style-name"), row.attr("default-cell-style-name"))
			if style == "" && column < len(columnStyles) {
				style = columnStyles[column]
			}
			if column == from || style != readIn {
				inCell := o.styled(in, "table-cell", style)
				inCell.Hidden = inCell.Hidden || covered
				content, readIn = o.cell(cell, inCell), style
			}
			mark := ""
			if covered && column < spannedTo {
				mark = notation.MergedLeft + " "
			} else if covered {
				mark = notation.MergedUp + " "
			} else if content == "" {
				break
			}
			cells = append(append(cells, make([]string, column-len(cells))...), mark+content)
		}
	}
	return cells, width
}

// unclearDate matches a date whose day and month could be taken for each other.
var unclearDate = lazy.Regexp(`(^|\D)\d\d?[-/.] ?\d\d?(\D|$)`)

// cell returns what a cell shows, and then its comment and the shapes over it.
func (o *odfReader) cell(cell node, in odfContext) string {
	var shown, beside string
	for _, child := range cell.children {
		if content := notation.Join(o.runs(child, in)); child.name == "annotation" || child.attr("z-index") != "" {
			beside += " " + strings.TrimSpace(content)
		} else {
			shown += content
		}
	}
	shown = strings.TrimSpace(shown)
	date := strings.TrimSuffix(cell.attr("date-value"), "T00:00:00")
	switch day, _, _ := strings.Cut(date, "T"); {
	case !cell.child("p").exists() && shown == "": // Some programs save only the value.
		shown = in.Mark(cmp.Or(cell.attr("string-value"), cell.attr("value"), date, cell.attr("time-value"), cell.attr("boolean-value")))
		if formula := cell.attr("formula"); shown == "" && formula != "" && cell.attr("value-type") != "string" {
			shown = strings.TrimPrefix(formula, "of:") + noSavedValue
		}
	case day != "" && !strings.Contains(shown, day) && unclearDate().MatchString(shown):
		shown += " (" + day + ")"
	}
	return strings.TrimSpace(notation.Spaced(shown + beside))
}
