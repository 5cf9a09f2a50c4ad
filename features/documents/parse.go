package documents

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/richardlehane/mscfb"
	"golang.org/x/net/html"

	"bridge/internal/decode"
	"bridge/internal/htmltext"
	"bridge/internal/text"
)

const formatNames = "PDF, DOCX, XLSX, PPTX, ODT, ODS, EPUB, EML, MSG, CSV, HTML"

// These errors quote neither the file nor a parser's message about it.
var (
	errEncrypted = text.Errorf("it is encrypted; save a copy without the password")
	errDamaged   = text.Errorf("it is damaged or cut short; save or send it again")
)

// parse detects the format from the content. The file's extension mainly chooses among the text formats.
func parse(content []byte, req request) (document, error) {
	switch kind := http.DetectContentType(content); {
	case isPDF(content, req.Extension):
		return parsePDF(content, req.CacheDir)
	case kind == "application/zip":
		return parseArchive(content, req)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		return parseCompound(content)
	case bytes.HasPrefix(content, []byte(`{\rtf`)):
		return document{}, text.Errorf("it is RTF; save it as DOCX or PDF")
	case strings.HasPrefix(kind, "image/") && !utf8.Valid(content):
		return document{}, text.Errorf("it is an image; use view_image")
	case isEML(content, req.Extension):
		return parseEML(content, req.MIMEDepth)
	}
	return parseText(content, req.Extension)
}

func isPDF(content []byte, extension string) bool {
	return bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte("%PDF-")) ||
		extension == ".pdf" && bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-"))
}

func parseArchive(content []byte, req request) (document, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return document{}, errDamaged
	}
	// The zip reader fails on an entry that is longer than it says.
	room := uint64(req.UnpackedMiB) << 20
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return document{}, text.Errorf("it unpacks to more than the limit of %d MiB (limits.unpacked_mib)", req.UnpackedMiB)
		}
		room -= file.UncompressedSize64
	}
	declared, _ := fs.ReadFile(archive, "mimetype") // only EPUB and OpenDocument have it
	if kind, isODF := strings.CutPrefix(strings.TrimSpace(string(declared)), odfType); isODF {
		return parseODF(archive, kind, req)
	}
	for _, file := range archive.File {
		switch isBody, _ := path.Match("word/document*.xml", file.Name); {
		case isBody:
			return parseDOCX(archive, file.Name)
		case file.Name == workbookPart:
			return parseXLSX(content, archive, req)
		case file.Name == presentationPart:
			return parsePPTX(archive)
		case file.Name == epubContainer:
			return parseEPUB(archive)
		case file.Name == "xl/workbook.bin":
			return document{}, text.Errorf("it is in Excel's binary format, XLSB; save it as XLSX or CSV")
		}
	}
	return document{}, text.Errorf("it is a zip archive, not a document; I can read %s and text", formatNames)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parseText(content []byte, extension string) (doc document, err error) {
	contentType := "text/plain"
	if isHTML(string(content[:min(len(content), 1024)]), extension) {
		contentType = "text/html"
	}
	decoded, guessed, err := decode.Declared(content, contentType)
	if errors.Is(err, decode.ErrBinary) {
		return document{}, text.Errorf("its format is unknown (%w); I can read %s and text", err, formatNames)
	} else if err != nil {
		return document{}, err
	}
	decoded = lineEnds.Replace(decoded)
	switch {
	case isHTML(decoded, extension):
		decoded, err = htmlText(decoded, noSheets)
		doc = inLines("HTML", decoded)
	case extension == ".csv" || extension == ".tsv" || declaredSeparator().MatchString(decoded):
		doc = parseCSV(decoded)
	default:
		doc = inLines("Text", decoded)
	}
	doc.notes += decode.Note(guessed)
	return doc, err
}

func isHTML(content, extension string) bool {
	start := strings.ToLower(strings.TrimSpace(text.Clip(content, 1024)))
	return slices.Contains([]string{".html", ".htm", ".xhtml"}, extension) ||
		strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html") || strings.HasPrefix(start, "<table")
}

// compound maps paths to the streams of a file in Office's old container format.
type compound map[string]*mscfb.File

func parseCompound(content []byte) (document, error) {
	container, err := mscfb.New(bytes.NewReader(content))
	if err != nil {
		return document{}, errDamaged
	}
	streams := compound{}
	for _, file := range container.File {
		streams[path.Join(path.Join(file.Path...), file.Name)] = file
	}
	switch {
	case streams["EncryptedPackage"] != nil: // a newer file that has a password
		return document{}, errEncrypted
	case streams[msgProperties] != nil:
		return parseMSG(streams)
	case streams["WordDocument"] != nil:
		return document{}, text.Errorf("it is in Word's old format, DOC; save it as DOCX or PDF")
	case streams["Workbook"] != nil || streams["Book"] != nil:
		return document{}, text.Errorf("it is in Excel's old format, XLS; save it as XLSX or CSV")
	case streams["PowerPoint Document"] != nil:
		return document{}, text.Errorf("it is in PowerPoint's old format, PPT; save it as PPTX or PDF")
	}
	return document{}, text.Errorf("it is in an old Office format; save it as PDF")
}

// read returns nil for a stream that is missing, damaged or already read.
func (c compound) read(name string) []byte {
	if c[name] == nil {
		return nil
	}
	content, err := io.ReadAll(c[name])
	if err != nil {
		return nil
	}
	return content
}

// htmlText converts a page. linked returns the style sheet at an address, or nothing.
func htmlText(source string, linked func(address string) string) (string, error) {
	page, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	var sheets strings.Builder
	for n := range page.Descendants() {
		for i, attr := range n.Attr {
			if attr.Key == "href" && n.Data == "link" {
				sheets.WriteString(linked(attr.Val) + "\n")
			} else if attr.Key == "src" && strings.HasPrefix(attr.Val, "data:") {
				n.Attr[i].Val = "embedded"
			} else if attr.Key == "href" && strings.HasPrefix(attr.Val, "data:") {
				n.Attr[i].Val = ""
			}
		}
	}
	htmltext.Prepare(page, sheets.String())
	return htmltext.Markdown(page, "")
}

func noSheets(string) string { return "" }
