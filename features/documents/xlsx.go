package documents

import (
	"archive/zip"
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/notation"
	"bridge/internal/redact"
)

const workbookPart = "xl/workbook.xml"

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
	layout.addControls(book, name)
	rows, err := book.Rows(name)
	if err != nil {
		return document{}, errDamaged
	}
	doc := document{title: fmt.Sprintf("XLSX sheet %q", name), unit: "row", count: layout.lastRow, notes: dateNote(book) + layout.notes()}
	if book.SheetCount > 1 {
		doc.notes += "Sheets: " + list + "\n"
	}
	if len(layout.merged) > 0 {
		doc.notes += notation.MergedLeft + " and " + notation.MergedUp + " continue a merged cell.\n"
	}
	doc.part = shownRows(rows, layout, req.From-marginRows)
	return doc, nil
}

// marginRows fill an excerpt's margin even if each is as short as a row can be.
const marginRows = redact.Margin / len("1 | a |\n")

// shownRows formats rows as they are asked for. Those before first are skipped, and read as empty.
func shownRows(rows *excelize.Rows, layout *layout, first int) func(n int) string {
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
