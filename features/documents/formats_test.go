package documents

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"bridge/internal/decode"
)

// showOf has a slide for each text. Their files are numbered against the order of the show.
func showOf(t *testing.T, slides ...string) []byte {
	var list, links string
	var parts []string
	for i, slide := range slides {
		name := fmt.Sprintf("slides/slide%d.xml", len(slides)-i)
		list += fmt.Sprintf(`<sldId id="%d" r:id="r%d"/>`, 256+i, i)
		links += fmt.Sprintf(`<Relationship Id="r%d" Target="%s"/>`, i, name)
		parts = append(parts, "ppt/"+name, slide)
	}
	return zipped(t, append(parts, presentationPart, "<presentation><sldIdLst>"+list+"</sldIdLst></presentation>",
		"ppt/_rels/presentation.xml.rels", "<Relationships>"+links+"</Relationships>")...)
}

func TestReadsSlidesInTheOrderOfTheShow(t *testing.T) {
	wantBody(t, showOf(t,
		`<sld><cSld><sp><p><pPr><buAutoNum type="arabicPeriod"/></pPr><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r>
			<r><rPr strike="sngStrike"/><t> or 900</t></r></p>
			<p><m><oMath><f><num><t>1</t></num><den><t>2</t></den></f></oMath></m></p></sp></cSld></sld>`,
		`<sld show="0"><cSld><tr><tc><p><r><t>Both</t></r></p></tc><tc hMerge="1"/><tc/></tr></cSld></sld>`,
	), "--- slide 1 ---\n1. 10⁶ ~~or 900~~\n1/2\n--- slide 2 ---\n(hidden in the show)\n| Both | ← |  |")
}

func TestReadsABookInItsOrder(t *testing.T) {
	parts := []string{
		epubContainer, `<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>`,
		"b/book.opf", `<package><manifest><item id="a" href="a.xhtml"/><item id="z" href="text/z%201.xhtml"/></manifest>
			<spine><itemref idref="z"/><itemref idref="a"/></spine></package>`,
		"b/a.xhtml", "<html><p>The island</p></html>",
		"b/text/z 1.xhtml", `<html><head><title/><link href="../s.css"/></head><p>The <span class="x">ship</span> ferry</p></html>`,
		"b/s.css", ".x { text-decoration: line-through }",
	}
	wantBody(t, zipped(t, parts...), "--- section 1 ---\nThe ~~ship~~ ferry\n--- section 2 ---\nThe island")
	locked := append(parts, "META-INF/encryption.xml", `<encryption><CipherReference URI="b/a.xhtml"/></encryption>`)
	_, err := extract(zipped(t, locked...), requestFor(input{}))
	wantFault(t, err, "DRM")
}

// compoundOf packs up to three streams into Office's old container. Each is padded with zeros, to have whole sectors of its own.
func compoundOf(namesAndContents ...string) []byte {
	const sector, streamSectors, end, none = 512, 8, 0xfffffffe, 0xffffffff
	put := binary.LittleEndian.PutUint32
	file := make([]byte, 3*sector)
	header, table, directory := file[:sector], file[sector:2*sector], file[2*sector:]
	copy(header, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
	copy(header[24:], "\x3e\x00\x03\x00\xfe\xff\x09\x00\x06")
	for at, value := range map[int]uint32{44: 1, 48: 1, 56: streamSectors * sector, 60: end, 68: end} {
		put(header[at:], value)
	}
	put(table, end)
	put(table[4:], end)
	entry := func(i int, name string, kind byte, sibling, child, start, size uint32) {
		e := directory[128*i:]
		e[64], e[66] = byte(copy(e, wide(name))+2), kind
		for at, value := range map[int]uint32{68: none, 72: sibling, 76: child, 116: start, 120: size} {
			put(e[at:], value)
		}
	}
	entry(0, "Root Entry", 5, none, 1, end, 0)
	var streams []byte
	for i := range len(namesAndContents) / 2 {
		start, sibling := uint32(2+i*streamSectors), uint32(i+2)
		if 2*i+2 == len(namesAndContents) {
			sibling = none
		}
		entry(i+1, namesAndContents[2*i], 2, sibling, none, start, streamSectors*sector)
		for at := start; at < start+streamSectors; at++ {
			put(table[4*at:], at+1)
		}
		put(table[4*(start+streamSectors-1):], end)
		content := namesAndContents[2*i+1]
		streams = slices.Concat(streams, []byte(content), make([]byte, streamSectors*sector-len(content)))
	}
	return append(file, streams...)
}

func wide(text string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return string(encoded)
}

func TestReadsAMailThatOutlookSaved(t *testing.T) {
	// The property is the time of sending, in tenths of a microsecond since 1601.
	sent := binary.LittleEndian.AppendUint64([]byte("\x40\x00\x39\x00\x00\x00\x00\x00"), (11644473600+86400+3600)*1e7)
	wantBody(t, compoundOf(
		"__properties_version1.0", strings.Repeat("\x00", 32)+string(sent),
		"__substg1.0_0037001F", wide("Котёл"),
		"__substg1.0_10130102", "<p>At <s>9</s> 10",
	), "Date: 1970-01-02 01:00 UTC\nSubject: Котёл\n\nAt ~~9~~ 10")
	_, err := extract(compoundOf("PowerPoint Document", ""), requestFor(input{}))
	wantFault(t, err, "old format, PPT")
}

func TestNamesAGuessedEncoding(t *testing.T) {
	got, err := read(t, input{Path: "a.csv"}, []byte("K\xe4se;4,20 \x80\r\n"))
	want(t, got, err, "[CSV, row 1 of 1]\n"+decode.Note("Windows-1252")+"1 | Käse | 4,20 € |")
	wantBody(t, []byte("<html><p>\xcf\xf0\xe8\xe2\xe5\xf2"), decode.Note("Windows-1251")+"Привет")
}
