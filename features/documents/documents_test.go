package documents

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

var cacheDir string

// The test binary is its own worker.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != Parser.Subcommand {
		cacheDir, _ = os.MkdirTemp("", "documents-")
		m.Run()
		os.RemoveAll(cacheDir)
	} else if Parser.Serve() != nil {
		os.Exit(1)
	}
}

func requestFor(in input) request {
	return request{input: in, Extension: filepath.Ext(in.Path), CacheDir: cacheDir, PageBytes: 16 << 10, UnpackedMiB: 200, MIMEDepth: 32}
}

// extract does a worker's job in this process.
func extract(content []byte, req request) (string, error) {
	doc, err := parse(content, req)
	if err != nil {
		return "", err
	}
	e, err := doc.excerpt(req.input, req.PageBytes)
	return e.show(nil), err
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// read calls the action, on a fixture unless there is content.
func read(t testing.TB, in input, content []byte) (string, error) {
	t.Helper()
	if content == nil {
		content = fixture(t, in.Path)
	}
	env := action.Env{Folder: workdir.Folder{Dir: t.TempDir(), MaxFile: 50 << 20, Marks: workdir.Marks{}}, PageBytes: 64 << 10, Say: text.For("")}
	if err := os.WriteFile(filepath.Join(env.Folder.Dir, in.Path), content, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := Reader{nil, cacheDir, 200, 32}.read(t.Context(), env, in)
	if err == nil && !out.From.IsOutside() {
		t.Error("a document's text is not marked as outside text")
	}
	return out.Text, err
}

func want(t testing.TB, got string, err error, wanted string) {
	t.Helper()
	if err != nil || got != wanted {
		t.Errorf("got (error %v)\n%s\nwant\n%s", err, got, wanted)
	}
}

func wantFault(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func zipped(t testing.TB, namesAndContents ...string) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for i := 0; i < len(namesAndContents); i += 2 {
		file, _ := writer.Create(namesAndContents[i])
		fmt.Fprint(file, namesAndContents[i+1])
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// Each file in testdata/read is what the fixture of that name must read as.
func TestReadsWhatLibreOfficeSaved(t *testing.T) {
	expected, _ := filepath.Glob("testdata/read/*.txt")
	if len(expected) < 12 {
		t.Fatalf("only %d expected texts", len(expected))
	}
	for _, path := range expected {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		t.Run(name, func(t *testing.T) {
			got, err := read(t, input{Path: name}, nil)
			want(t, got+"\n", err, string(fixture(t, "read/"+name+".txt")))
		})
	}
}

func TestTellsTheFormatByContent(t *testing.T) {
	for name, start := range map[string]string{"ru.pdf": "[PDF", "ru.docx": "[DOCX", "ru.xlsx": "[XLSX"} {
		if got, err := read(t, input{Path: "wrong.csv"}, fixture(t, name)); !strings.HasPrefix(got, start) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	got, err := read(t, input{Path: "export.xls"}, []byte("<html><meta charset=windows-1251><script>x()</script><h1>\xd1\xe0\xe4</h1>"))
	want(t, got, err, "[HTML, line 1 of 1]\n# Сад")
	got, err = read(t, input{Path: "cars"}, []byte("BMW, 3\r\nAudi, 4\r\n"))
	want(t, got, err, "[Text, lines 1-2 of 2]\nBMW, 3\nAudi, 4")
}

func TestKeepsTheCellsOfHTMLTablesApart(t *testing.T) {
	got, err := extract([]byte(`<table><tr><th>a<th>b<tr><td><td>2</table>
		<table><tr><td><ul><li>one</ul><tr><td>3<td>4</table><img alt=logo src="data:image/png;base64,AAAA">`), requestFor(input{}))
	want(t, got, err, "[HTML, lines 1-8 of 8]\n| a | b |\n|---|---|\n|  | 2 |\n\n| - one |\n| 3 | 4 |\n\n![logo](embedded)")
}

func TestReadsARange(t *testing.T) {
	got, err := read(t, input{Path: "en.pdf", From: 2, To: 9}, nil)
	want(t, got, err, "[PDF, page 2 of 2]\n--- page 2 ---\nThe second page is short.")
	got, err = read(t, input{Path: "ru.csv", From: 4, To: 4}, nil)
	want(t, got, err, "[CSV, row 4 of 6]\n4 | Яблоки | 12 | 3,50 | 04.03.2026 |")
	_, err = read(t, input{Path: "en.csv", From: 7}, nil)
	wantFault(t, err, "it has rows 1-6")
}

func TestSaysWhyAFileCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		name, fault string
		content     []byte
	}{
		{"scan.pdf", "probably a scan", nil},
		{"locked.pdf", "encrypted", nil},
		{"locked.xlsx", "encrypted", lockedBook(t)},
		{"en.doc", "old format, DOC", nil},
		{"en.xls", "old format, XLS", nil},
		{"cut.pdf", "damaged", fixture(t, "en.pdf")[:300]},
		{"cut.docx", "damaged", fixture(t, "en.docx")[:3000]},
		{"a.zip", "a zip archive", zipped(t, "a.txt", "a")},
		{"a.bin", "format is unknown", []byte{1, 0, 2, 0xff}},
		{"a.png", "view_image", []byte("\x89PNG\r\n\x1a\n")},
		{"a.odp", "ODP", zipped(t, "mimetype", odfType+"presentation")},
		{"a.odg", "other than ODT or ODS", zipped(t, "mimetype", odfType+"graphics")},
		{"a.odt", "damaged", zipped(t, "mimetype", odfType+"text")},
		{"cut.ods", "damaged", zipped(t, "mimetype", odfType+"spreadsheet", odfContent, "<table><table-row><table-cell>")},
		{"locked.odt", "encrypted", zipped(t, "mimetype", odfType+"text", "META-INF/manifest.xml", "<m><e><encryption-data/></e></m>")},
		{"pgp.eml", "encrypted mail", []byte("Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nx\n--b--")},
		{"smime.eml", "encrypted mail", []byte("Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nx")},
		{"a.xlsb", "XLSB", zipped(t, "xl/workbook.bin", "")},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := read(t, input{Path: c.name}, c.content)
			wantFault(t, err, c.fault)
		})
	}
}

func TestRefusesWhatUnpacksPastTheLimit(t *testing.T) {
	content := zipped(t, "word/document.xml", "<p><t>Fits</t></p>"+strings.Repeat(" ", 2<<20))
	req := requestFor(input{})
	got, err := extract(content, req)
	want(t, got, err, "[DOCX, line 1 of 1]\nFits")
	req.UnpackedMiB = 2
	_, err = extract(content, req)
	wantFault(t, err, "2 MiB (limits.unpacked_mib)")
}

// pdfOf has a page for each text.
func pdfOf(pages ...string) []byte {
	file := []byte("%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n")
	var kids string
	for i, page := range pages {
		stream := "BT /F 8 Tf 16 TL 50 780 Td (" + strings.ReplaceAll(page, "\n", ")' (") + ")' ET"
		kids += fmt.Sprintf("%d 0 R ", 3+2*i)
		file = fmt.Appendf(file, "%d 0 obj<</Type/Page/Parent 2 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/Contents %d 0 R>>endobj\n"+
			"%[2]d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 3+2*i, 4+2*i, len(stream), stream)
	}
	return fmt.Appendf(file, "2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\ntrailer<</Root 1 0 R>>\n", len(pages), kids)
}

func TestARangeShowsNoPartOfASecret(t *testing.T) {
	line := strings.Repeat("QZJX", 16)
	start, end := "-----BEGIN PRIVATE "+"KEY-----\n"+line, line+"\n-----END PRIVATE KEY-----\nafter"
	for name, content := range map[string][]byte{
		"a.txt":  []byte(start + "\n" + end),
		"a.docx": zipped(t, "word/document.xml", "<p><t>"+start+"\n"+end+"</t></p>"),
		"a.pdf":  pdfOf(start, end),
	} {
		for _, in := range []input{{}, {From: 2}, {Offset: 20}} {
			in.Path = name
			if got, err := read(t, in, content); err != nil || strings.Contains(got, "QZJX") || !strings.Contains(got, "after") {
				t.Errorf("%+v: %q, %v", in, got, err)
			}
		}
	}
}

func TestNumbersClausesAndKeepsMergedCellsInPlace(t *testing.T) {
	item := func(level int, text string) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="5"/></numPr></pPr><t>%s</t></p>`, level, text)
	}
	got, err := extract(zipped(t,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="1">
			<lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
			</abstractNum><num numId="5"><abstractNumId val="1"/></num></numbering>`,
		"word/document.xml", "<body>"+item(0, "Rent")+item(1, "Due")+item(1, "Late")+item(0, "Keys")+item(1, "Lost")+`<tbl>
			<tr><tc><tcPr><vMerge val="restart"/></tcPr><t>Flat</t></tc><tc><tcPr><gridSpan val="2"/></tcPr><t>Both</t></tc></tr>
			<tr><tc><tcPr><vMerge/></tcPr></tc><tc/><tc><t>9</t></tc></tr></tbl></body>`), requestFor(input{}))
	want(t, got, err, "[DOCX, lines 1-8 of 8]\nIV. Rent\nIV(a) Due\nIV(b) Late\nV. Keys\nV(a) Lost\n\n| Flat | Both | ← |\n| ↑ |  | 9 |")
}

