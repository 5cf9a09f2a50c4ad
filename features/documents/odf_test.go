package documents

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

const odfTestStyles = `<font-face-decls><font-face name="F1" font-family="'Wingdings'"/></font-face-decls><automatic-styles>
	<style name="Void" display-name="Is void" family="table-cell"><text-properties text-line-through-style="solid"/></style>
	<style name="Void" family="paragraph"><text-properties text-line-through-style="solid"/></style>
	<style name="Old" family="paragraph" parent-style-name="Void"/>
	<style name="Loop" family="paragraph" parent-style-name="Loop"/>
	<style name="Unnumbered" family="paragraph" list-style-name=""/>
	<style name="Kept" family="text"><text-properties text-line-through-style="none"/></style>
	<style name="Up" family="text"><text-properties text-position="33% 58%"/></style>
	<style name="Down" family="text"><text-properties text-position="sub 58%"/></style>
	<style name="Level" family="text"><text-properties text-position="0% 100%"/></style>
	<style name="Gone" family="text"><text-properties display="none"/></style>
	<style name="Sign" family="text"><text-properties font-name="F1"/></style>
	<style name="Gone" family="table"><table-properties display="false"/></style>
	<outline-style name="Outline"><outline-level-style level="1" num-format="I" num-suffix="."/></outline-style>
	<list-style name="Law"><list-level-style-number level="1" num-format="1" num-prefix="§" start-value="4"/>
		<list-level-style-number level="2" num-format="a" display-levels="2" num-suffix=")"/></list-style>
	<list-style name="Done"><list-level-style-bullet level="1" bullet-char="☑"/><list-level-style-bullet level="2" bullet-char="•"/></list-style>
	</automatic-styles>`

func odfOf(t testing.TB, kind, body string, parts ...string) []byte {
	content := "<content>" + odfTestStyles + "<body>" + body + "</body></content>"
	return zipped(t, append(parts, "mimetype", odfType+kind, odfContent, content)...)
}

