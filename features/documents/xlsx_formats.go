package documents

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"bridge/internal/notation"
)

// cellFont is the part of a font that changes what a text means. For most fonts it is the zero value.
type cellFont struct {
	style notation.Style
	// symbols is the name of a symbol font.
	symbols string
}

func fontOf(properties node) cellFont {
	font := cellFont{style: notation.Style{Struck: isOn(properties.child("strike")), Position: positionNamed(properties.value("vertAlign"))}}
	if name := properties.value("name") + properties.value("rFont"); notation.IsSymbolFont(name) {
		font.symbols = name
	}
	return font
}

func (f cellFont) run(text string) notation.Run {
	return notation.Run{Text: notation.Symbols(f.symbols, text), Style: f.style}
}

// cellFormats is what the sheets of a workbook share. Each map is indexed by the number that a sheet refers to.
type cellFormats struct {
	fonts       map[string]cellFont
	strikeRules map[string]bool
	// richTexts has the shared strings that have more than one format.
	richTexts map[string]node
}

func readCellFormats(archive *zip.Reader, book relations) (cellFormats, error) {
	found := cellFormats{map[string]cellFont{}, map[string]bool{}, map[string]node{}}
	// Both parts are optional.
	styles, _ := readXML(archive, book.ofKind("styles"))
	shared, _ := fs.ReadFile(archive, book.ofKind("sharedStrings"))
	fonts := styles.child("fonts").children
	for i, format := range styles.child("cellXfs").children {
		if at, err := strconv.Atoi(format.attr("fontId")); err == nil && at >= 0 && at < len(fonts) {
			found.fonts[strconv.Itoa(i)] = fontOf(fonts[at])
		}
	}
	for i, format := range styles.child("dxfs").children {
		found.strikeRules[strconv.Itoa(i)] = fontOf(format.child("font")).style.Struck
	}
	if !bytes.Contains(shared, []byte("rPr")) {
		return found, nil
	}
	for decoder, count := xml.NewDecoder(bytes.NewReader(shared)), 0; ; {
		start, err := nextElement(decoder)
		if start.Name.Local == "si" {
			var item node
			item, err = readElement(decoder, start)
			if item.child("r").exists() {
				found.richTexts[strconv.Itoa(count)] = item
			}
			count++
		}
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
	}
}

// richText returns "" for a string that has no runs. A run with no font of its own has that of the cell.
func richText(item node, cell cellFont) string {
	var runs []notation.Run
	for _, run := range item.descendants("r") {
		font := cell
		if own := run.child("rPr"); own.exists() {
			font = fontOf(own)
		}
		runs = append(runs, font.run(run.child("t").text))
	}
	return notation.Join(runs)
}
