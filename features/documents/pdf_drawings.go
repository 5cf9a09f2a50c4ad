package documents

import (
	"errors"
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// A map or a plan has more lines than are worth comparing with its text.
const (
	mostSegments = 50_000
	mostRules    = 5_000
)

var errTooIntricate = errors.New("the page has too many lines")

// readDrawings finds the pictures, and the lines that may be rules, boxes or ticks.
func (p *pdfPage) readDrawings() error {
	objects, err := p.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return err
	}
	for i := range objects.Count {
		object, err := p.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})
		if err != nil {
			return err
		}
		if err := p.readObject(object.PageObject, p.upright); err != nil {
			return err
		}
	}
	return nil
}

func (p *pdfPage) readObject(object references.FPDF_PAGEOBJECT, outer matrix) error {
	kind, err := p.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil || kind.Type == enums.FPDF_PAGEOBJ_TEXT || kind.Type == enums.FPDF_PAGEOBJ_SHADING {
		return err
	}
	own, err := p.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})
	if err != nil {
		return err
	}
	placed := matrix(own.Matrix).then(outer)
	switch kind.Type {
	case enums.FPDF_PAGEOBJ_IMAGE: // its matrix stretches a square of one point
		box := placed.box(structs.FPDF_FS_RECTF{Right: 1, Top: 1})
		p.pictureArea += box.Width() * box.Height()
	case enums.FPDF_PAGEOBJ_PATH:
		return p.readPath(object, placed)
	case enums.FPDF_PAGEOBJ_FORM:
		parts, err := p.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
		if err != nil {
			return err
		}
		for i := range parts.Count {
			part, err := p.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
			if err != nil {
				return err
			}
			if err := p.readObject(part.PageObject, placed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pdfPage) readPath(path references.FPDF_PAGEOBJECT, placed matrix) error {
	mode, err := p.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: path})
	if err != nil {
		return err
	}
	segments, err := p.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: path})
	if err != nil {
		return err
	}
	if p.segments += segments.Count; p.segments > mostSegments || len(p.found.Rules) > mostRules {
		return errTooIntricate
	}
	var points []point
	for i := range segments.Count {
		segment, err := p.FPDFPath_GetPathSegment(&requests.FPDFPath_GetPathSegment{PageObject: path, Index: i})
		if err != nil {
			return err
		}
		kind, err := p.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: segment.PathSegment})
		if err != nil {
			return err
		}
		at, err := p.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: segment.PathSegment})
		if err != nil {
			return err
		}
		if kind.Type == enums.FPDF_SEGMENT_MOVETO {
			p.addShape(points, mode.Stroke)
			points = nil
		}
		points = append(points, placed.apply(at.X, at.Y))
	}
	p.addShape(points, mode.Stroke)
	return nil
}

// addShape sorts a connected line. Programs draw a rule as a line, as a side of a shape, or as a thin filled rectangle.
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
			if straight += length; outlined && long > largestBox {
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