var odtCases = []struct{ body, wanted string }{
	{`<p>10<span style-name="Up">-1</span><span style-name="Up">2</span> H<span style-name="Down">2</span>O<span style-name="Level">3</span></p>`,
		"10⁻¹² H₂O3"},
	{`<p style-name="Old">900 <span style-name="Kept">950</span></p>`, "~~900~~ 950"},
	{"<p style-name='Loop'>a\n\t b<s c='999999999'/>c<tab/>d<line-break/>*e*</p>", "a b c\td\n*e*"},
	{`<p><span style-name="Sign">þ</span> <span style-name="Gone">draft</span></p><section display="none"><p>old</p></section>`,
		"☑ [hidden: draft]\n[hidden: old]"},
	{`<h outline-level="1">A</h><h outline-level="1" style-name="Unnumbered">B</h><h outline-level="2">C</h><h outline-level="1">D</h>`,
		"# I. A\n# B\n## C\n# II. D"},
	{`<list id="l" style-name="Law"><list-item><p>A</p><p>more</p><list><list-item><p>B</p></list-item></list></list-item></list>
		<list style-name="Law"><list-header><p>Anew</p></list-header><list-item start-value="9"><p>C</p></list-item></list>
		<list style-name="Law" continue-numbering="true"><list-item><p>D</p></list-item></list>
		<list style-name="Law" continue-list="l"><list-item><list><list-item><p>E</p></list-item></list></list-item>
		<list-item><p>F</p></list-item></list>`, "§4 A\nmore\n4.a) B\nAnew\n§9 C\n§10 D\n4.b) E\n§5 F"},
	{`<list style-name="Done"><list-item><p>A</p><list><list-item><p>B</p></list-item></list></list-item></list>`, "☑ A\n  - B"},
	{`<table><table-header-rows><table-row><table-cell number-columns-spanned="2"><p>A</p><p>a|b</p></table-cell><covered-table-cell/>
		<table-cell/></table-row></table-header-rows><table-row number-rows-repeated="2"><covered-table-cell number-columns-repeated="2"/>
		<table-cell><p>1</p></table-cell></table-row><table-row number-rows-repeated="1000000"><table-cell/></table-row></table>`,
		"| A<br>a\\|b | ← |  |\n| ↑ | ↑ | 1 |\n| ↑ | ↑ | 1 |\n|  |"},
	{`<table><table-row number-rows-repeated="9000"><table-cell><p>a</p></table-cell></table-row></table>`,
		"| a |\n(the row above stands 9000 times)"},
	{`<p style-name="Old">5<annotation><creator>Editor</creator><date>2026</date><p>Why?</p></annotation><note note-class="endnote">
		<note-citation>i</note-citation><note-body><p>Net.</p></note-body></note></p>`,
		"~~5~~[comment by Editor: Why?] [^endnote1]\n\n[^endnote1]: Net."},
	{`<forms><form><checkbox id="a" current-state="checked" label="Paid"/><radio id="b"/><text id="c" name="Plate" current-value="KX 4471"/>
		<listbox id="d" name="Size"><option label="S"/><option label="M" current-selected="true"/></listbox>
		<password id="e" current-value="x"/></form></forms>
		<p><control control="a"/><control control="b"/><control control="c"/><control control="d"/><control control="e"/></p>`,
		"[x] Paid [ ] [Plate: KX 4471] [Size: M]"},
	{`<p><fieldmark type="vnd.oasis.opendocument.field.FORMCHECKBOX"><param name="Checkbox_Checked" value="true"/></fieldmark>a
		<content-control checkbox="true">☐</content-control> <placeholder>Name</placeholder></p>`, "[x] a [ ] [not filled in: Name]"},
	{`<tracked-changes><changed-region id="d"><deletion><change-info><creator>Editor</creator></change-info></deletion></changed-region>
		</tracked-changes><p>Pay <change-start change-id="d"/>not</p><p>yet <change-end change-id="d"/>now</p>`,
		"Tracked changes are shown as accepted, and listed at the end.\nPay\nnow\n\nTracked changes:\n- Editor deleted: ~~not yet~~"},
	{`<p>A<frame><image/><title>Logo</title></frame><frame><object-ole/><image/></frame></p>`,
		"It has pictures, which may be scans. What they show is not read.\nA [embedded object: not read]"},
}

func TestODTKeepsWhatChangesMeaning(t *testing.T) {
	for _, c := range odtCases {
		wantBody(t, odfOf(t, "text", c.body), c.wanted)
	}
}

func TestODTReadsItsOtherParts(t *testing.T) {
	wantBody(t, odfOf(t, "text-template", `<p>Add 1<frame><object href="./Object 1"/><image/></frame> cup<frame><object href="C/"/></frame></p>`,
		"Object 1/content.xml", `<?xml version="1.0"?><math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac>
			<annotation>1 over 2</annotation></semantics></math>`,
		"C/content.xml", `<c><body><chart><chart><title><p>Yield</p></title><table><table-row><table-cell><p>May</p></table-cell>
			<table-cell value="3"><p>3</p><g><desc>A1</desc></g></table-cell></table-row></table></chart></chart></body></c>`,
		"styles.xml", `<s><master-styles><page><header><p>Draft</p></header><header-left display="false"><p>Unused</p></header-left>
			<footer><p>End</p></footer></page></master-styles></s>`,
	), "Draft\n\nAdd 1 1/2 cup\n[chart: Yield]\n| May | 3 |\n\nEnd")
	_, err := extract(odfOf(t, "text", "<p><frame><image/></frame></p>"), requestFor(input{}))
	wantFault(t, err, "probably a scan")
}

