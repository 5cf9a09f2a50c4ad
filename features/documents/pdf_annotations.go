package documents

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"bridge/features/documents/pdflayout"
	"bridge/internal/notation"
)

// openForm gives PDFium the callbacks that it requires of a viewer. Reading a form needs none of them.
func (f pdfFile) openForm() (references.FPDF_FORMHANDLE, error) {
	form, err := f.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: f.document,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err != nil {
		return "", err
	}
	return form.FormHandle, nil
}

// readAnnotations finds what lies on top of a page: form fields, notes, stamps and lines through text.
func (p *pdfPage) readAnnotations() {
	annotations := call(p, p.FPDFPage_GetAnnotCount, requests.FPDFPage_GetAnnotCount{Page: p.page})
	if p.form != "" && annotations.Count > 0 {
		// This also finds the fields that the form's own list leaves out.
		call(p, p.FORM_OnAfterLoadPage, requests.FORM_OnAfterLoadPage{Page: p.page, FormHandle: p.form})
		if p.err != nil {
			return
		}
		defer optional(p.FORM_OnBeforeClosePage, requests.FORM_OnBeforeClosePage{Page: p.page, FormHandle: p.form})
	}
	for i := range annotations.Count {
		found, err := p.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: i})
		if err != nil {
			continue // files that were edited keep empty places in this list
		}
		p.readAnnotation(found.Annotation)
		if p.err != nil {
			p.err = nil
			p.found.Labels = append(p.found.Labels, pdflayout.Label{Text: notation.Field("form field or note", "damaged")})
		}
	}
}

func (p *pdfPage) readAnnotation(annotation references.FPDF_ANNOTATION) {
	kind := call(p, p.FPDFAnnot_GetSubtype, requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	if kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP {
		return
	}
	if call(p, p.FPDFAnnot_GetFlags, requests.FPDFAnnot_GetFlags{Annotation: annotation}).Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
		return
	}
	place := call(p, p.FPDFAnnot_GetRect, requests.FPDFAnnot_GetRect{Annotation: annotation})
	if p.err != nil {
		return
	}
	label := pdflayout.Label{Box: p.upright.box(place.Rect)}
	contents := p.entry(annotation, "Contents")
	if contents != "" {
		label.Text = notation.Field("note", contents)
	}
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		label.Text = p.fieldText(annotation)
	case enums.FPDF_ANNOT_SUBTYPE_STAMP:
		label.Text = notation.Field("stamp", cmp.Or(contents, p.entry(annotation, "Subj"), p.entry(annotation, "Name"), "not read"))
	case enums.FPDF_ANNOT_SUBTYPE_INK:
		label.Text = notation.Field("drawn by hand", cmp.Or(contents, "not read"))
	case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT, enums.FPDF_ANNOT_SUBTYPE_LINE:
		p.strike(annotation, label.Box)
		label.Left = label.Right
	case enums.FPDF_ANNOT_SUBTYPE_HIGHLIGHT, enums.FPDF_ANNOT_SUBTYPE_UNDERLINE:
		label.Left = label.Right
	}
	if label.Text != "" && p.err == nil {
		p.found.Labels = append(p.found.Labels, label)
	}
}

// entry returns a text from an annotation's dictionary, or "" if it has none under that key.
func (p *pdfPage) entry(annotation references.FPDF_ANNOTATION, key string) string {
	return optional(p.FPDFAnnot_GetStringValue, requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: key}).Value
}

// strike adds a rule through each line of text that an annotation covers, or else through the middle of it.
func (p *pdfPage) strike(annotation references.FPDF_ANNOTATION, whole pdflayout.Box) {
	var lines []pdflayout.Box
	for {
		found, err := p.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: annotation, Index: uint64(len(lines))})
		if err != nil {
			break // there are no more
		}
		q := found.QuadPoints
		lines = append(lines, boundsOf(p.upright.apply(q.X1, q.Y1), p.upright.apply(q.X2, q.Y2), p.upright.apply(q.X3, q.Y3)))
	}
	if lines == nil {
		lines = append(lines, whole)
	}
	for _, line := range lines {
		middle := line.Bottom + 0.45*line.Height()
		p.found.Rules = append(p.found.Rules, pdflayout.Box{Left: line.Left, Bottom: middle, Right: line.Right, Top: middle})
	}
}

func (p *pdfPage) fieldText(widget references.FPDF_ANNOTATION) string {
	if p.form == "" { // pages that were copied into another file lose their form, but keep their values
		if state := p.entry(widget, "AS"); state != "" {
			return notation.Tick(state != "Off")
		}
		return notation.Field(p.entry(widget, "T"), cmp.Or(p.entry(widget, "V"), "empty, or not read"))
	}
	kind := call(p, p.FPDFAnnot_GetFormFieldType, requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: widget})
	name := p.fieldName(widget)
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_PUSHBUTTON:
		return ""
	case enums.FPDF_FORMFIELD_TYPE_SIGNATURE:
		return notation.Field(name, "a place for a signature, not checked")
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		return p.tickText(widget, name, kind.FormFieldType == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON)
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		if chosen := p.chosenOptions(widget); chosen != nil {
			return notation.Field(name, strings.Join(chosen, ", "))
		}
	}
	value := call(p, p.FPDFAnnot_GetFormFieldValue, requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: widget})
	return notation.Field(name, value.FormFieldValue)
}

// fieldName prefers the name that is meant for people. A field may have no name at all.
func (p *pdfPage) fieldName(widget references.FPDF_ANNOTATION) string {
	shown := optional(p.FPDFAnnot_GetFormFieldAlternateName,
		requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: p.form, Annotation: widget})
	name := optional(p.FPDFAnnot_GetFormFieldName, requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: widget})
	return cmp.Or(shown.FormFieldAlternateName, name.FormFieldName)
}

func (p *pdfPage) tickText(widget references.FPDF_ANNOTATION, name string, isRadio bool) string {
	state := call(p, p.FPDFAnnot_IsChecked, requests.FPDFAnnot_IsChecked{FormHandle: p.form, Annotation: widget})
	if isRadio { // the buttons of a group share one name
		choice := call(p, p.FPDFAnnot_GetFormFieldExportValue, requests.FPDFAnnot_GetFormFieldExportValue{FormHandle: p.form, Annotation: widget})
		name += ": " + choice.Value
	}
	return notation.Tick(state.IsChecked) + " (" + name + ")"
}

// chosenOptions returns the words that a list shows for its values, which may be codes.
func (p *pdfPage) chosenOptions(widget references.FPDF_ANNOTATION) (chosen []string) {
	options := optional(p.FPDFAnnot_GetOptionCount, requests.FPDFAnnot_GetOptionCount{FormHandle: p.form, Annotation: widget})
	for i := range options.OptionCount {
		state := optional(p.FPDFAnnot_IsOptionSelected, requests.FPDFAnnot_IsOptionSelected{FormHandle: p.form, Annotation: widget, Index: i})
		if !state.IsOptionSelected {
			continue
		}
		label, err := p.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: p.form, Annotation: widget, Index: i})
		if err != nil {
			return nil
		}
		chosen = append(chosen, label.OptionLabel)
	}
	return chosen
}
