package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"bridge/channels/markup"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tryMake(name, content string) ([]byte, error) {
	format, _ := FormatOf(name)
	return format.Make(Source{content, markup.HTML(content).Rich})
}

func made(t testing.TB, name, content string) []byte {
	t.Helper()
	file, err := tryMake(name, content)
	must(t, err)
	return file
}

func open(t *testing.T, file []byte) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(file))
	must(t, err)
	return book
}

// cells shows a workbook's stored values, with text in quotes.
func cells(t *testing.T, file []byte) string {
	t.Helper()
	book := open(t, file)
	var sheets []string
	for _, name := range book.GetSheetList() {
		rows, err := book.GetRows(name, excelize.Options{RawCellValue: true})
		must(t, err)
		var lines []string
		for y, row := range rows {
			for x, value := range row {
				place, _ := excelize.CoordinatesToCellName(x+1, y+1)
				if formula, _ := book.GetCellFormula(name, place); formula != "" {
					row[x] = "{" + formula + "}"
				} else if kind, _ := book.GetCellType(name, place); kind == excelize.CellTypeSharedString {
					row[x] = "'" + value + "'"
				}
			}
			lines = append(lines, strings.Join(row, " "))
		}
		sheets = append(sheets, name+": "+strings.Join(lines, " / "))
	}
	return strings.Join(sheets, "\n")
}

func TestOnlyAmountsBecomeNumbers(t *testing.T) {
	for written, want := range map[string]string{
		"12": "12", "0": "0", "-3.50": "-3.5", "−2": "-2", "3,50": "3.5", "1,250": "1250", "1.250": "1.25", "1 200,5": "1200.5", "0,125": "0.125",
		"1.234,56": "1234.56", "$4.99": "4.99", "-$5": "-5", "450 ₽": "450", "30元": "30", "1.1%": "0.011", "1,500,000,000": "1500000000",
		"2026-03-04": "46085",
	} {
		if got := cells(t, made(t, "a.xlsx", "|a|\n|-|\n|"+written+"|")); got != "Sheet1: 'a' / "+want {
			t.Errorf("%s became %s, want %s", written, got, want)
		}
	}
	for _, written := range []string{
		"007", "+4930123456", "89161234567", "138 0013 8000", "8 916 123 456", "4111111111111111", "1e5", "NaN", "1.2.3", "10.100.100.100", "12.03.2026",
		"555-1234", "0.1234567890123456789", "=1+1", "@SUM(A1)", "-2+3", "1899-01-01", "_x0041_",
	} {
		if got := cells(t, made(t, "a.xlsx", "a\tb\nx\t"+written)); got != "Sheet1: 'a' 'b' / 'x' '"+written+"'" {
			t.Errorf("%s became %s", written, got)
		}
	}
}

