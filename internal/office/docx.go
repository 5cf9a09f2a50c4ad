package office

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// Lengths in a DOCX file are in twentieths of a point.
const (
	docxTextWidth = 9638
	docxIndent    = 425
	// docxLevels is how deep Word nests lists.
	docxLevels = 9
	// bulletList is the id of the one list that all bullets share. The numbered lists follow it.
	bulletList = 1
)

type docxWriter struct {
	body, lists strings.Builder
	lastList    int
	// counting has, for each level, the numbered list that is open.
	counting [docxLevels]struct{ id, next int }
}

func makeDOCX(_ Source, blocks []block) ([]byte, error) {
	w := docxWriter{lastList: bulletList}
	for _, b := range blocks {
		w.block(b)
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range docxParts(w.body.String(), w.lists.String()) {
		out, err := archive.Create(part.name)
		if err == nil {
			_, err = io.WriteString(out, xml.Header+part.content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return file.Bytes(), err
}

func (w *docxWriter) block(b block) {
	indent := fmt.Sprintf(`<w:ind w:left="%d"/>`, b.depth*docxIndent)
	switch {
	case b.kind == table:
		w.table(b.rows)
	case b.kind == rule:
		w.paragraph(`<w:pBdr><w:bottom `+docxLine+`/></w:pBdr>`, nil)
	case b.kind == heading:
		w.paragraph(fmt.Sprintf(`<w:pStyle w:val="Heading%d"/>`, b.number), b.spans)
	case b.marker() != "":
		level := min(b.depth, docxLevels) - 1
		w.paragraph(fmt.Sprintf(`<w:pStyle w:val="ListParagraph"/><w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`,
			level, w.listOf(b, level)), b.spans)
	case b.quoted:
		w.paragraph(`<w:pStyle w:val="Quote"/>`, b.spans)
	case b.depth > 0:
		w.paragraph(indent, b.spans)
	default:
		w.paragraph("", b.spans)
	}
}

// listOf returns the list in which an item gets the number that was written.
func (w *docxWriter) listOf(item block, level int) int {
	clear(w.counting[level+1:])
	if item.kind == bulleted {
		return bulletList
	}
	open := &w.counting[level]
	if open.id == 0 || open.next != item.number {
		w.lastList++
		open.id = w.lastList
		fmt.Fprintf(&w.lists, `<w:num w:numId="%d"><w:abstractNumId w:val="1"/>`+
			`<w:lvlOverride w:ilvl="%d"><w:startOverride w:val="%d"/></w:lvlOverride></w:num>`, open.id, level, item.number)
	}
	open.next = item.number + 1
	return open.id
}

func (w *docxWriter) paragraph(properties string, spans []span) {
	w.body.WriteString("<w:p><w:pPr>" + properties + "</w:pPr>")
	for _, s := range spans {
		w.body.WriteString("<w:r><w:rPr>" + runProperties(s.style) + "</w:rPr>" + docxText)
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(s.text)) // a Builder does not fail
		content := strings.ReplaceAll(escaped.String(), "&#xA;", "</w:t><w:br/>"+docxText)
		w.body.WriteString(strings.ReplaceAll(content, "&#x9;", "</w:t><w:tab/>"+docxText) + "</w:t></w:r>")
	}
	w.body.WriteString("</w:p>")
}

const docxText = `<w:t xml:space="preserve">`

// runProperties are in the order that the schema demands.
func runProperties(s style) (properties string) {
	if s.code {
		properties += `<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>`
	}
	if s.bold {
		properties += "<w:b/>"
	}
	if s.italic {
		properties += "<w:i/>"
	}
	if s.struck {
		properties += "<w:strike/>"
	}
	return properties
}

func (w *docxWriter) table(rows [][]cell) {
	const letter, margins = 140, 300
	wanted := make([]float64, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			wanted[i] = max(wanted[i], float64(uniseg.StringWidth(plain(c.spans))*letter+margins))
		}
	}
	widths := columnWidths(wanted, docxTextWidth)
	w.body.WriteString(`<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="0" w:type="auto"/></w:tblPr><w:tblGrid>`)
	for _, width := range widths {
		fmt.Fprintf(&w.body, `<w:gridCol w:w="%.0f"/>`, width)
	}
	w.body.WriteString("</w:tblGrid>")
	for n, row := range rows {
		w.body.WriteString("<w:tr>")
		if n == 0 {
			w.body.WriteString("<w:trPr><w:tblHeader/></w:trPr>")
		}
		for i, c := range row {
			fmt.Fprintf(&w.body, `<w:tc><w:tcPr><w:tcW w:w="%.0f" w:type="dxa"/></w:tcPr>`, widths[i])
			properties := `<w:spacing w:before="40" w:after="40"/>`
			if c.align != "" {
				properties += `<w:jc w:val="` + c.align + `"/>`
			}
			w.paragraph(properties, c.spans)
			w.body.WriteString("</w:tc>")
		}
		w.body.WriteString("</w:tr>")
	}
	w.body.WriteString("</w:tbl>")
	// Word would join two tables that have no paragraph between them.
	w.paragraph(`<w:spacing w:after="0"/>`, nil)
}
