package office

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/xuri/excelize/v2"
)

type sheet struct {
	name string
	rows [][]cell
	// header is the index of the row that names the columns.
	header int
	// separator is the one that the rows had, if they were CSV.
	separator rune
	// unevenRow is a row of CSV whose commas are not all alike, as in "Tea, 3,50".
	unevenRow string
}

func makeXLSX(source Source, blocks []block) ([]byte, error) {
	book := excelize.NewFile()
	defer book.Close()
	for i, s := range sheetsOf(source, blocks) {
		name, err := addSheet(book, i, &s)
		if err == nil {
			err = cmp.Or(s.checkCommas(len(s.headers())), newCellWriter(book, name, s, s.headers()).write(1, 1), layOut(book, name, s))
		}
		if err != nil {
			return nil, err
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// sheetsOf gives each table a sheet, which the heading above it names. Other text keeps its place, in rows of one cell.
func sheetsOf(source Source, blocks []block) []sheet {
	tablesLeft, isList := 0, true
	for _, b := range blocks {
		if b.kind == table {
			tablesLeft++
		}
		isList = isList && (b.kind == heading || b.marker() != "")
	}
	if tablesLeft == 0 && !isList {
		s := readCSV(source.Text, 0)
		// A title may stand above the header.
		s.header = max(slices.IndexFunc(s.rows, hasSeveral), 0)
		for _, row := range s.rows[:min(len(s.rows), s.header+1)] {
			for _, c := range row {
				c.spans[0].bold = len(s.rows) > s.header+1 && !slices.ContainsFunc(row, isAmount)
			}
		}
		return []sheet{s}
	}
	sheets, hasTable := []sheet{{}}, false
	for _, b := range blocks {
		if hasTable && tablesLeft > 0 && (b.kind == heading || b.kind == table) {
			sheets, hasTable = append(sheets, sheet{}), false
		}
		switch s := &sheets[len(sheets)-1]; {
		case b.kind == table:
			s.header, s.rows = len(s.rows), append(s.rows, b.rows...)
			tablesLeft, hasTable = tablesLeft-1, true
		case b.kind == heading && s.name == "" && len(s.rows) == 0:
			s.name = plain(b.spans)
		case b.kind == heading:
			s.rows = append(s.rows, titleRow(plain(b.spans)))
		case b.kind == numbered:
			s.addLines(b.marker() + " " + plain(b.spans))
		case strings.Contains(plain(b.spans), "\n"):
			s.addLines(plain(b.spans))
		default:
			s.rows = append(s.rows, []cell{{spans: b.spans}})
		}
	}
	return sheets
}

func (s *sheet) addLines(lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		s.rows = append(s.rows, []cell{{spans: []span{{text: line}}}})
	}
}

func hasSeveral(row []cell) bool {
	return len(slices.DeleteFunc(textsOf(row), func(written string) bool { return written == "" })) > 1
}

func isAmount(c cell) bool { return amountPattern().MatchString(plain(c.spans)) }

func titleRow(title string) []cell { return []cell{{spans: []span{{title, style{bold: true}}}}} }

// addSheet returns the name that a sheet gets. A heading that cannot be one becomes its first row.
func addSheet(book *excelize.File, index int, s *sheet) (name string, err error) {
	add := func(name string) error {
		if index == 0 {
			return book.SetSheetName(book.GetSheetName(0), name)
		}
		if at, _ := book.GetSheetIndex(name); at >= 0 {
			return excelize.ErrExistsSheet
		}
		_, err := book.NewSheet(name)
		return err
	}
	if add(s.name) == nil {
		return s.name, nil
	}
	if s.name != "" {
		s.rows, s.header = slices.Insert(s.rows, 0, titleRow(s.name)), s.header+1
	}
	for n := index + 1; ; n++ {
		name = fmt.Sprint("Sheet", n)
		if err = add(name); !errors.Is(err, excelize.ErrExistsSheet) {
			return name, err
		}
	}
}

func (s sheet) headers() []string {
	if s.header >= len(s.rows) {
		return nil
	}
	return textsOf(s.rows[s.header])
}

func textsOf(row []cell) (texts []string) {
	for _, c := range row {
		texts = append(texts, plain(c.spans))
	}
	return texts
}

// layOut makes the columns wide enough, since a number that does not fit is shown as ###.
func layOut(book *excelize.File, name string, s sheet) error {
	const narrowest, widest = 9, 60
	widths := make([]int, len(s.headers()))
	for _, row := range s.rows {
		if len(row) == 1 && len(widths) > 1 {
			continue // A title runs on into the empty cells beside it.
		}
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		for i, c := range row {
			for line := range strings.Lines(plain(c.spans)) {
				widths[i] = max(widths[i], uniseg.StringWidth(line))
			}
		}
	}
	for i, width := range widths {
		column, err := excelize.ColumnNumberToName(i + 1)
		if err == nil {
			err = book.SetColWidth(name, column, column, min(max(1.1*float64(width)+2, narrowest), widest))
		}
		if err != nil {
			return err
		}
	}
	// It is printed one page wide.
	return cmp.Or(book.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}),
		book.SetPageLayout(name, &excelize.PageLayoutOptions{FitToWidth: new(1), FitToHeight: new(0)}))
}
