package office

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/width"

	"bridge/internal/text"
)

const (
	// glyphUnits make one em.
	glyphUnits = 1000
	// subsetGlyphs is how many glyphs a font with one-byte codes can hold.
	subsetGlyphs = 256
)

// These are the patterns of the system's fonts that are tried, in order, for what the built-in ones lack.
var (
	fontFolders = []string{"/usr/share/fonts/*", "/usr/share/fonts/*/*", "/usr/local/share/fonts", "/System/Library/Fonts/Supplemental"}
	fontFiles   = []string{
		"DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc",
		"DroidSansFallbackFull.ttf", "Arial Unicode.ttf", "Symbola*.ttf",
	}
)

// simpleScripts are written from left to right, with one shape for each character.
var simpleScripts = []*unicode.RangeTable{
	unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Georgian,
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Common, unicode.Inherited,
}

type glyph struct {
	char    rune
	advance float64
	// drawing is the PDF code that paints it.
	drawing string
	subset  *subset
	// hex is its code in its subset.
	hex string
}

// subset is a font of the PDF, which has only the glyphs that are used.
type subset struct {
	id     int
	glyphs []*glyph
	// standard marks PDF's standard Chinese font. Its shapes are not in the file, and the viewer supplies them.
	standard bool
}

type glyphKey struct {
	char       rune
	bold, code bool
}

// fontSet finds the glyphs of one document: in the Go fonts, then in the system's, then in the standard Chinese font.
type fontSet struct {
	regular, bold, mono *sfnt.Font
	folders             []string
	// system is read only when a glyph is missing.
	system  []*sfnt.Font
	files   []*os.File
	buffer  sfnt.Buffer
	glyphs  map[glyphKey]*glyph
	subsets []*subset
	// drawn and standard are the subsets that take new glyphs.
	drawn, standard *subset
	missing         []rune
}

func newFontSet(folders []string) *fontSet {
	builtIn := func(content []byte) *sfnt.Font {
		parsed, _ := sfnt.Parse(content) // these are sound
		return parsed
	}
	return &fontSet{
		regular: builtIn(goregular.TTF), bold: builtIn(gobold.TTF), mono: builtIn(gomono.TTF), folders: folders,
		glyphs: map[glyphKey]*glyph{{char: '\n'}: {char: '\n'}},
	}
}

func (s *fontSet) close() {
	for _, file := range s.files {
		file.Close()
	}
}

// glyph returns nil for a character that has no shape of its own, and for one that is missing.
func (s *fontSet) glyph(char rune, st style) *glyph {
	key := glyphKey{char, st.bold, st.code}
	switch char {
	case '\n':
		key = glyphKey{char: char}
	case '\u2028', '\u2029':
		return s.glyph('\n', st)
	}
	g, known := s.glyphs[key]
	if known || unicode.In(char, unicode.Cf, unicode.Variation_Selector) {
		return g
	}
	if unicode.In(char, simpleScripts...) {
		g = s.find(key)
	}
	if g == nil && !slices.Contains(s.missing, char) {
		s.missing = append(s.missing, char)
	}
	s.glyphs[key] = g
	return g
}

func (s *fontSet) find(key glyphKey) *glyph {
	own, shape := s.regular, key.char
	if key.code {
		own = s.mono
	} else if key.bold {
		own = s.bold
	}
	if unicode.Is(unicode.Zs, shape) && shape != '\u3000' {
		shape = ' '
	}
	if g := s.trace(own, key.char, shape, key.bold && key.code); g != nil {
		return g
	}
	for _, f := range s.systemFonts() {
		if g := s.trace(f, key.char, shape, key.bold); g != nil {
			return g
		}
	}
	// The standard font has all of GBK, and its wide characters are one em each.
	_, err := simplifiedchinese.GBK.NewEncoder().String(string(shape))
	if kind := width.LookupRune(shape).Kind(); err != nil || kind != width.EastAsianWide && kind != width.EastAsianFullwidth {
		return nil
	}
	if s.standard == nil {
		s.standard = s.newSubset()
		s.standard.standard = true
	}
	g := &glyph{char: shape, advance: glyphUnits, subset: s.standard, hex: fmt.Sprintf("%04X", shape)}
	if !slices.ContainsFunc(s.standard.glyphs, func(other *glyph) bool { return other.char == shape }) {
		s.standard.glyphs = append(s.standard.glyphs, g)
	}
	return g
}

