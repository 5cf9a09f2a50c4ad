package office

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/lazy"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/internal/worker"
)

// Addition asks for more rows in a workbook.
type Addition struct {
	// Items are the rows, as CSV or as lines of a Markdown table. A heading before them names the sheet.
	Items []string
	// UnpackedMiB is limits.unpacked_mib.
	UnpackedMiB int
}

// Added is a workbook with its new rows.
type Added struct {
	Workbook []byte
	// Rows has a line for each, with bars between its cells.
	Rows []string
	// FirstRow is the number of the first.
	FirstRow int
	// FirstOfSeveral says that no sheet was named, and that the workbook has others.
	FirstOfSeveral bool
}

// Parser is the worker that opens a workbook.
var Parser = worker.Parser[Addition]{Subcommand: "workbook-worker", MemoryMiB: 1024, Parse: encodeAdded}

// AddRows has the worker put rows below the last of a sheet. Its errors may quote the workbook.
func AddRows(ctx context.Context, say *text.Printer, workbook []byte, a Addition) (added Added, err error) {
	encoded, err := Parser.In(say).Ask(ctx, workbook, a)
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &added)
	}
	return added, err
}

func encodeAdded(workbook []byte, a Addition) (string, error) {
	added, err := addRows(workbook, a)
	encoded, _ := json.Marshal(added) // plain data always encodes
	return string(encoded), err
}

func addRows(workbook []byte, a Addition) (added Added, err error) {
	// Equal limits keep excelize from writing temporary files.
	limit := int64(a.UnpackedMiB) << 20
	book, err := excelize.OpenReader(bytes.NewReader(workbook), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
	if err != nil {
		return added, text.Errorf("it is damaged, encrypted, not a workbook, or over %d MiB unpacked", a.UnpackedMiB)
	}
	defer book.Close()
	wanted := readCSV(strings.Join(a.Items, "\n"), 0).name
	name, err := chooseSheet(book, wanted)
	if err != nil {
		return added, err
	}
	used, err := usedPart(book, name)
	if err != nil {
		return added, err
	}
	s := readItems(a.Items, len(used.headers))
	if len(s.rows) == 0 {
		return added, text.Errorf("there is nothing to add; give the text in items")
	}
	w := newCellWriter(book, name, s, used.headers)
	w.above = used.lastRow
	if err := cmp.Or(s.checkCommas(len(used.headers)), w.write(used.left, used.bottom+1)); err != nil {
		return added, err
	}
	// The saved results of formulas may be out of date now.
	err = cmp.Or(extendTables(book, name, used, len(s.rows)), book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
	if err != nil {
		return added, err
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		return added, err
	}
	added = Added{Workbook: file.Bytes(), FirstRow: used.bottom + 1, FirstOfSeveral: wanted == "" && book.SheetCount > 1}
	for _, row := range s.rows {
		added.Rows = append(added.Rows, strings.Join(textsOf(row), " | "))
	}
	return added, nil
}

// readItems takes the items for the cells of one row, if there is one for each column and they are not rows.
func readItems(items []string, columns int) sheet {
	s := readCSV(strings.Join(items, "\n"), columns)
	if s.name != "" {
		items = items[1:]
	}
	isShort := func(row []cell) bool { return len(row) == 1 }
	isFull := func(row []cell) bool { return len(row) == columns }
	areRows := !slices.ContainsFunc(s.rows, isShort) || columns > 2 && slices.ContainsFunc(s.rows, isFull)
	if columns > 1 && len(items) == columns && !areRows {
		s.rows, s.unevenRow = [][]cell{nil}, ""
		for _, item := range items {
			s.rows[0] = append(s.rows[0], cell{spans: []span{{text: strings.TrimSpace(item)}}})
		}
	}
	return s
}

// chooseSheet returns the sheet with a name, or the first visible one for "".
func chooseSheet(book *excelize.File, wanted string) (string, error) {
	names := book.GetSheetList()
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); wanted == "" && visible || strings.EqualFold(strings.TrimSpace(name), wanted) {
			return name, nil
		}
	}
	return "", text.Errorf("it has no sheet %q; it has %s", wanted, match.Quoted(names, strings.TrimSpace))
}

// used is the part of a sheet that holds something. Its columns and rows count from 1.
type used struct {
	left, bottom int
	// headers are the cells of its first row that has several.
	headers []string
	// lastRow is empty if there is only a header.
	lastRow []neighbour
}

func usedPart(book *excelize.File, name string) (u used, err error) {
	rows, err := book.GetRows(name, excelize.Options{RawCellValue: true})
	if err != nil {
		return u, err
	}
	header := 0
	for n, row := range rows {
		if first := slices.IndexFunc(row, func(value string) bool { return value != "" }); first >= 0 && len(u.headers) < 2 {
			u.left, u.headers, header = first+1, row[first:], n+1
		}
	}
	u.left, u.bottom = max(u.left, 1), len(rows)
	for i := 0; u.bottom > header && i < len(u.headers); i++ {
		place, _ := excelize.CoordinatesToCellName(u.left+i, u.bottom) // the sheet has this column and this row
		above, err := neighbourAt(book, name, place)
		if err != nil {
			return u, err
		}
		u.lastRow = append(u.lastRow, above)
	}
	// What is written into a merged cell would land in its corner.
	merged, err := book.GetMergeCells(name, true)
	for _, area := range merged {
		_, bottom, _ := excelize.CellNameToCoordinates(area.GetEndAxis())
		u.bottom = max(u.bottom, bottom)
	}
	return u, err
}

func neighbourAt(book *excelize.File, name, place string) (n neighbour, err error) {
	if n.styleID, err = book.GetCellStyle(name, place); err != nil {
		return n, err
	}
	s, err := book.GetStyle(n.styleID)
	if err != nil {
		return n, err
	}
	// These are the ids of built-in formats.
	const firstDate, lastDate, textID = 14, 17, 49
	custom := strings.ToLower(*cmp.Or(s.CustomNumFmt, new("")))
	n.isDate = firstDate <= s.NumFmt && s.NumFmt <= lastDate || strings.Contains(custom, "yy")
	n.isText = s.NumFmt == textID
	n.shown, err = book.GetCellValue(name, place)
	return n, err
}

var totalsRow = lazy.Regexp(`totalsRowCount="[1-9]`)

// extendTables has a table that reaches the last row take in the new ones, unless that row holds its totals.
// excelize cannot resize a table, so the range is replaced in its part of the file.
func extendTables(book *excelize.File, name string, u used, more int) error {
	tables, err := book.GetTables(name)
	for _, t := range tables {
		start, end, _ := strings.Cut(t.Range, ":")
		column, bottom, _ := excelize.SplitCellName(end)
		if bottom < u.bottom || bottom >= u.bottom+more {
			continue
		}
		for path, stored := range book.Pkg.Range {
			part, _ := stored.([]byte)
			isTable := strings.HasPrefix(fmt.Sprint(path), "xl/tables/") && bytes.Contains(part, []byte(` displayName="`+t.Name+`"`))
			if isTable && !totalsRow().Match(part) {
				longer := fmt.Appendf(nil, `ref="%s:%s%d"`, start, column, u.bottom+more)
				book.Pkg.Store(path, bytes.ReplaceAll(part, []byte(`ref="`+t.Range+`"`), longer))
			}
		}
	}
	return err
}
