// Package office makes XLSX, DOCX and PDF files, and adds rows to a workbook. The same input always gives the same bytes.
package office

import (
	"path"
	"strings"

	"bridge/internal/text"
)

// Source is what a document is made from.
type Source struct {
	// Text is Markdown, or CSV for a workbook.
	Text string
	// HTML is that text read as Markdown, in the form that is mailed.
	HTML string
}

// Format is a kind of file that can be made.
type Format struct {
	MIME string
	make func(source Source, blocks []block) ([]byte, error)
}

const officeMIME = "application/vnd.openxmlformats-officedocument."

// FormatOf returns the format that a file's name asks for, if that can be made.
func FormatOf(name string) (_ Format, ok bool) {
	switch extension := strings.ToLower(path.Ext(name)); {
	case IsWorkbook(name):
		return Format{officeMIME + "spreadsheetml.sheet", makeXLSX}, true
	case extension == ".docx":
		return Format{officeMIME + "wordprocessingml.document", makeDOCX}, true
	case extension == ".pdf":
		return Format{"application/pdf", makePDF}, true
	}
	return Format{}, false
}

// IsWorkbook reports whether a name is that of an XLSX file.
func IsWorkbook(name string) bool { return strings.EqualFold(path.Ext(name), ".xlsx") }

// Make returns the content of a file.
func (f Format) Make(source Source) ([]byte, error) {
	if strings.TrimSpace(source.Text) == "" {
		return nil, text.Errorf("a document needs some text; give it as Markdown in content")
	}
	blocks, err := readBlocks(source.HTML)
	if err != nil {
		return nil, err
	}
	return f.make(source, blocks)
}
