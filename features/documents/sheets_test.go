package documents

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"bridge/internal/redact"
)

func TestReadsCSVAsSpreadsheetsSaveIt(t *testing.T) {
	const asWritten = "[CSV as written (it has no clear columns), "
	for name, c := range map[string][2]string{
		"decimal commas, no header":      {"1,5;2,5\n3,5;4,5\n", "[CSV, rows 1-2 of 2]\n1 | 1,5 | 2,5 |\n2 | 3,5 | 4,5 |"},
		"commas in every line":           {"Report, March\n\nItem;Price, EUR\nTea;3,50\n", "[CSV, rows 1-4 of 4]\n1 | Report, March |\n3 | Item | Price, EUR |\n4 | Tea | 3,50 |"},
		"semicolons in cells":            {"id,tags\n1,a;b;c\n2,d;e\n", "[CSV, rows 1-3 of 3]\n1 | id | tags |\n2 | 1 | a;b;c |\n3 | 2 | d;e |"},
		"one column of decimals":         {"Price, EUR\n3,50\n4,25\n", asWritten + "lines 1-3 of 3]\nPrice, EUR\n3,50\n4,25"},
		"one column of names":            {"Fruit\nApple, red\nPear, green\n", asWritten + "lines 1-3 of 3]\nFruit\nApple, red\nPear, green"},
		"sep, BOM and CRLF":              {"\ufeffsep=;\r\na,b;c\r\n", "[CSV, row 1 of 1]\n1 | a,b | c |"},
		"tabs and empty cells":           {"a\tb\tc\n\t\t3\n\t\t\n", "[CSV, rows 1-2 of 2]\n1 | a | b | c |\n2 |  |  | 3 |"},
		"stray spaces and old line ends": {"a , b\rx, \"y, z\"\r", "[CSV, rows 1-2 of 2]\n1 | a | b |\n2 | x | y, z |"},
		"a line break in a cell":         {"a,b\n\"x\ny\",|\n3,4\n", "[CSV, rows 1-3 of 3]\n1 | a | b |\n2 | x<br>y | \\| |\n3 | 3 | 4 |"},
		"an inch mark":                   {"a;b\n5\" nail;2\n", "[CSV, rows 1-2 of 2]\n1 | a | b |\n2 | 5\" nail | 2 |"},
		"nothing":                        {"sep=;\n;;\n", "[CSV: empty]"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := extract([]byte(c[0]), requestFor(input{Path: "a.csv"}))
			want(t, got, err, c[1])
		})
	}
}

func TestAnUnclosedQuoteSwallowsNoRows(t *testing.T) {
	got, err := extract([]byte("a,b\nc,d\n\"e,f\ng,h\n"), requestFor(input{Path: "a.csv"}))
	if err != nil || !strings.HasPrefix(got, "[CSV as written") || !strings.HasSuffix(got, "\n\"e,f\ng,h") {
		t.Errorf("%q, %v", got, err)
	}
}

func TestEverySeparatorGivesTheSameCells(t *testing.T) {
	cell := rapid.SampledFrom([]string{"", "3,50", "1.234,5", "Tea, green", "a;b", `5" nail`, "x\ny", "чай", "007"})
	rapid.Check(t, func(t *rapid.T) {
		rows := append([][]string{{"Item", "Note", "Price"}}, rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 1, 8).Draw(t, "rows")...)
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "comma"), rapid.Bool().Draw(t, "crlf")
		_ = writer.WriteAll(rows)
		var wanted string
		for i, row := range rows {
			wanted += sheetRow(strconv.Itoa(i+1), row)
		}
		got, err := extract(file.Bytes(), requestFor(input{Path: "a.csv"}))
		if _, body, _ := strings.Cut(got, "\n"); err != nil || body+"\n" != wanted {
			t.Fatalf("%q read as\n%s", file.String(), got)
		}
	})
}

