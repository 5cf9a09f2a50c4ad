package documents

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/agent/tools/files"
)

func parseXLSX(content []byte, archive *zip.Reader, req request) (document, error) {
	limit := int64(req.UnpackedMiB) << 20
	// Equal limits keep it from writing temporary files. A date in the reader's own locale has no
	// one spelling, so it gets the one that cannot be mistaken.
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit, CultureInfo: excelize.CultureNameEnUS, ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return document{}, errDamaged
	}
	index, list := chooseSheet(book, req.Sheet)
	if index < 0 {
		return inLines(fmt.Sprintf("XLSX has no sheet %q; its sheets", req.Sheet), list), nil
	}
	name := book.GetSheetName(index)
	layout, err := surveySheet(archive, book.WorkBook.Sheets.Sheet[index].ID)
	if err != nil {
		return document{}, errDamaged
	}
	rows, err := book.Rows(name)
	if err != nil {
		return document{}, errDamaged
	}
	doc := document{title: fmt.Sprintf("XLSX sheet %q", name), unit: "row", count: layout.lastRow, notes: dateNote(book)}
	if book.SheetCount > 1 {
		doc.notes += "Sheets: " + list + "\n"
	}
	if len(layout.merged) > 0 {
		doc.notes += mergedLeft + " and " + mergedUp + " continue a merged cell.\n"
	}
	doc.part = shownRows(rows, layout, req.From-marginRows)
	return doc, nil
}

// marginRows fill an excerpt's margin even if each is as short as a row can be.
const marginRows = files.Margin / len("1 | a |\n")

// shownRows formats rows as they are asked for. Those before first are skipped, and read as empty.
func shownRows(rows *excelize.Rows, layout layout, first int) func(n int) string {
	shown, at := map[int]string{}, 0
	return func(n int) string {
		for at < n {
			rows.Next()
			if at++; at < first {
				continue
			}
			label := strconv.Itoa(at)
			if layout.hidden[at] {
				label += " (hidden)"
			}
			cells, err := rows.Columns()
			if err != nil {
				cells = []string{"(this row is damaged)"}
			}
			if row := sheetRow(label, layout.complete(at, cells)); row != "" {
				shown[at] = row
			}
		}
		return shown[n]
	}
}

// chooseSheet finds a sheet by name, or else the first visible one, and lists them all.
func chooseSheet(book *excelize.File, wanted string) (index int, list string) {
	index = -1
	var names []string
	for i, name := range book.GetSheetList() {
		visible, _ := book.GetSheetVisible(name)
		if index < 0 && (wanted == "" && visible || strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted))) {
			index = i
		}
		if name = strconv.Quote(name); !visible {
			name += " (hidden)"
		}
		names = append(names, name)
	}
	return index, strings.Join(names, ", ")
}

// dateNote tells 03/04 from 04/03.
func dateNote(book *excelize.File) string {
	if book.Styles == nil || book.Styles.NumFmts == nil {
		return ""
	}
	dayAndMonth := regexp.MustCompile(`(?i)^(?:\[[^]]*\])*((?:d{1,2}\W+m{1,2}|m{1,2}\W+d{1,2})\W+y+|yy\W+m{1,2}\W+d{1,2})`)
	var orders []string
	for _, format := range book.Styles.NumFmts.NumFmt {
		if found := dayAndMonth.FindStringSubmatch(strings.ReplaceAll(format.FormatCode, `\`, "")); found != nil && !slices.Contains(orders, found[1]) {
			orders = append(orders, found[1])
		}
	}
	if orders == nil {
		return ""
	}
	return "Date formats in this file: " + strings.Join(orders, ", ") + "\n"
}

// area is a rectangle of cells, counted from 1.
type area struct{ left, top, right, bottom int }

// layout is what excelize's stream of rows does not tell. Its other calls would, but they hold
// the whole sheet in memory.
type layout struct {
	lastRow int
	merged  []area
	// hidden has the rows that are. The stream loses that mark after a gap.
	hidden map[int]bool
	// uncomputed has, by row and column, the formulas that were saved without a value.
	uncomputed map[int]map[int]string
}

func surveySheet(archive *zip.Reader, relation string) (layout, error) {
	relations, err := readXML(archive, "xl/_rels/workbook.xml.rels")
	if err != nil {
		return layout{}, err
	}
	target := relations.find("Id", relation).attr("Target")
	if !path.IsAbs(target) {
		target = path.Join("/xl", target)
	}
	file, err := archive.Open(target[1:])
	if err != nil {
		return layout{}, err
	}
	defer file.Close()
	return survey(xml.NewDecoder(file))
}

func survey(decoder *xml.Decoder) (layout, error) {
	found := layout{hidden: map[int]bool{}, uncomputed: map[int]map[int]string{}}
	var inside, formula string
	var row, column int
	var valued, isText bool
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			element := node{attrs: token.Attr}
			switch inside = token.Name.Local; inside {
			case "row":
				stated, _ := strconv.Atoi(element.attr("r"))
				row, column = min(cmp.Or(stated, row+1), excelize.TotalRows), 0
				if hidden, _ := strconv.ParseBool(element.attr("hidden")); hidden {
					found.hidden[row] = true
				}
			case "c":
				stated, _, _ := excelize.CellNameToCoordinates(element.attr("r"))
				column, formula, valued, isText = max(stated, column+1), "", false, element.attr("t") == "str"
			case "v":
				valued = isText // only text can be empty
			case "f":
				formula = "="
			case "mergeCell":
				from, to, _ := strings.Cut(element.attr("ref"), ":")
				left, top, _ := excelize.CellNameToCoordinates(from)
				right, bottom, _ := excelize.CellNameToCoordinates(to)
				found.merged = append(found.merged, area{max(left, 1), top, right, bottom})
			}
		case xml.CharData:
			switch inside {
			case "f":
				formula += string(token)
			case "v", "t":
				valued, found.lastRow = true, row
			}
		case xml.EndElement:
			if inside = ""; token.Name.Local == "c" && formula != "" && !valued {
				if found.lastRow = row; found.uncomputed[row] == nil {
					found.uncomputed[row] = map[int]string{}
				}
				found.uncomputed[row][column] = formula + " (formula with no saved value)"
			}
		}
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
	}
}

// complete adds to a row's cells what the layout knows of them.
func (l layout) complete(row int, cells []string) []string {
	set := func(column int, value string) {
		cells = append(cells, make([]string, max(column-len(cells), 0))...)
		cells[column-1] = value
	}
	for column, formula := range l.uncomputed[row] {
		set(column, formula)
	}
	for _, merged := range l.merged {
		for column := merged.left; column <= merged.right && merged.top <= row && row <= merged.bottom; column++ {
			if row > merged.top {
				set(column, mergedUp)
			} else if column > merged.left {
				set(column, mergedLeft)
			}
		}
	}
	return cells
}