var pointer = regexp.MustCompile(`\[It goes on: call read_document with from (\d+)(?:, offset (\d+))?\]$`)

func TestFollowingThePointersYieldsEverythingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var whole string
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 400), 1, 20).Draw(t, "lengths") {
			whole += strings.Repeat("aя果", n) + strconv.Itoa(n) + "\n"
		}
		req := requestFor(input{})
		req.PageBytes = rapid.IntRange(512, 4096).Draw(t, "size")
		var seen string
		for {
			page, err := extract([]byte(whole), req)
			if err != nil || len(page) > req.PageBytes || !utf8.ValidString(page) {
				t.Fatalf("%d bytes, %v", len(page), err)
			}
			_, body, _ := strings.Cut(page, "\n")
			seen += pointer.ReplaceAllString(body, "")
			next := pointer.FindStringSubmatch(page)
			if next == nil {
				break
			}
			req.From, _ = strconv.Atoi(next[1])
			req.Offset, _ = strconv.Atoi(cmp.Or(next[2], "0"))
		}
		if strings.ReplaceAll(seen, "\n", "") != strings.ReplaceAll(whole, "\n", "") {
			t.Fatal("the pages do not add up to the text")
		}
	})
}

func FuzzOwnParsers(f *testing.F) {
	f.Add("a;b\n\"1\n2\";3,5\n")
	f.Add(`<p><pPr><numPr><ilvl val="1"/></numPr></pPr><t>a</t></p>`)
	f.Add(`<worksheet><sheetData><row r="2"><c r="B2"><v>-1</v></c></row></sheetData><mergeCell ref="A1:B2"/></worksheet>`)
	f.Add(`<table><tr><td rowspan="2"><s>a</s><sup>1</sup></td></tr><math><mfrac><mn>1</mn></mfrac></math></table>`)
	f.Fuzz(func(t *testing.T, content string) {
		req := requestFor(input{Path: "a.csv"})
		for _, file := range [][]byte{
			bookOf(t, content), []byte("sep=;\n" + content), []byte("a" + content), []byte("<html>" + content), showOf(t, content),
			zipped(t, "word/document.xml", content, "word/numbering.xml", content, "word/styles.xml", content),
		} {
			if page, err := extract(file, req); err == nil && (len(page) > req.PageBytes || !utf8.ValidString(page)) {
				t.Errorf("a bad page: %q", page)
			}
		}
	})
}

func TestOnlyErrorsFromADocumentsContentAreOutsideText(t *testing.T) {
	env := action.Env{Folder: workdir.Folder{Dir: t.TempDir(), MaxFile: 10, Marks: workdir.Marks{}}, Say: text.For("")}
	for name, content := range map[string]string{"large.txt": "more than ten bytes", "a.rtf": `{\rtf`} {
		if err := os.WriteFile(filepath.Join(env.Folder.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, outside := range map[string]bool{"missing.pdf": false, "../a.pdf": false, ".": false, "large.txt": false, "a.rtf": true} {
		_, err := Reader{nil, cacheDir, 200, 32}.read(t.Context(), env, input{Path: name})
		if err == nil || trust.OfError(err).IsOutside() != outside {
			t.Errorf("%s: got %v, want an error with outside=%t", name, err, outside)
		}
	}
}
