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
	// Equal limits keep excelize from writing temporary files. A date whose format depends on the viewer's locale is shown as
	// yyyy-mm-dd, which cannot be misread.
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
	details, err := readSheetDetails(archive, book.WorkBook.Sheets.Sheet[index].ID)
	if err != nil {
		return document{}, errDamaged
	}
	details.addControls(book, name)
	rows, err := book.Rows(name)
	if err != nil {
		return document{}, errDamaged
	}
	doc := document{title: fmt.Sprintf("XLSX sheet %q", name), unit: "row", count: details.lastRow, notes: dateNote(book) + details.notes()}
	if book.SheetCount > 1 {
		doc.notes += "Sheets: " + list + "\n"
	}
	if len(details.merged) > 0 {
		doc.notes += notation.MergedLeft + " and " + notation.MergedUp + " continue a merged cell.\n"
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
			label := strconv.Itoa(at)
			if details.hidden[at] {
				label += " (hidden)"
			}
			cells, err := rows.Columns()
			if err != nil {
				cells = []string{"(this row is damaged)"}
			}
			if row := sheetRow(label, details.complete(at, cells)); row != "" {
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
		name = strconv.Quote(name)
		if !visible {
			name += " (hidden)"
		}
		names = append(names, name)
	}
	return index, strings.Join(names, ", ")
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
