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

// uprightBy has, for each number of quarter turns that a page is shown with, the matrix that makes it upright.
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
		box = box.Union(pdflayout.Box{Left: p.x, Bottom: p.y, Right: p.x, Top: p.y})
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
	// err is the first failure of a call. Later calls are skipped until it is cleared.
	err error
}

// call runs one of PDFium's functions. If that fails, or an earlier call has, the response is zero and p.err is set.
func call[Request, Response any](p *pdfPage, function func(*Request) (*Response, error), request Request) (zero Response) {
	if p.err != nil {
		return zero
	}
	response, err := function(&request)
	if err != nil {
		p.err = err
		return zero
	}
	return *response
}

// optional is call for something that a PDF may lack. A failure only makes the response zero.
func optional[Request, Response any](function func(*Request) (*Response, error), request Request) Response {
	return call(&pdfPage{}, function, request)
}

func (f pdfFile) pageText(n int) string {
	p := &pdfPage{pdfFile: f, page: requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: n - 1}}}
	rotation := call(p, p.FPDFPage_GetRotation, requests.FPDFPage_GetRotation{Page: p.page})
	size := call(p, p.GetPageSize, requests.GetPageSize{Page: p.page})
	p.upright = uprightBy[rotation.PageRotation&3]
	p.readGlyphs()
	p.readAnnotations()
	if p.err != nil {
		return damagedPage
	}
	if len(p.found.Glyphs)+len(p.found.Labels) == 0 {
		return blankPage
	}
	p.readDrawings() // If this fails, the text is still worth having.
	content := p.found.Text()
	// A page of print has text on about a quarter of its area. A stamp or a fax's header covers a hundredth.
	switch area := size.Width * size.Height; {
	case content == "":
		return blankPage
	case p.pictureArea > 0.3*area && p.textArea < 0.06*p.pictureArea:
		return scannedPage + content
	case p.err != nil:
		return "(Not all lines on this page were examined, so struck-out text and tables may be unmarked.)\n" + content
	}
	return content
}

// PDFium marks a hyphen at the end of a line with a character of its own.
var pdfMarks = map[rune]string{0: "", '\r': "", '\x02': "-", '\ufffe': "-"}

func (p *pdfPage) readGlyphs() {
	loaded := call(p, p.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: p.page})
	defer optional(p.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	chars := call(p, p.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	var firstHalf rune
	for i := range chars.Count {
		char := call(p, p.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: loaded.TextPage, Index: i})
		// A character beyond the first 65,536, such as a letter of an equation, comes in two halves.
		r := rune(char.Unicode)
		if utf16.IsSurrogate(r) && firstHalf == 0 {
			firstHalf = r
			continue
		} else if utf16.IsSurrogate(r) {
			r = utf16.DecodeRune(firstHalf, r)
		}
		firstHalf = 0
		p.addGlyph(loaded.TextPage, i, r)
	}
}

func (p *pdfPage) addGlyph(page references.FPDF_TEXTPAGE, i int, r rune) {
	shown, isMark := pdfMarks[r]
	if !isMark {
		shown = string(r)
	}
	if shown == "" || unicode.IsSpace(r) {
		p.found.Glyphs = append(p.found.Glyphs, pdflayout.Glyph{Text: shown})
		return
	}
	loose := call(p, p.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: page, Index: i})
	// This box is as high as the font. While its top and bottom stay the same, the last glyph's font and size still apply.
	box := p.upright.box(loose.Rect)
	if box.Bottom != p.setting.box.Bottom || box.Top != p.setting.box.Top {
		p.setting = p.readSetting(page, i)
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
}

// typesetting is what the glyphs of a run share. Its size is zero if they are not upright.
type typesetting struct {
	box     pdflayout.Box
	y, size float64
	font    string
}

func (p *pdfPage) readSetting(page references.FPDF_TEXTPAGE, i int) typesetting {
	origin := call(p, p.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: page, Index: i})
	size := call(p, p.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: page, Index: i})
	placed := call(p, p.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: page, Index: i})
	setting := typesetting{y: p.upright.apply(float32(origin.X), float32(origin.Y)).y}
	if m := matrix(placed.Matrix).then(p.upright); math.Abs(float64(m.B)) < 0.05*float64(m.A) {
		setting.size = math.Abs(size.FontSize * float64(m.D))
	}
	// A font may have no name. The name of an embedded subset starts with a tag and a plus sign.
	font := optional(p.FPDFText_GetFontInfo, requests.FPDFText_GetFontInfo{TextPage: page, Index: i}).FontName
	setting.font = font[strings.IndexByte(font, '+')+1:]
	return setting
}
