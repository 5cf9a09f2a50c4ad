package documents

import (
	"fmt"
	"strings"
	"testing"
)

// pageOf is a PDF of one page, with Courier as /F and a picture as /I. Each letter is 0.6 of its size wide.
func pageOf(stream string, annotations ...string) []byte {
	var references, objects string
	for i, annotation := range annotations {
		references += fmt.Sprintf("%d 0 R ", 6+i)
		objects += fmt.Sprintf("%d 0 obj<</Type/Annot%s>>endobj\n", 6+i, annotation)
	}
	return fmt.Appendf(nil, `%%PDF-1.7
1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[%s]>>>>endobj
2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[%[1]s]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>/XObject<</I 5 0 R>>>>>>endobj
4 0 obj<</Length %d>>stream
%s
endstream endobj
5 0 obj<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>stream
a
endstream endobj
%strailer<</Root 1 0 R>>
`, references, len(stream), stream, objects)
}

func sized(size, x, y int, text string) string {
	return fmt.Sprintf("BT /F %d Tf %d %d Td (%s) Tj ET ", size, x, y, text)
}

func at(x, y int, text string) string { return sized(10, x, y, text) }

func line(x1, y1, x2, y2 int) string { return fmt.Sprintf("%d %d m %d %d l S ", x1, y1, x2, y2) }

func TestAPDFKeepsWhatChangesMeaning(t *testing.T) {
	frame := "50 660 200 60 re S " + line(50, 700, 250, 700)
	for name, c := range map[string]struct {
		file   []byte
		wanted string
	}{
		"raised and lowered": {
			pageOf(at(50, 700, "10") + sized(7, 62, 704, "6") + at(72, 700, "H") + sized(7, 78, 698, "2") + at(82, 700, "O")), "10⁶ H₂O",
		},
		"struck, underlined": {pageOf(at(50, 700, "900 950") + line(50, 703, 68, 703) + line(74, 698, 92, 698)), "~~900~~ 950"},
		"struck by a reader": {pageOf(at(50, 700, "900 950"), "/Subtype/StrikeOut/Rect[50 698 68 709]"), "~~900~~ 950"},
		"a fraction": {
			pageOf(at(50, 700, "1") + at(58, 705, "3") + at(58, 694, "4") + line(58, 703, 64, 703) + at(70, 700, "cup")), "1 3/4 cup",
		},
		"a sum": {pageOf(at(50, 700, "120") + line(50, 697, 68, 697) + at(50, 688, "150")), "120\n150"},
		"drawn ticks": {
			pageOf("50 699 9 9 re S 52 704 m 54 701 l 58 707 l S 50 679 9 9 re S " + at(64, 700, "Milk") + at(64, 680, "Eggs")), "[x] Milk\n[ ] Eggs",
		},
		"fields": {
			pageOf(at(50, 700, "Plate:")+at(66, 680, "Agreed"),
				"/Subtype/Widget/FT/Tx/T(f1)/TU(Car)/V(KX 4471)/Rect[90 696 200 710]",
				"/Subtype/Widget/FT/Btn/T(ok)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[50 678 62 690]",
				"/Subtype/FreeText/Contents(Call first)/Rect[50 600 200 614]"),
			"Plate: [Car: KX 4471]\n[x] (ok) Agreed\n[note: Call first]",
		},
		"answers drawn last": {
			pageOf(at(50, 700, "Name:") + at(50, 680, "Town:") + at(50, 660, "End") + at(86, 700, "Ilse") + at(86, 680, "Ulm")),
			"Name: Ilse\nTown: Ulm\nEnd",
		},
		"columns": {
			pageOf(at(50, 700, "Item") + at(150, 700, "In") + at(250, 700, "Out") + at(50, 685, "Rent") + at(250, 685, "950")),
			"| Item | In | Out |\n| Rent |  | 950 |",
		},
		"merged cells": {
			pageOf(frame + line(150, 660, 150, 700) + line(150, 680, 250, 680) + at(140, 706, "Week") + at(55, 676, "Bo") + at(155, 666, "off")),
			"| Week | ← |\n| Bo |  |\n| ↑ | off |",
		},
		"items with no rules between them": {
			pageOf(frame + line(150, 660, 150, 720) + at(55, 706, "Item") + at(155, 706, "Price") +
				at(55, 688, "Tea") + at(155, 688, "3") + at(55, 670, "Jam") + at(155, 670, "4")),
			"| Item | Price |\n| Tea | 3 |\n| Jam | 4 |",
		},
		"one row": {
			pageOf("50 690 300 20 re S " + line(150, 690, 150, 710) + line(250, 690, 250, 710) + at(55, 696, "Bo") + at(255, 696, "9")),
			"| Bo |  | 9 |",
		},
		"far below the line": {pageOf(at(50, 700, "CO") + sized(8, 62, 695, "2") + at(67, 700, ", air")), "CO₂, air"},
		"a stamped scan":     {pageOf("q 600 0 0 800 0 0 cm /I Do Q " + at(40, 14, "Received")), scannedPage + "Received"},
		"a logo":             {pageOf("q 90 0 0 40 50 740 cm /I Do Q " + at(50, 700, "Paid")), "Paid"},
	} {
		t.Run(name, func(t *testing.T) { wantBody(t, c.file, "--- page 1 ---\n"+c.wanted) })
	}
}

func TestAScanWithRecognisedTextIsRead(t *testing.T) {
	stream := "q 600 0 0 800 0 0 cm /I Do Q 3 Tr "
	for y := 700; y > 300; y -= 14 {
		stream += at(50, y, strings.Repeat("word ", 16))
	}
	got, err := extract(pageOf(stream), requestFor(input{}))
	if err != nil || strings.Contains(got, "scan") || !strings.Contains(got, "word word") {
		t.Errorf("%.200q, %v", got, err)
	}
}
