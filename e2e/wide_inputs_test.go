package e2e

import (
	"archive/zip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/quotedprintable"
	"slices"
	"strings"
)

var wideSeed = flag.Uint64("seed", 1, "chooses the inputs of BenchmarkWide")

// author makes up text and documents. As in a real language, few words are common and many are rare.
type author struct {
	*rand.Rand
	ranks *rand.Zipf
	words []string
}

func newAuthor() *author {
	a := &author{Rand: rand.New(rand.NewPCG(*wideSeed, 0)), words: make([]string, 30_000)}
	a.ranks = rand.NewZipf(a.Rand, 1.1, 3, uint64(len(a.words)-1))
	for i := range a.words {
		consonants, vowels := []rune("bdfgklmnprstv"), []rune("aeiou")
		if a.IntN(5) == 0 {
			consonants, vowels = []rune("бвдклмнпрст"), []rune("аеиоу")
		}
		for range 2 + a.IntN(3) {
			a.words[i] += string(consonants[a.IntN(len(consonants))]) + string(vowels[a.IntN(len(vowels))])
		}
	}
	return a
}

func (a *author) word() string { return a.words[a.ranks.Uint64()] }

func (a *author) sentence() string {
	words := make([]string, 4+a.IntN(10))
	for i := range words {
		words[i] = a.word()
	}
	return strings.Join(words, " ") + "."
}

func (a *author) lines(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = a.sentence()
	}
	return lines
}

// ending is lines, of which the last is the proof.
func (a *author) ending(n int) []string { return append(a.lines(n-1), proof) }

func (a *author) markdown(size int) string {
	blocks := []string{
		"## %[1]s\n\n%[2]s %[3]s", "%[2]s **%[1]s** %[3]s `%[1]s`", "- %[2]s\n  - *%[1]s*\n- %[3]s", "1. [%[1]s](https://example.com/a)\n2. %[2]s %[3]s",
		"> %[2]s\n> ~~%[1]s~~ %[3]s", "```\n%[1]s < %[2]s\n%[3]s\n```", "| %[1]s | n |\n|---|--:|\n| %[2]s | 1 |\n| %[3]s | 20 |",
	}
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, blocks[a.IntN(len(blocks))]+"\n\n", a.word(), a.sentence(), a.sentence())
	}
	return text.String()
}

func (a *author) csv(rows int) string {
	var file strings.Builder
	for i, line := range a.ending(rows) {
		fmt.Fprintf(&file, "%d;%s;%d,50;%s\r\n", i, a.word(), a.IntN(1000), line)
	}
	return file.String()
}

func (a *author) html(paragraphs int) string {
	var file strings.Builder
	for _, line := range a.ending(paragraphs) {
		fmt.Fprintf(&file, `<div><p><b>%s</b> %s <a href="/a">%s</a></p></div>`, a.word(), line, a.word())
	}
	return "<!doctype html><body>" + file.String()
}

// pdf has forty lines on each page.
func (a *author) pdf(pages int) string { return pdfOf(a.ending(40 * pages)) }

// pdfOf puts forty lines of ASCII on each page.
func pdfOf(lines []string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids, file, index strings.Builder
	pages := slices.Collect(slices.Chunk(lines, 40))
	for _, page := range pages {
		stream := "BT /F 6 Tf 16 TL 50 780 Td (" + strings.Join(page, ")' (") + ")' ET"
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(stream), stream))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids.String())
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file.String() + fmt.Sprintf("xref\n0 %[1]d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, &index, file.Len())
}

// office packs the parts of a DOCX, an XLSX or an OpenDocument file. A builder takes all that is written.
func office(parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, _ := archive.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_ = archive.Close()
	return file.String()
}