func TestAWorkbookKeepsAllOfItsText(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n\"x, y\",2":               "Sheet1: 'a' 'b' / 'x, y' 2",
		"\ufeffa;b\r\n1,250;1.250\r\n":  "Sheet1: 'a' 'b' / 1.25 '1.250'",
		"sep=:\na:b\n1:2":               "Sheet1: 'a' 'b' / 1 2",
		"名称，数量\n茶，2":                    "Sheet1: '名称' '数量' / '茶' 2",
		"# May\n```csv\na,b\n1,2\n```":  "May: 'a' 'b' / 1 2",
		"| a | b |\n| x \\| y | 2 |":    "Sheet1: 'a' 'b' / 'x | y' 2",
		"Sum\n1,200\n3,400":             "Sheet1: 'Sum' / 1200 / 3400",
		"|a|b|\n|-|-|\n|2*3*4|*5*|":     "Sheet1: 'a' 'b' / '2*3*4' 5",
		"Price\n3,50\n4,20":             "Sheet1: 'Price' / 3.5 / 4.2",
		"a,b\n\"open,1\n5\" nails,2":    `Sheet1: 'a' 'b' / '"open' 1 / '5" nails' 2`,
		"Телефон,Sum\n5551234,5551234":  "Sheet1: 'Телефон' 'Sum' / '5551234' 5551234",
		"- milk\n- eggs, brown":         "Sheet1: 'milk' / 'eggs, brown'",
		"# A/B\n|a|\n|-|\n|`1`|\n\nEnd": "Sheet1: 'A/B' / 'a' / '1' / 'End'",

		"a;b\n4.99;0,5\n1,250;1,250":       "Sheet1: 'a' 'b' / 4.99 0.5 / 1250 1.25",
		"a;b;c\n4.99;0,5;1,250":            "Sheet1: 'a' 'b' 'c' / 4.99 0.5 '1,250'",
		"Rooms|Rent\n1,2|$1,250":           "Sheet1: 'Rooms' 'Rent' / 1.2 '$1,250'",
		"a|b\n1.250 €|$1,250":              "Sheet1: 'a' 'b' / '1.250 €' 1250",
		"a\n$1.799\n$2.10":                 "Sheet1: 'a' / 1.799 / 2.1",
		"Month,Phone\nMay,29.99\nJune,$30": "Sheet1: 'Month' 'Phone' / 'May' 29.99 / 'June' 30",
		"Staff,\nName,ZIP\rAnn,10115":      "Sheet1: 'Staff' / 'Name' 'ZIP' / 'Ann' '10115'",
		"|a|b|\n|-|-|\n|1|2|3|":            "Sheet1: 'a' 'b' / 1 2 3",
		"# of items,Name\n2,Tea":           "Sheet1: '# of items' 'Name' / 2 'Tea'",

		"# X\n|a|\n|-|\n|**1**|\n# Y\nNote\n\n|b|\n|-|\n|p<br>q|\n# x\n|c|\n|-|": "X: 'a' / 1\nY: 'Note' / 'b' / 'p\nq'\nSheet3: 'x' / 'c'",
	} {
		if got := cells(t, made(t, "a.xlsx", content)); got != want {
			t.Errorf("%q became\n%s\nwant\n%s", content, got, want)
		}
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for _, c := range []struct{ name, content, cause string }{
		{"a.docx", " \n", "needs some text"},
		{"a.xlsx", "a,b\n1," + strings.Repeat("x", 40000), "cell B2"},
		{"a.xlsx", "Item, Sum\nTea, 3,50", "more cells than the header"},
		{"a.xlsx", "Item, Sum, Note\nTea, 3,50", "may be part of a number"},
		{"a.pdf", "Hello שלום", "U+05E9 'ש'"},
		{"a.pdf", strings.Repeat("|a", 21) + "|\n" + strings.Repeat("|-", 21) + "|", "over 20 columns"},
	} {
		if _, err := tryMake(c.name, c.content); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.cause)
		}
	}
}

func receipts(rows int) string {
	var all strings.Builder
	all.WriteString("# Чеки 收据\n\n| Day | Shop | Sum |\n|-|-|-:|\n")
	for i := range rows {
		fmt.Fprintf(&all, "| 2026-03-%02d | Лавка 商店 no%dx | %d.50 |\n", i%28+1, i, i)
	}
	return all.String()
}

func TestTheSameTextGivesTheSameBytes(t *testing.T) {
	for _, name := range []string{"a.xlsx", "a.docx", "a.pdf"} {
		if first, second := made(t, name, receipts(50)), made(t, name, receipts(50)); !bytes.Equal(first, second) {
			t.Errorf("%s differs", name)
		}
	}
}

func poppler(t *testing.T, file []byte, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skip("poppler, which reads the PDF, is not on PATH")
	}
	var faults strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(file), &faults
	out, err := cmd.Output()
	if err != nil || faults.Len() > 0 {
		t.Fatalf("%s: %v: %s", program, err, &faults)
	}
	return string(out)
}

func TestAPDFNeedsNoFontOfTheSystemForChinese(t *testing.T) {
	bare := func(content string) ([]byte, error) {
		return typeset([]block{{spans: []span{{text: content}}}}, newFontSet(nil))
	}
	file, err := bare("Счёт 电费账单，繁體。")
	must(t, err)
	if got := strings.Join(strings.Fields(poppler(t, file, "pdftotext", "-", "-")), " "); got != "Счёт 电费账单，繁體。" {
		t.Errorf("it reads %q", got)
	}
	poppler(t, file, "pdftoppm", "-r", "20", "-")
	if _, err := bare("Done 🎉"); err == nil || !strings.Contains(err.Error(), "U+1F389") {
		t.Errorf("got %v", err)
	}
}

func TestNothingFallsOffAPDFsPages(t *testing.T) {
	var many strings.Builder
	for char := range rune(600) {
		many.WriteRune('一' + char)
	}
	content := receipts(150) + "| a | " + strings.Repeat("tall ", 2000) + "| b |\n\n" + strings.Repeat("Q", 500) + "\n\n" + many.String()
	got := poppler(t, made(t, "a.pdf", content), "pdftotext", "-raw", "-", "-")
	for i := range 150 {
		if !strings.Contains(got, fmt.Sprintf("no%dx", i)) {
			t.Fatalf("row %d is missing", i)
		}
	}
	if strings.Count(got, "tall") != 2000 || strings.Count(got, "Q") != 500 || strings.Count(got, "Shop") < 4 ||
		!strings.Contains(strings.Join(strings.Fields(got), ""), many.String()) {
		t.Errorf("it reads %s", got)
	}
}

