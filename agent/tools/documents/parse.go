package documents

import (
	"archive/zip"
	"bytes"
	"net/http"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/internal/text"
)

// No error quotes the file or a parser's view of it.
var (
	errEncrypted = text.Errorf("it is encrypted; save a copy without the password")
	errDamaged   = text.Errorf("it is damaged or cut short; save or send it again")
)

// parse tells the format by content. The name counts only among the kinds of text.
func parse(content []byte, req request) (document, error) {
	switch kind := http.DetectContentType(content); {
	case bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte("%PDF-")),
		req.Extension == ".pdf" && bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-")):
		return parsePDF(content, req.CacheDir)
	case kind == "application/zip":
		return parseOffice(content, req)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		// Office wraps a file that has a password in its old container.
		if stream, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("EncryptedPackage"); bytes.Contains(content, []byte(stream)) {
			return document{}, errEncrypted
		}
		return document{}, text.Errorf("it is in an old Office format, such as .doc or .xls; save it as DOCX, XLSX or PDF")
	case bytes.HasPrefix(content, []byte(`{\rtf`)):
		return document{}, text.Errorf("it is RTF; save it as DOCX or PDF")
	case strings.HasPrefix(kind, "image/") && !utf8.Valid(content):
		return document{}, text.Errorf("it is an image; use view_image")
	}
	return parseText(content, req.Extension)
}

func parseOffice(content []byte, req request) (document, error) {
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
	for _, file := range archive.File {
		if file.Name == "xl/workbook.xml" {
			return parseXLSX(content, archive, req)
		} else if isBody, _ := path.Match("word/document*.xml", file.Name); isBody {
			return parseDOCX(archive, file.Name)
		}
	}
	return document{}, text.Errorf("it is a zip archive, but neither DOCX nor XLSX; I can read PDF, DOCX, XLSX, CSV, HTML and text")
}

func parseText(content []byte, extension string) (document, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return document{}, text.Errorf("its format is unknown (it has zero bytes, which text does not); I can read PDF, DOCX, XLSX, CSV, HTML and text")
	}
	start := strings.ToLower(strings.TrimSpace(string(decoded[:min(len(decoded), 1024)])))
	isHTML := extension == ".html" || extension == ".htm" || strings.HasPrefix(start, "<!doctype html") ||
		strings.HasPrefix(start, "<html") || strings.HasPrefix(start, "<table")
	if isHTML && !utf8.Valid(decoded) && strings.Contains(start, "charset") {
		if declared, name, _ := charset.DetermineEncoding(decoded, ""); name != "utf-8" {
			decoded, err = declared.NewDecoder().Bytes(decoded)
		}
	}
	if err != nil || !utf8.Valid(decoded) {
		return document{}, text.Errorf(`it is not Unicode text, so its letters would come out wrong; save it as UTF-8 (in a spreadsheet, "CSV UTF-8" or XLSX)`)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	switch {
	case isHTML:
		return parseHTML(text)
	case extension == ".csv" || extension == ".tsv" || declaredSeparator().MatchString(text):
		return parseCSV(text), nil
	}
	return inLines("Text", text), nil
}

func parseHTML(page string) (document, error) {
	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	// In a table that Markdown cannot hold, the cells 3 and 4 would otherwise read as 34.
	convert.Register.TagType("td", converter.TagTypeBlock, converter.PriorityEarly)
	convert.Register.TagType("th", converter.TagTypeBlock, converter.PriorityEarly)
	markdown, err := convert.ConvertString(page)
	embeddedData := regexp.MustCompile(`\(data:[^,()\s]*;base64,[^)]*\)`)
	return inLines("HTML", embeddedData.ReplaceAllString(markdown, "()")), err
}
