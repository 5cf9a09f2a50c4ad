package office

import (
	"fmt"
	"strings"
)

type docxPart struct{ name, content string }

const (
	schemas       = "http://schemas.openxmlformats.org/"
	wordNamespace = `xmlns:w="` + schemas + `wordprocessingml/2006/main"`
	docxLine      = `w:val="single" w:sz="4" w:space="0" w:color="999999"`
	docxPage      = `<w:sectPr><w:pgSz w:w="11906" w:h="16838"/>` +
		`<w:pgMar w:top="1134" w:right="1134" w:bottom="1134" w:left="1134" w:header="567" w:footer="567" w:gutter="0"/></w:sectPr>`
	// Without this, Word opens the file in its compatibility mode.
	docxSettings = `<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/>` +
		`</w:compat>`
)

// headingPoints are the sizes of the six levels.
var headingPoints = [...]int{20, 16, 13, 12, 11, 11}

// docxParts returns the files of the archive, given the body and the numbered lists that it uses.
func docxParts(body, lists string) []docxPart {
	word := func(name, content string) docxPart {
		return docxPart{"word/" + name + ".xml", "<w:" + name + " " + wordNamespace + ">" + content + "</w:" + name + ">"}
	}
	types, links := contentType("document", "document.main"), ""
	for _, name := range []string{"styles", "numbering", "settings"} {
		types += contentType(name, name)
		links += relationship(name, name+".xml")
	}
	const relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
	return []docxPart{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` + types + `</Types>`},
		{"_rels/.rels", fmt.Sprintf(relationships, relationship("officeDocument", "word/document.xml"))},
		{"word/_rels/document.xml.rels", fmt.Sprintf(relationships, links)},
		word("document", "<w:body>"+body+docxPage+"</w:body>"),
		word("styles", docxStyles()),
		word("numbering", docxNumbering()+lists),
		word("settings", docxSettings),
	}
}

func contentType(name, kind string) string {
	return `<Override PartName="/word/` + name + `.xml" ContentType="` + officeMIME + `wordprocessingml.` + kind + `+xml"/>`
}

func relationship(kind, target string) string {
	return `<Relationship Id="` + kind + `" Type="` + schemas + `officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/>`
}

func docxStyles() string {
	var all strings.Builder
	all.WriteString(`<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:eastAsia="SimSun" w:cs="Arial"/>` +
		`<w:sz w:val="22"/><w:lang w:eastAsia="zh-CN"/></w:rPr></w:rPrDefault>` +
		`<w:pPrDefault><w:pPr><w:spacing w:after="140" w:line="264" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>` +
		`<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>`)
	add := func(id, name, ofParagraph, ofText string) {
		fmt.Fprintf(&all, `<w:style w:type="paragraph" w:styleId="%s"><w:name w:val="%s"/><w:basedOn w:val="Normal"/><w:qFormat/>`+
			`<w:pPr>%s</w:pPr><w:rPr>%s</w:rPr></w:style>`, id, name, ofParagraph, ofText)
	}
	for i, points := range headingPoints {
		add(fmt.Sprint("Heading", i+1), fmt.Sprint("heading ", i+1),
			fmt.Sprintf(`<w:keepNext/><w:spacing w:before="240"/><w:outlineLvl w:val="%d"/>`, i), fmt.Sprintf(`<w:b/><w:sz w:val="%d"/>`, 2*points))
	}
	add("ListParagraph", "List Paragraph", `<w:contextualSpacing/>`, "")
	add("Quote", "Quote", fmt.Sprintf(`<w:ind w:left="%d"/>`, docxIndent), "<w:i/>")
	all.WriteString(`<w:style w:type="table" w:styleId="TableGrid"><w:name w:val="Table Grid"/><w:tblPr><w:tblBorders>`)
	for _, side := range []string{"top", "left", "bottom", "right", "insideH", "insideV"} {
		all.WriteString("<w:" + side + " " + docxLine + "/>")
	}
	all.WriteString(`</w:tblBorders><w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar>` +
		`</w:tblPr></w:style>`)
	return all.String()
}

// docxNumbering defines bullets as kind 0, and numbers as kind 1.
func docxNumbering() string {
	var all strings.Builder
	for id, format := range []string{"bullet", "decimal"} {
		fmt.Fprintf(&all, `<w:abstractNum w:abstractNumId="%d">`, id)
		for level := range docxLevels {
			marker := "•"
			if format == "decimal" {
				marker = fmt.Sprintf("%%%d.", level+1)
			}
			fmt.Fprintf(&all, `<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/>`+
				`<w:pPr><w:ind w:left="%d" w:hanging="%d"/></w:pPr></w:lvl>`, level, format, marker, (level+1)*docxIndent, docxIndent)
		}
		all.WriteString("</w:abstractNum>")
	}
	fmt.Fprintf(&all, `<w:num w:numId="%d"><w:abstractNumId w:val="0"/></w:num>`, bulletList)
	return all.String()
}
