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

func TestANumberKeepsItsValueAndTheSenseOfItsFormat(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"}, {"General", "1E+21", "1000000000000000000000"}, {"General", "n/a", "n/a"},
		{"0.00", "3.5", "3.50"}, {"0.00", "3.14159", "3.14159"}, {"00000", "-501", "-00501"}, {"0.00E+00", "1200", "1200"},
		{"0.0%", "0.07", "7.0%"}, {`0"%"`, "7", "7%"}, {`0.0,,"M"`, "2500000", "2500000"}, {"000-0000", "5550100", "5550100"},
		{`"$"#,##0.00_);[Red]\("$"#,##0.00\)`, "-1234.5", "-$1234.50"}, {`#,##0.00\ [$₽-419]`, "2", "2.00 ₽"}, {`0" days"`, "2", "2 days"},
		{`_-* #,##0\ "€"_-;\-* #,##0\ "€"_-`, "5", "5 €"}, {`[>999]0,"K";0`, "5", "5"}, {`0" CR";0" DR"`, "-5", "-5 DR"},
		{"dd/mm/yy", "46085", "2026-03-04"}, {"[$-F800]dddd", "46085", "2026-03-04"}, {"mmm", "46085.5", "2026-03-04 12:00"}, {"d", "1", "1900-01-01"},
		{"h:mm AM/PM", "0.75", "18:00"}, {"mm:ss", "0.000694444444", "00:01"}, {"h:mm", "46085.5001", "2026-03-04 12:00:08.64"}, {"[h]:mm", "1.5", "36h0m0s"},
		{"yyyy", "-1", "-1"}, {"yyyy", "1e300", "1e300"},
	} {
		if got := parseFormat(c[0]).apply(c[1], false); got != c[2] {
			t.Errorf("%s as %s is %q, want %q", c[1], c[0], got, c[2])
		}
	}
	if got := parseFormat("d").apply("44623", true); got != "2026-03-04" {
		t.Errorf("a date that counts from 1904 is %q", got)
	}
}

func TestReadsInlineAndRichTextWithoutItsReadingAids(t *testing.T) {
	got, err := extract(zipped(t,
		"xl/workbook.xml", `<workbook><sheets><sheet name="A" r:id="x"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<r><r Id="x" Target="/xl/a.xml"/><r Type="a/sharedStrings" Target="s.xml"/></r>`,
		"xl/s.xml", `<sst><si/><si><r><t>東</t></r><r><t>京_x000D__x005F_x0041_</t></r><rPh><t>トウ</t></rPh></si></sst>`,
		"xl/a.xml", `<w><sheetData><row><c t="s"><v>1</v></c><c t="inlineStr"><is><t>007</t></is></c><c r="AA1" t="s"><v>0</v></c></row>
			<row><c r="B2" t="b"><v>0</v></c><c t="str"><f>A9</f><v/></c></row></sheetData></w>`), requestFor(input{}))
	want(t, got, err, "[XLSX sheet \"A\", rows 1-2 of 2]\n1 | 東京\r_x0041_ | 007 |\n2 |  | FALSE |")
}
