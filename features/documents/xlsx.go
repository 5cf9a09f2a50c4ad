package documents

import (
	"archive/zip"
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/redact"
)

const workbookPart = "xl/workbook.xml"

func parseXLSX(content []byte, archive *zip.Reader, req request) (document, error) {
	limit := int64(req.UnpackedMiB) << 20
	// Equal limits keep excelize from writing temporary files. A date whose format depends on the viewer's locale is shown as
	// yyyy-mm-dd, which cannot be misread.
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit, CultureInfo: excelize.CultureNameEnUS, ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return document{}, errDamaged
	}
	sheets := sheetList{wanted: req.Sheet}
	for _, name := range book.GetSheetList() {
		visible, _ := book.GetSheetVisible(name)
		sheets.add(name, visible)
	}
	if !sheets.found {
		return sheets.missing("XLSX"), nil
	}
	name := sheets.chosenName
	details, err := readSheetDetails(archive, book.WorkBook.Sheets.Sheet[sheets.chosen].ID)
	if err != nil {
		return document{}, errDamaged
	}
	details.addControls(book, name)
	rows, err := book.Rows(name)
	if err != nil {
		return document{}, errDamaged
	}
	doc := document{title: sheets.title("XLSX"), unit: "row", count: details.lastRow, notes: dateNote(book) + details.notes() + sheets.note()}
	if len(details.merged) > 0 {
		doc.notes += mergedNote
	}
	doc.part = shownRows(rows, details, req.From-marginRows)
	return doc, nil
}

// marginRows is enough rows to fill an excerpt's margin, even if each is as short as a row can be.
const marginRows = redact.Margin / len("1 | a |\n")

// shownRows formats rows as they are asked for. Those before first are skipped, and read as empty.
func shownRows(rows *excelize.Rows, details *sheetDetails, first int) func(n int) string {
	shown, at := map[int]string{}, 0
	return func(n int) string {
		for at < n {
			rows.Next()
			at++
			if at < first {
				continue
			}
			cells, err := rows.Columns()
			if err != nil {
				cells = []string{"(this row is damaged)"}
			}
			if row := sheetRow(rowLabel(at, details.hidden[at]), details.complete(at, cells)); row != "" {
				shown[at] = row
			}
		}
		return shown[n]
	}
}

// dateNote lists the workbook's date formats, so that a reader knows whether 03/04 is in March or April.
func dateNote(book *excelize.File) string {
	if book.Styles == nil || book.Styles.NumFmts == nil {
		return ""
	}
	dayAndMonth := regexp.MustCompile(`(?i)^(?:\[[^]]*\])*((?:d{1,2}\W+m{1,2}|m{1,2}\W+d{1,2})\W+y+|yy\W+m{1,2}\W+d{1,2})`)
	var orders []string
	for _, format := range book.Styles.NumFmts.NumFmt {
		found := dayAndMonth.FindStringSubmatch(strings.ReplaceAll(format.FormatCode, `\`, ""))
		if found != nil && !slices.Contains(orders, found[1]) {
			orders = append(orders, found[1])
		}
	}
	if orders == nil {
		return ""
	}
	return "Date formats in this file: " + strings.Join(orders, ", ") + "\n"
}