// docx begins a numbered list in every ten paragraphs, each with its own design, as Word does.
func (a *author) docx(paragraphs int) string {
	var body, designs, lists strings.Builder
	for i, line := range a.ending(paragraphs) {
		if i%10 == 0 {
			fmt.Fprintf(&designs, `<w:abstractNum w:abstractNumId="%d"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%%1."/></w:lvl></w:abstractNum>`, i)
			fmt.Fprintf(&lists, `<w:num w:numId="%d"><w:abstractNumId w:val="%d"/></w:num>`, i+1, i)
		}
		body.WriteString("<w:p>")
		if i%10 < 5 {
			fmt.Fprintf(&body, `<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="%d"/></w:numPr></w:pPr>`, i-i%10+1)
		}
		fmt.Fprintf(&body, `<w:r><w:rPr><w:b/></w:rPr><w:t>%s </w:t></w:r><w:r><w:t>%s</w:t></w:r></w:p>`, a.word(), line)
	}
	return office(map[string]string{
		"word/document.xml":  `<w:document xmlns:w="w"><w:body>` + body.String() + "</w:body></w:document>",
		"word/numbering.xml": `<w:numbering xmlns:w="w">` + designs.String() + lists.String() + "</w:numbering>",
	})
}

// xlsx has a number, a date, a price and a shared string in each row.
func (a *author) xlsx(rows int) string {
	const (
		sheets    = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	)
	var cells, texts strings.Builder
	for i, line := range a.ending(rows) {
		fmt.Fprintf(&texts, "<si><t>%s</t></si>", line)
		fmt.Fprintf(&cells, `<row r="%[1]d"><c r="A%[1]d"><v>%[1]d</v></c><c r="B%[1]d" s="1"><v>%[2]d</v></c><c r="C%[1]d" s="2"><v>%[3]g</v></c><c r="D%[1]d" t="s"><v>%[4]d</v></c></row>`,
			i+1, 46000+a.IntN(999), a.Float64()*9999, i)
	}
	return office(map[string]string{
		"_rels/.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="a" Type="` + relations + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": "<workbook" + sheets + ` xmlns:r="` + relations + `"><sheets><sheet name="Costs" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="a" Type="` + relations + `/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="b" Type="` + relations + `/styles" Target="styles.xml"/>` +
			`<Relationship Id="c" Type="` + relations + `/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
		"xl/styles.xml":            "<styleSheet" + sheets + `><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml":     "<sst" + sheets + ">" + texts.String() + "</sst>",
		"xl/worksheets/sheet1.xml": "<worksheet" + sheets + "><sheetData>" + cells.String() + "</sheetData></worksheet>",
	})
}

// openDocument has the style "b", which is bold.
func openDocument(kind, body string) string {
	return office(map[string]string{
		"mimetype": "application/vnd.oasis.opendocument." + kind,
		"content.xml": `<office:document-content><office:automatic-styles><style:style style:name="b" style:family="text">` +
			`<style:text-properties fo:font-weight="bold"/></style:style></office:automatic-styles>` +
			"<office:body><office:" + kind + ">" + body + "</office:" + kind + "></office:body></office:document-content>",
	})
}

func (a *author) odt(paragraphs int) string {
	var body strings.Builder
	for _, line := range a.ending(paragraphs) {
		fmt.Fprintf(&body, `<text:p><text:span text:style-name="b">%s</text:span> %s</text:p>`, a.word(), line)
	}
	return openDocument("text", body.String())
}

// ods has the columns of xlsx.
func (a *author) ods(rows int) string {
	const cell = `<table:table-cell office:value-type="%s" office:%s="%[3]s"><text:p>%[3]s</text:p></table:table-cell>`
	var body strings.Builder
	for i, line := range a.ending(rows) {
		fmt.Fprintf(&body, "<table:table-row>"+cell, "float", "value", fmt.Sprint(i+1))
		fmt.Fprintf(&body, cell, "date", "date-value", fmt.Sprint("2026-03-", 10+a.IntN(20)))
		fmt.Fprintf(&body, cell, "float", "value", fmt.Sprintf("%.2f", a.Float64()*9999))
		fmt.Fprintf(&body, `<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell></table:table-row>`, line)
	}
	return openDocument("spreadsheet", `<table:table table:name="Costs">`+body.String()+"</table:table>")
}

func (a *author) eml(lines int) string {
	var body strings.Builder
	encoder := quotedprintable.NewWriter(&body)
	_, _ = io.WriteString(encoder, strings.Join(a.ending(lines), "\n"))
	_ = encoder.Close()
	return "From: ann@people.example\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n" + body.String()
}
