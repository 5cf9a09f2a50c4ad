package documents

import (
	"errors"
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// These bound the work on a page such as a map, which has too many lines to compare with its text.
const (
	maxSegments = 50_000
	maxRules    = 5_000
)

var errTooManyLines = errors.New("the page has too many lines")

// readDrawings finds the pictures, and the lines that may be rules, boxes or ticks.
func (p *pdfPage) readDrawings() {
	objects := call(p, p.FPDFPage_CountObjects, requests.FPDFPage_CountObjects{Page: p.page})
	for i := range objects.Count {
		object := call(p, p.FPDFPage_GetObject, requests.FPDFPage_GetObject{Page: p.page, Index: i})
		p.readObject(object.PageObject, p.upright)
	}
}

func (p *pdfPage) readObject(object references.FPDF_PAGEOBJECT, outer matrix) {
	kind := call(p, p.FPDFPageObj_GetType, requests.FPDFPageObj_GetType{PageObject: object})
	if kind.Type == enums.FPDF_PAGEOBJ_TEXT || kind.Type == enums.FPDF_PAGEOBJ_SHADING {
		return
	}
	own := call(p, p.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: object})
	placed := matrix(own.Matrix).then(outer)
	switch kind.Type {
	case enums.FPDF_PAGEOBJ_IMAGE: // its matrix stretches a square of one point
		box := placed.box(structs.FPDF_FS_RECTF{Right: 1, Top: 1})
		p.pictureArea += box.Width() * box.Height()
	case enums.FPDF_PAGEOBJ_PATH:
		p.readPath(object, placed)
	case enums.FPDF_PAGEOBJ_FORM:
		parts := call(p, p.FPDFFormObj_CountObjects, requests.FPDFFormObj_CountObjects{PageObject: object})
		for i := range parts.Count {
			part := call(p, p.FPDFFormObj_GetObject, requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
			p.readObject(part.PageObject, placed)
		}
	}
}

func (p *pdfPage) readPath(path references.FPDF_PAGEOBJECT, placed matrix) {
	mode := call(p, p.FPDFPath_GetDrawMode, requests.FPDFPath_GetDrawMode{PageObject: path})
	segments := call(p, p.FPDFPath_CountSegments, requests.FPDFPath_CountSegments{PageObject: path})
	p.segments += segments.Count
	if p.segments > maxSegments || len(p.found.Rules) > maxRules {
		p.err = errTooManyLines
		return
	}
	var points []point
	for i := range segments.Count {
		segment := call(p, p.FPDFPath_GetPathSegment, requests.FPDFPath_GetPathSegment{PageObject: path, Index: i})
		kind := call(p, p.FPDFPathSegment_GetType, requests.FPDFPathSegment_GetType{PathSegment: segment.PathSegment})
		at := call(p, p.FPDFPathSegment_GetPoint, requests.FPDFPathSegment_GetPoint{PathSegment: segment.PathSegment})
		if p.err != nil {
			return
		}
		if kind.Type == enums.FPDF_SEGMENT_MOVETO {
			p.addShape(points, mode.Stroke)
			points = nil
		}
		points = append(points, placed.apply(at.X, at.Y))
	}
	p.addShape(points, mode.Stroke)
}

// addShape records connected points as a rule, a checkbox or a stroke.
// Programs draw a rule as a line, as a side of a shape, or as a thin filled rectangle.
func (p *pdfPage) addShape(points []point, outlined bool) {
	const thickestRule, smallestBox, largestBox = 2.5, 6, 20
	if len(points) < 2 {
		return
	}
	bounds := boundsOf(points...)
	short, long := min(bounds.Width(), bounds.Height()), max(bounds.Width(), bounds.Height())
	if short <= thickestRule {
		if long > thickestRule {
			p.found.Rules = append(p.found.Rules, bounds)
		}
		return
	}
	straight := 0.0
	for i := range points[1:] {
		side := boundsOf(points[i], points[i+1])
		if length := max(side.Width(), side.Height()); min(side.Width(), side.Height()) < 0.2 && length > thickestRule {
			straight += length
			if outlined && long > largestBox {
				p.found.Rules = append(p.found.Rules, side)
			}
		}
	}
	switch {
	case long > largestBox:
	case short >= smallestBox && math.Abs(long-short) < 1.5 && straight > 2.5*long:
		p.found.Squares = append(p.found.Squares, bounds)
	case straight == 0:
		p.found.Strokes = append(p.found.Strokes, bounds)
	}
}