const odsSheets = `<tracked-changes><cell-content-change><cell-address column="1" row="0" table="1"/>
		<change-info><creator>Editor</creator></change-info><previous><change-track-table-cell value="30"/></previous>
	</cell-content-change></tracked-changes>
	<table name="Old" style-name="Gone"><table-row><table-cell><p>stale</p></table-cell></table-row></table>
	<table name="Costs"><shapes><custom-shape z-index="0"><p>Draft</p></custom-shape></shapes>
	<table-column/><table-column default-cell-style-name="Void"/><table-column visibility="collapse" number-columns-repeated="2"/>
	<table-row><table-cell number-columns-repeated="3" value="7"><p>7,00 €</p></table-cell><table-cell number-columns-repeated="16381"/></table-row>
	<table-row-group><table-row visibility="filter" number-rows-repeated="2">
		<table-cell><annotation><p>Ask</p></annotation><p>m<span style-name="Up">2</span></p></table-cell></table-row></table-row-group>
	<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16384"/></table-row>
	<table-row><table-cell number-columns-spanned="2" date-value="2026-03-04"/><covered-table-cell style-name="Default"><p>under</p>
		</covered-table-cell><table-cell formula="of:=[.A1]"/></table-row>
	<table-row number-rows-repeated="99999999999"><table-cell number-columns-repeated="99999999999"/></table-row>
	<conditional-formats><conditional-format target-range-address="Costs.A1:Costs.A9"><condition apply-style-name="Is void" value="&gt;5"/>
	</conditional-format></conditional-formats></table>`

func TestODSKeepsWhatChangesMeaning(t *testing.T) {
	book := odfOf(t, "spreadsheet", odsSheets)
	got, err := extract(book, requestFor(input{}))
	want(t, got, err, `[ODS sheet "Costs", rows 1-1000004 of 1000004]
Hidden columns, shown here: C:D
Struck out by a rule, and not marked here: Costs.A1:Costs.A9 where >5
Sheets: "Old" (hidden), "Costs"
← and ↑ continue a merged cell.
Over the sheet: Draft
Tracked changes are shown as accepted.
- Editor changed B1, which was ~~30~~
1 | 7,00 € | ~~7,00 €~~ | 7,00 € |
2 (hidden) | m² [comment: Ask] |
3 (hidden) | m² [comment: Ask] |
1000004 | 2026-03-04 | ← [hidden: under] | =[.A1] (formula with no saved value) |`)
	if got, err = extract(book, requestFor(input{Sheet: "old"})); !strings.HasSuffix(got, "\n1 | stale |") {
		t.Errorf("the hidden sheet is %q, %v", got, err)
	}
	got, err = extract(book, requestFor(input{Sheet: "May"}))
	want(t, got, err, "[ODS has no sheet \"May\"; its sheets, line 1 of 1]\n\"Old\" (hidden), \"Costs\"")
}

func TestRepeatedRowsTakeNoMemory(t *testing.T) {
	for _, cell := range []string{`<table-cell number-columns-repeated="16384"/>`, "<table-cell><p>a</p></table-cell>"} {
		book := odfOf(t, "spreadsheet", `<table><table-row number-rows-repeated="1048576">`+cell+"</table-row></table>")
		allocations := testing.AllocsPerRun(1, func() {
			if _, err := parse(book, requestFor(input{})); err != nil {
				t.Error(err)
			}
		})
		if allocations > 2000 {
			t.Errorf("rows of %s took %v allocations", cell, allocations)
		}
	}
}

func FuzzOpenDocument(f *testing.F) {
	f.Add(odsSheets)
	for _, c := range odtCases {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, kind := range []string{"text", "spreadsheet"} {
			if got, err := extract(odfOf(t, kind, body), requestFor(input{})); err == nil && !utf8.ValidString(got) {
				t.Errorf("as %s it reads %q", kind, got)
			}
		}
	})
}

func BenchmarkOpenDocument(b *testing.B) {
	row := "<table-row>" + strings.Repeat(`<table-cell value="12.5"><p>12.50</p></table-cell>`, 8) + "</table-row>"
	paragraph := "<p>" + strings.Repeat(`The limit is 10<span style-name="Up">6</span> cells in each of these samples. `, 4) + "</p>"
	for _, count := range []int{10, 20_000} {
		for kind, body := range map[string]string{
			"spreadsheet": "<table>" + strings.Repeat(row, count) + "</table>", "text": strings.Repeat(paragraph, count),
		} {
			content := odfOf(b, kind, body)
			b.Run(fmt.Sprint(kind, count), func(b *testing.B) {
				for b.Loop() {
					if _, err := extract(content, requestFor(input{})); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
