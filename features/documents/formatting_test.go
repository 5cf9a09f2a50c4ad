package documents

import (
	"errors"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// wantBody compares all but the line that names the place.
func wantBody(t *testing.T, content []byte, wanted string) {
	t.Helper()
	got, err := extract(content, requestFor(input{}))
	_, body, _ := strings.Cut(got, "\n")
	want(t, body, err, wanted)
}

func TestWordKeepsWhatChangesMeaning(t *testing.T) {
	run := func(properties, text string) string { return "<r><rPr>" + properties + "</rPr><t>" + text + "</t></r>" }
	field := func(data string) string { return "<r><fldChar><ffData>" + data + "</ffData></fldChar></r>" }
	const raised = `<vertAlign val="superscript"/>`
	const styles = `<styles><style styleId="Void"><rPr><strike/></rPr></style><style styleId="Old"><basedOn val="Void"/></style></styles>`
	for wanted, paragraph := range map[string]string{
		"10⁻¹² m":   run("", "10") + run(raised, "-1") + run(raised, "2 ") + run("", "m"),
		"H₂O":       run("", "H") + run(`<position val="-2"/><sz val="16"/>`, "2") + run("", "O"),
		"~~900~~ 9": run("<dstrike/>", "9") + run(`<rStyle val="Old"/>`, "00") + run(`<strike val="0"/>`, " 9"),
		"~~no~~ ok": `<pPr><pStyle val="Old"/></pPr>` + run("", "no ") + run(`<strike val="false"/>`, "ok"),
		"1 1/2 cup": run("", "1") + "<oMath><f><num><t>1</t></num><den><t>2</t></den></f></oMath>" + run("", " cup"),
		"³√(x+1)":   "<oMath><rad><deg><t>3</t></deg><e><t>x+1</t></e></rad></oMath>",
		"(a+b)^(n)": "<oMath><sSup><e><d><e><t>a+b</t></e></d></e><sup><t>n</t></sup></sSup></oMath>",
		"3/4":       `<r><instrText>EQ \f(3,</instrText></r><r><instrText>4)</instrText></r><r><fldChar/></r>`,
		"5 μg ☑":    run("", "5 ") + run(`<rFonts ascii="Symbol"/>`, "m") + run("", "g ") + `<r><sym font="Wingdings" char="F0FE"/></r>`,
		"[x] a [ ]": field(`<checkBox><default val="0"/><checked/></checkBox>`) +
			run("", "a") + field(`<checkBox><default val="0"/></checkBox>`),
		"[M]": field(`<ddList><result val="1"/><listEntry val="S"/><listEntry val="M"/></ddList>`),
		"[x] Paid": `<sdt><sdtPr><checkbox><checked val="1"/></checkbox></sdtPr><sdtContent>` + run("", "☒") +
			"</sdtContent></sdt>" + run("", "Paid"),

		"[not filled in: Your name]": "<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>" + run("", "Your name") + "</sdtContent></sdt>",
		"[hidden: draft]":            run("<vanish/>", "draft"),
	} {
		wantBody(t, zipped(t, "word/styles.xml", styles, "word/document.xml", "<p>"+paragraph+"</p>"), wanted)
	}
}

func TestHTMLKeepsWhatChangesMeaning(t *testing.T) {
	for _, c := range []struct{ page, wanted string }{
		{`<span style="TEXT-DECORATION: line-through">40</span> 35`, "~~40~~ 35"},
		{`<style>p .a{text-decoration-line:line-through} .a.b.c{text-decoration:none}</style>
			<p><u class=a>1</u> <u class="a b c">2`, "~~1~~ 2"},
		{`<s><table><tr><td>a<td>b</table></s>`, "| ~~a~~ | ~~b~~ |"},
		{`<ol type=a start=4><li>x<li value=9>y</ol>`, "- (d) x\n- (i) y"},
		{`<style>.a{top:-0.33em;vertical-align:baseline}</style>10<span class=a style=position:relative>6</span>
			H<span style="position:relative;top:.3em">2</span>O <span class=a>7</span>`, "10⁶ H₂O 7"},
		{`<ol reversed><li>x<li>y</ol>`, "- (2) x\n- (1) y"},
		{`<code>a <del>b</del></code>`, "`a ~~b~~`"},
		{`10<sup>6</sup> H<sub>2</sub>O x<span style="vertical-align:super">n</span>`, "10⁶ H₂O x^(n)"},
		{`Fact<sup><a href="#n">1</a></sup>`, "Fact^([1](#n))"},
		{`2<math><mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow></mfrac></math>`, "2 1/(a+1)"},
		{`<span class=katex><math><msup><mi>x</mi><mn>2</mn></msup><annotation>x^2</annotation></math><i>x2</i></span>`, "x²"},
		{`<input type=checkbox checked>Milk <input type=radio>Tea`, "[x] Milk [ ] Tea"},
		{`Name: <input value=Ilse><input type=password value=x> <select><option>S<option selected>M</select>`, "Name: [Ilse] [M]"},
		{`<table><tr><td rowspan=2>a<td colspan=2>b|c<tr><td><td><i class="fa fa-check"></i></table>`, "| a | b\\|c | ← |\n| ↑ |  | ✓ |"},
		{`<table role=presentation><tr><td>3<td>4</table>`, "3\n\n4"},
	} {
		wantBody(t, []byte("<html>"+c.page), c.wanted)
	}
}

func TestASheetKeepsWhatChangesMeaning(t *testing.T) {
	const sheet = "Sheet1"
	book := excelize.NewFile()
	struck, struckErr := book.NewStyle(&excelize.Style{Font: &excelize.Font{Strike: true}})
	ticks, ticksErr := book.NewStyle(&excelize.Style{Font: &excelize.Font{Family: "Wingdings"}})
	rule, ruleErr := book.NewConditionalStyle(&excelize.Style{Font: &excelize.Font{Strike: true}})
	if err := errors.Join(struckErr, ticksErr, ruleErr,
		book.SetCellInt(sheet, "A1", 900), book.SetCellStyle(sheet, "A1", "A1", struck),
		book.SetCellRichText(sheet, "B1", []excelize.RichTextRun{
			{Text: "10"}, {Text: "6", Font: &excelize.Font{VertAlign: "superscript"}}, {Text: " old", Font: &excelize.Font{Strike: true}},
		}),
		book.SetCellStr(sheet, "C1", "ü"), book.SetCellStyle(sheet, "C1", "C1", ticks),
		book.AddFormControl(sheet, excelize.FormControl{Cell: "B2", Type: excelize.FormControlCheckBox, Text: "Paid", Checked: true}),
		book.SetConditionalFormat(sheet, "A1:A9", []excelize.ConditionalFormatOptions{{Type: "formula", Criteria: "$D1=1", Format: &rule}}),
	); err != nil {
		t.Fatal(err)
	}
	wantBody(t, saved(t, book), `Struck out by a rule, and not marked here: A1:A9 where $D1=1
1 | ~~900~~ | 10⁶ ~~old~~ | ✓ |
2 |  | [x] Paid |`)
}

func TestAChartShowsDatesAsDates(t *testing.T) {
	for format, wanted := range map[string]string{
		`yyyy\-mm\-dd`: "2027-01-05", "d/m": "2027-01-05", "h:mm": "09:00:00", "m/d/yy h:mm": "2027-01-05 09:00:00",
		"General": "46392.375", `[Red]0" d"`: "46392.375",
	} {
		chart := "<chartSpace><ser><val><formatCode>" + format + `</formatCode><pt idx="0"><v>46392.375</v></pt></val></ser></chartSpace>`
		wantBody(t, zipped(t, "word/document.xml", `<p><chart r:id="c"/></p>`, "word/chart.xml", chart,
			"word/_rels/document.xml.rels", `<Relationships><Relationship Id="c" Target="chart.xml"/></Relationships>`,
		), "[chart: untitled]\n|  | "+wanted+" |")
	}
}
