package documents

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"bridge/features/documents/pdflayout"
	"bridge/internal/notation"
)

// matrix moves, scales and turns points, as in the PDF format.
type matrix structs.FPDF_FS_MATRIX

// uprightBy turns a page that is shown rotated by a number of quarters.
var uprightBy = [4]matrix{{A: 1, D: 1}, {B: -1, C: 1}, {A: -1, D: -1}, {B: 1, C: -1}}

type point struct{ x, y float64 }

func (m matrix) apply(x, y float32) point {
	return point{float64(m.A*x + m.C*y + m.E), float64(m.B*x + m.D*y + m.F)}
}

func (m matrix) then(n matrix) matrix {
	return matrix{
		A: m.A*n.A + m.B*n.C, B: m.A*n.B + m.B*n.D, C: m.C*n.A + m.D*n.C, D: m.C*n.B + m.D*n.D,
		E: m.E*n.A + m.F*n.C + n.E, F: m.E*n.B + m.F*n.D + n.F,
	}
}

func (m matrix) box(r structs.FPDF_FS_RECTF) pdflayout.Box {
	return boundsOf(m.apply(r.Left, r.Bottom), m.apply(r.Right, r.Top))
}

func boundsOf(points ...point) pdflayout.Box {
	box := pdflayout.Box{Left: points[0].x, Bottom: points[0].y, Right: points[0].x, Top: points[0].y}
	for _, p := range points {
		box = pdflayout.Box{Left: min(box.Left, p.x), Bottom: min(box.Bottom, p.y), Right: max(box.Right, p.x), Top: max(box.Top, p.y)}
	}
	return box
}

// pdfPage collects what PDFium knows of a page.
type pdfPage struct {
	pdfFile
	page    requests.Page
	upright matrix
	found   pdflayout.Page
	setting typesetting
	// The areas are in square points.
	textArea, pictureArea float64
	// segments counts the pieces of drawings that were looked at.
	segments int
}

func (f pdfFile) pageText(n int) string {
	p := pdfPage{pdfFile: f, page: requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: n - 1}}}
	content, err := p.read()
	if err != nil {
		return damagedPage
	}
	return content
}

func (p *pdfPage) read() (string, error) {
	rotation, err := p.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: p.page})
	if err != nil {
		return "", err
	}
	size, err := p.GetPageSize(&requests.GetPageSize{Page: p.page})
	if err != nil {
		return "", err
	}
	p.upright = uprightBy[rotation.PageRotation&3]
	for _, step := range []func() error{p.readGlyphs, p.readAnnotations} {
		if err := step(); err != nil {
			return "", err
		}
	}
	if len(p.found.Glyphs)+len(p.found.Labels) == 0 {
		return blankPage, nil
	}
	allDrawingsRead := p.readDrawings() == nil // the text is still worth having
	content := p.found.Text()
	// A page of print has text on about a quarter of its area. A stamp or a fax's header covers a hundredth.
	switch area := size.Width * size.Height; {
	case content == "":
		return blankPage, nil
	case p.pictureArea > 0.3*area && p.textArea < 0.06*p.pictureArea:
		return scannedPage + content, nil
	case !allDrawingsRead:
		return "(Not all lines on this page were examined, so struck-out text and tables may be unmarked.)\n" + content, nil
	}
	return content, nil
}

// PDFium marks a hyphen at the end of a line with a character of its own.
var pdfMarks = map[rune]string{0: "", '\r': "", '\x02': "-", '\ufffe': "-"}

func (p *pdfPage) readGlyphs() error {
	loaded, err := p.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return err
	}
	defer func() { _, _ = p.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return err
	}
	var firstHalf rune
	for i := range chars.Count {
		char, err := p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: loaded.TextPage, Index: i})
		if err != nil {
			return err
		}
		// A character beyond the first 65,536, such as a letter of an equation, comes in two halves.
		r := rune(char.Unicode)
		if utf16.IsSurrogate(r) && firstHalf == 0 {
			firstHalf = r
			continue
		} else if utf16.IsSurrogate(r) {
			r = utf16.DecodeRune(firstHalf, r)
		}
		firstHalf = 0
		if err := p.addGlyph(loaded.TextPage, i, r); err != nil {
			return err
		}
	}
	return nil
}

func (p *pdfPage) addGlyph(page references.FPDF_TEXTPAGE, i int, r rune) error {
	shown, isMark := pdfMarks[r]
	if !isMark {
		shown = string(r)
	}
	if shown == "" || unicode.IsSpace(r) {
		p.found.Glyphs = append(p.found.Glyphs, pdflayout.Glyph{Text: shown})
		return nil
	}
	loose, err := p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: page, Index: i})
	if err != nil {
		return err
	}
	// This box is as high as the font, so while it stays level, the last glyph's setting holds.
	box := p.upright.box(loose.Rect)
	if box.Bottom != p.setting.box.Bottom || box.Top != p.setting.box.Top {
		if p.setting, err = p.readSetting(page, i); err != nil {
			return err
		}
		p.setting.box = box
	}
	if isPrivate(r) || strings.Contains(p.setting.font, "dings") {
		shown = notation.Symbols(p.setting.font, shown)
	}
	p.textArea += box.Width() * box.Height()
	glyph := pdflayout.Glyph{Text: shown, Left: box.Left, Right: box.Right, Y: p.setting.y, Size: p.setting.size}
	p.found.Glyphs = append(p.found.Glyphs, glyph)
	if isMark {
		p.found.Glyphs = append(p.found.Glyphs, pdflayout.Glyph{Text: "\n"})
	}
	return nil
}

// typesetting is what the glyphs of a run share. Its size is zero if they are not upright.
type typesetting struct {
	box     pdflayout.Box
	y, size float64
	font    string
}

func (p *pdfPage) readSetting(page references.FPDF_TEXTPAGE, i int) (typesetting, error) {
	origin, err := p.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: page, Index: i})
	if err != nil {
		return typesetting{}, err
	}
	size, err := p.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: page, Index: i})
	if err != nil {
		return typesetting{}, err
	}
	placed, err := p.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: page, Index: i})
	if err != nil {
		return typesetting{}, err
	}
	setting := typesetting{y: p.upright.apply(float32(origin.X), float32(origin.Y)).y}
	if m := matrix(placed.Matrix).then(p.upright); math.Abs(float64(m.B)) < 0.05*float64(m.A) {
		setting.size = math.Abs(size.FontSize * float64(m.D))
	}
	// A font need have no name. That of an embedded part of one starts with a tag and a plus sign.
	if font, err := p.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: page, Index: i}); err == nil {
		setting.font = font.FontName[strings.IndexByte(font.FontName, '+')+1:]
	}
	return setting, nil
}