func (s *fontSet) newSubset() *subset {
	s.subsets = append(s.subsets, &subset{id: len(s.subsets)})
	return s.subsets[len(s.subsets)-1]
}

// trace copies the outline of shape from a font, as the glyph of char. It returns nil if the font has none.
func (s *fontSet) trace(f *sfnt.Font, char, shape rune, thicken bool) *glyph {
	index, err := f.GlyphIndex(&s.buffer, shape)
	if err != nil || index == 0 {
		return nil
	}
	advance, err := f.GlyphAdvance(&s.buffer, index, fixed.I(glyphUnits), font.HintingNone)
	if err != nil {
		return nil
	}
	outline, err := f.LoadGlyph(&s.buffer, index, fixed.I(glyphUnits), nil)
	if err != nil {
		return nil
	}
	if s.drawn == nil || len(s.drawn.glyphs) == subsetGlyphs {
		s.drawn = s.newSubset()
	}
	g := &glyph{
		char: char, advance: float64(advance.Round()), drawing: drawing(outline, advance.Round(), thicken),
		subset: s.drawn, hex: fmt.Sprintf("%02X", len(s.drawn.glyphs)),
	}
	s.drawn.glyphs = append(s.drawn.glyphs, g)
	return g
}

// drawing returns the PDF code for an outline, whose heights count down.
func drawing(outline sfnt.Segments, advance int, thicken bool) string {
	var code strings.Builder
	box, paint := outline.Bounds(), "f"
	if thicken {
		half := fixed.P(15, 15)
		box.Min, box.Max, paint = box.Min.Sub(half), box.Max.Add(half), "b"
	}
	fmt.Fprintf(&code, "%d 0 %d %d %d %d d1\n", advance, box.Min.X.Floor(), -box.Max.Y.Ceil(), box.Max.X.Ceil(), -box.Min.Y.Floor())
	if len(outline) == 0 {
		return code.String()
	}
	code.WriteString("30 w 1 j\n")
	var at fixed.Point26_6
	step := func(operator string, points ...fixed.Point26_6) {
		for _, at = range points {
			fmt.Fprintf(&code, "%d %d ", at.X.Round(), -at.Y.Round())
		}
		code.WriteString(operator + "\n")
	}
	for _, segment := range outline {
		switch p := segment.Args; segment.Op {
		case sfnt.SegmentOpMoveTo:
			step("m", p[0])
		case sfnt.SegmentOpLineTo:
			step("l", p[0])
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves.
			twice := p[0].Add(p[0])
			step("c", at.Add(twice).Div(fixed.I(3)), p[1].Add(twice).Div(fixed.I(3)), p[1])
		case sfnt.SegmentOpCubeTo:
			step("c", p[:]...)
		}
	}
	return code.String() + paint
}

func (s *fontSet) systemFonts() []*sfnt.Font {
	for _, name := range fontFiles {
		for _, folder := range s.folders {
			if found, _ := filepath.Glob(filepath.Join(folder, name)); len(found) > 0 {
				s.open(found[0])
				break
			}
		}
	}
	s.folders = nil
	return s.system
}

// open passes over a file that cannot be read. Of a collection it takes the face for Simplified Chinese, or else the first.
func (s *fontSet) open(name string) {
	file, err := os.Open(name)
	if err != nil {
		return
	}
	s.files = append(s.files, file)
	collection, err := sfnt.ParseCollectionReaderAt(file)
	if err != nil {
		return
	}
	for i := range collection.NumFonts() {
		if face, err := collection.Font(i); err == nil {
			if family, _ := face.Name(&s.buffer, sfnt.NameIDFamily); strings.HasSuffix(family, " SC") {
				s.system = append(s.system, face)
				return
			}
		}
	}
	if face, err := collection.Font(0); err == nil {
		s.system = append(s.system, face)
	}
}

func (s *fontSet) missingError() error {
	if len(s.missing) == 0 {
		return nil
	}
	var names []string
	for _, char := range s.missing[:min(len(s.missing), 8)] {
		names = append(names, fmt.Sprintf("%#U", char))
	}
	return text.Errorf("these characters cannot be drawn in a PDF here: %s; leave them out, or write .docx", strings.Join(names, ", "))
}