func saved(t testing.TB, book *excelize.File, options ...excelize.Options) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := book.Write(&file, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func lockedBook(t testing.TB) []byte {
	return saved(t, excelize.NewFile(), excelize.Options{Password: "pear"})
}

func TestReadsASheetByName(t *testing.T) {
	got, err := read(t, input{Path: "en.xlsx", Sheet: " other"}, nil)
	if wanted := "\n1 | 007 | 25% | 0.3 | #DIV/0! | 4006381333931 | TRUE |\n2 | North | a \\| b |\n3 | ↑ | one<br>two |"; !strings.HasSuffix(got, wanted) {
		t.Errorf("got %s, %v", got, err)
	}
	got, err = read(t, input{Path: "en.xlsx", Sheet: "Third"}, nil)
	want(t, got, err, `[XLSX has no sheet "Third"; its sheets, line 1 of 1]`+"\n"+`"Harvest", "Other"`)
}

func TestShowsWhatASheetHidesOrLeavesOpen(t *testing.T) {
	book := excelize.NewFile()
	shown, _ := book.NewSheet("Shown")
	book.SetActiveSheet(shown)
	localDate, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	if err := errors.Join(err, book.SetSheetVisible("Sheet1", false),
		book.SetCellInt("Shown", "B3", 46085), book.SetCellStyle("Shown", "B3", "B3", localDate),
		book.SetCellStr("Shown", "A5", "old"), book.SetRowVisible("Shown", 5, false),
		book.SetCellFormula("Shown", "C6", "B3+1"), book.SetCellStyle("Shown", "A900", "A900", localDate),
	); err != nil {
		t.Fatal(err)
	}
	got, err := extract(saved(t, book), requestFor(input{}))
	want(t, got, err, `[XLSX sheet "Shown", rows 1-6 of 6]
Sheets: "Sheet1" (hidden), "Shown"
3 |  | 2026-03-04 |
5 (hidden) | old |
6 |  |  | =B3+1 (formula with no saved value) |`)
}

func longSheet(t testing.TB, rows int) []byte {
	book := excelize.NewFile()
	for row := 1; row <= rows; row++ {
		at := strconv.Itoa(row)
		if err := errors.Join(
			book.SetCellInt("Sheet1", "A"+at, int64(row)), book.SetCellStr("Sheet1", "B"+at, fmt.Sprintf("Tree %d", row)),
			book.SetCellFloat("Sheet1", "C"+at, float64(row)/4, 2, 64), book.SetCellStr("Sheet1", "D"+at, "apple"),
		); err != nil {
			t.Fatal(err)
		}
	}
	return saved(t, book)
}

func TestALongSheetSaysHowToGoOn(t *testing.T) {
	req := requestFor(input{From: 200, To: 900, Sheet: "Sheet1"})
	req.PageBytes = 430
	got, err := extract(longSheet(t, 1000), req)
	want(t, got, err, `[XLSX sheet "Sheet1", rows 200-202 of 1000]
200 | 200 | Tree 200 | 50 | apple |
201 | 201 | Tree 201 | 50.25 | apple |
202 | 202 | Tree 202 | 50.5 | apple |
[It goes on: call read_document with from 203, to 900, sheet "Sheet1"]`)
}

func TestARowStaysHiddenAfterAGapWhereverTheRangeStarts(t *testing.T) {
	var rows string
	for _, n := range []int{3, 5000} {
		rows += fmt.Sprintf(`<row r="%d" hidden="1"><c r="A%[1]d"><v>7</v></c></row>`, n)
	}
	book := bookOf(t, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
	got, err := extract(book, requestFor(input{}))
	want(t, got, err, "[XLSX sheet \"A\", rows 1-5000 of 5000]\n3 (hidden) | 7 |\n5000 (hidden) | 7 |")
	got, err = extract(book, requestFor(input{From: 5000}))
	want(t, got, err, "[XLSX sheet \"A\", row 5000 of 5000]\n5000 (hidden) | 7 |")
}

func TestARangeFormatsOnlyItsRowsAndAMargin(t *testing.T) {
	doc, err := parse(longSheet(t, 3000), requestFor(input{From: 2900}))
	if err != nil {
		t.Fatal(err)
	}
	if row := doc.part(2900); row != "2900 | 2900 | Tree 2900 | 725 | apple |\n" || doc.part(1) != "" || len(doc.marginBefore(2900)) < redact.Margin {
		t.Errorf("the row is %q, the first %q, and the margin has %d bytes", row, doc.part(1), len(doc.marginBefore(2900)))
	}
}

// bookOf has one sheet, given as XML.
func bookOf(t *testing.T, sheet string) []byte {
	const relations = `xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	return zipped(t, "xl/workbook.xml", `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" `+relations+`><sheets><sheet name="A" sheetId="1" r:id="x"/></sheets></workbook>`,
		"_rels/.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="x" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/worksheets/sheet1.xml", sheet)
}