func parts(t *testing.T, file []byte) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	all := map[string]string{}
	for _, part := range archive.File {
		reader, err := part.Open()
		must(t, err)
		content, err := io.ReadAll(reader)
		must(t, err)
		all[part.Name] = string(content)
	}
	return all
}

func TestAddedRowsLeaveTheRestOfAWorkbook(t *testing.T) {
	book := open(t, made(t, "a.xlsx", "# Costs\n|Shop|Sum|Share|\n|-|-|-|\n|A|$1.50|10%|\n# Totals\n|All|\n|-|"))
	must(t, book.SetCellFormula("Totals", "A2", "SUM(Costs!B:B)"))
	must(t, book.MergeCell("Totals", "A3", "B4"))
	must(t, book.AddTable("Costs", &excelize.Table{Range: "A1:C2", Name: "Spent"}))
	must(t, book.AddChart("Costs", "F1", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Costs!$B$2:$B$2"}}}))
	must(t, book.AddComment("Costs", excelize.Comment{Cell: "A2", Text: "Closed on Monday"}))
	old, err := book.WriteToBuffer()
	must(t, err)
	add := func(file []byte, items ...string) []byte {
		added, err := addRows(file, Addition{items, 10})
		must(t, err)
		return added.Workbook
	}

	file := add(old.Bytes(), "B, 2, 5", "=C1, 3.125, 007")
	if !bytes.Equal(file, add(old.Bytes(), "B, 2, 5", "=C1, 3.125, 007")) {
		t.Error("a second try gives other bytes")
	}
	before, after := parts(t, old.Bytes()), parts(t, file)
	changing := []string{"xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/sharedStrings.xml", "xl/styles.xml", "xl/tables/table1.xml"}
	for name, content := range before {
		if after[name] != content && !slices.Contains(changing, name) {
			t.Errorf("%s has changed", name)
		}
	}
	tables, _ := open(t, file).GetTables("Costs")
	rows, _ := open(t, file).GetRows("Costs")
	if got := fmt.Sprintf("%s %v", tables[0].Range, rows[2:]); got != "A1:C4 [[B $2.00 5] [=C1 3.125 007]]" {
		t.Errorf("the table and its new rows are %s", got)
	}
	file = add(add(file, "Tea, green", "4,50", "1%"), "# totals", "checked")
	const want = "Costs: 'Shop' 'Sum' 'Share' / 'A' 1.5 0.1 / 'B' 2 5 / '=C1' 3.125 '007' / 'Tea, green' 4.5 0.01\n" +
		"Totals: 'All' / {SUM(Costs!B:B)} /  /  / 'checked'"
	if got := cells(t, file); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if _, err := addRows(file, Addition{[]string{"# June", "x"}, 10}); err == nil || !strings.Contains(err.Error(), `"Totals"`) {
		t.Errorf("a missing sheet: %v", err)
	}
}

func TestATableThatEndsInAnEmptyRowTakesInAllNewOnes(t *testing.T) {
	book := open(t, made(t, "a.xlsx", "Shop,Sum"))
	must(t, book.AddTable("Sheet1", &excelize.Table{Range: "A1:B2", Name: "Spent"}))
	old, err := book.WriteToBuffer()
	must(t, err)
	added, err := addRows(old.Bytes(), Addition{[]string{"A,1", "B,2", "C,3"}, 10})
	must(t, err)
	if tables, _ := open(t, added.Workbook).GetTables("Sheet1"); tables[0].Range != "A1:B4" {
		t.Errorf("the table is %s", tables[0].Range)
	}
}

func BenchmarkDocuments(b *testing.B) {
	for _, rows := range []int{10, 10000} {
		content := receipts(rows)
		for _, kind := range []string{"xlsx", "docx", "pdf"} {
			b.Run(fmt.Sprintf("%s/%d", kind, rows), func(b *testing.B) {
				for b.Loop() {
					made(b, "a."+kind, content)
				}
			})
		}
		b.Run(fmt.Sprintf("add/%d", rows), func(b *testing.B) {
			workbook := made(b, "a.xlsx", content)
			for b.Loop() {
				_, err := addRows(workbook, Addition{[]string{"2026-04-01, Market, 3.50"}, 200})
				must(b, err)
			}
		})
	}
}
