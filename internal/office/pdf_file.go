package office

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// pdfFile numbers a PDF's objects as they are written.
type pdfFile struct {
	out     bytes.Buffer
	offsets []int
	packer  *zlib.Writer
}

func writePDF(pages []*bytes.Buffer, subsets []*subset) []byte {
	f := pdfFile{packer: zlib.NewWriter(nil)}
	f.out.WriteString("%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")
	var fonts, kids []string
	for _, s := range subsets {
		fonts = append(fonts, fmt.Sprintf("/F%d %s", s.id, f.font(s)))
	}
	resources := f.object("<< /Font << " + strings.Join(fonts, " ") + " >> >>")
	// The tree of pages comes after the two objects of each.
	tree := len(f.offsets) + 2*len(pages) + 1
	for _, page := range pages {
		kids = append(kids, f.object(fmt.Sprintf("<< /Type /Page /Parent %d 0 R /MediaBox [0 0 %g %g] /Resources %s /Contents %s >>",
			tree, pageWidth, pageHeight, resources, f.stream(page.String()))))
	}
	all := f.object(fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(kids), strings.Join(kids, " ")))
	root := f.object("<< /Type /Catalog /Pages " + all + " >>")
	start, size := f.out.Len(), len(f.offsets)+1
	fmt.Fprintf(&f.out, "xref\n0 %d\n0000000000 65535 f \n", size)
	for _, offset := range f.offsets {
		fmt.Fprintf(&f.out, "%010d 00000 n \n", offset)
	}
	fmt.Fprintf(&f.out, "trailer\n<< /Size %d /Root %s >>\nstartxref\n%d\n%%%%EOF\n", size, root, start)
	return f.out.Bytes()
}

// object writes an object, and returns the reference to it.
func (f *pdfFile) object(content string) string {
	f.offsets = append(f.offsets, f.out.Len())
	fmt.Fprintf(&f.out, "%d 0 obj\n%s\nendobj\n", len(f.offsets), content)
	return fmt.Sprintf("%d 0 R", len(f.offsets))
}

func (f *pdfFile) stream(content string) string {
	var packed bytes.Buffer
	f.packer.Reset(&packed)
	_, _ = f.packer.Write([]byte(content)) // a Buffer does not fail
	_ = f.packer.Close()
	return f.object(fmt.Sprintf("<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream", packed.Len(), packed.Bytes()))
}

// font writes a subset as a Type 3 font, which can hold the outlines of any kind of font file.
func (f *pdfFile) font(s *subset) string {
	characters := f.stream(toUnicode(s))
	if s.standard {
		descriptor := f.object("<< /Type /FontDescriptor /FontName /STSong-Light /Flags 6 /FontBBox [-25 -254 1000 880] " +
			"/ItalicAngle 0 /Ascent 880 /Descent -120 /CapHeight 880 /StemV 93 >>")
		shapes := f.object("<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /DW 1000 " +
			"/CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> /FontDescriptor " + descriptor + " >>")
		return f.object("<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H " +
			"/DescendantFonts [" + shapes + "] /ToUnicode " + characters + " >>")
	}
	var names, drawings, widths strings.Builder
	for _, g := range s.glyphs {
		fmt.Fprintf(&names, " /g%s", g.hex)
		fmt.Fprintf(&drawings, " /g%s %s", g.hex, f.stream(g.drawing))
		fmt.Fprintf(&widths, " %g", g.advance)
	}
	return f.object(fmt.Sprintf("<< /Type /Font /Subtype /Type3 /FontBBox [-1100 -500 2000 1300] /FontMatrix [0.001 0 0 0.001 0 0] "+
		"/FirstChar 0 /LastChar %d /Widths [%s ] /Encoding << /Differences [0%s] >> /CharProcs <<%s >> /ToUnicode %s >>",
		len(s.glyphs)-1, &widths, &names, &drawings, characters))
}

// toUnicode returns the map by which a subset's text is searched and copied.
func toUnicode(s *subset) string {
	codes := "<00> <FF>"
	if s.standard {
		codes = "<0000> <FFFF>"
	}
	var cmap strings.Builder
	cmap.WriteString("/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n" +
		"/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def\n/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n" +
		"1 begincodespacerange\n" + codes + "\nendcodespacerange\n")
	for section := range slices.Chunk(s.glyphs, 100) { // The format allows no more at once.
		fmt.Fprintf(&cmap, "%d beginbfchar\n", len(section))
		for _, g := range section {
			fmt.Fprintf(&cmap, "<%s> <", g.hex)
			for _, unit := range utf16.AppendRune(nil, g.char) {
				fmt.Fprintf(&cmap, "%04X", unit)
			}
			cmap.WriteString(">\n")
		}
		cmap.WriteString("endbfchar\n")
	}
	return cmap.String() + "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend"
}
