package documents

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"

	"bridge/internal/notation"
)

// odsRows is a row that is not empty, with the numbers that its repeats have.
type odsRows struct {
	first, last int
	hidden      bool
	cells       []string
}

// odsReader keeps one sheet. The file has all of them in one part, which is read a row at a time.
type odsReader struct {
	*odfReader
	sheets sheetList
	// inChosen says that the sheet being read is the one to keep.
	inChosen     bool
	rows         []odsRows
	rowCount     int
	columnStyles []string
	details      sheetDetails
	tracked      node
	// shapes is the text of what lies over the sheet, and belongs to no cell.
	shapes string
}

func parseODS(archive *zip.Reader, wanted string) (document, error) {
	file, err := archive.Open(odfContent)
	if err != nil {
		return document{}, errDamaged
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	s := odsReader{sheets: sheetList{wanted: wanted}}
	s.odfReader, _ = newODFReader(archive)
	if s.read(decoder) != nil {
		return document{}, errDamaged
	} else if !s.sheets.found {
		return s.sheets.missing("ODS"), nil
	}
	doc := document{title: s.sheets.title("ODS"), unit: "row", part: s.row, notes: s.details.notes() + s.sheets.note()}
	if s.rows != nil {
		doc.count = s.rows[len(s.rows)-1].last
	}
	if slices.ContainsFunc(s.rows, func(r odsRows) bool { return slices.ContainsFunc(r.cells, continuesMerge) }) {
		doc.notes += mergedNote
	}
	if shapes := strings.TrimSpace(notation.Spaced(s.shapes)); shapes != "" {
		doc.notes += "Over the sheet: " + shapes + "\n"
	}
	doc.notes += s.changesNote()
	return doc, nil
}

func continuesMerge(cell string) bool {
	return strings.HasPrefix(cell, notation.MergedLeft+" ") || strings.HasPrefix(cell, notation.MergedUp+" ")
}

func (s *odsReader) read(decoder *xml.Decoder) error {
	for {
		start, err := nextElement(decoder)
		if errors.Is(err, io.EOF) && s.sheets.names != nil {
			return nil
		} else if err != nil {
			return err
		}
		switch start.Name.Local {
		case "table":
			table, visible := node{attrs: start.Attr}, true
			for _, style := range s.styleChain("table", table.attr("style-name")) {
				visible = visible && style.child("table-properties").attr("display") != "false"
			}
			s.inChosen = s.sheets.add(table.attr("name"), visible)
		case "font-face-decls", "automatic-styles", "tracked-changes", "dde-links",
			"forms", "shapes", "table-column", "table-row", "conditional-format":
			element, err := readElement(decoder, start)
			if err != nil {
				return err
			}
			s.add(element)
		}
		if s.rows != nil && s.rows[len(s.rows)-1].last > odfMostRows {
			return errDamaged
		}
	}
}

func (s *odsReader) add(n node) {
	hidden := cmp.Or(n.attr("visibility"), "visible") != "visible"
	switch {
	case n.name == "font-face-decls" || n.name == "automatic-styles":
		s.addStyles(n)
	case n.name == "tracked-changes":
		s.tracked = n
	case !s.inChosen:
	case n.name == "forms" || n.name == "shapes":
		s.shapes += notation.Join(s.runs(n, odfContext{}))
	case n.name == "table-column":
		first := len(s.columnStyles) + 1
		count := min(repeats(n, "number-columns-repeated"), excelize.MaxColumns-len(s.columnStyles))
		s.columnStyles = append(s.columnStyles, slices.Repeat([]string{n.attr("default-cell-style-name")}, count)...)
		if hidden && count > 0 {
			s.details.hideColumns(first, len(s.columnStyles))
		}
	case n.name == "table-row":
		first := s.rowCount + 1
		s.rowCount += repeats(n, "number-rows-repeated")
		if cells, _ := s.cells(n, odfContext{}, s.columnStyles); cells != nil {
			s.rows = append(s.rows, odsRows{first, s.rowCount, hidden, cells})
		}
	case n.name == "conditional-format":
		for _, rule := range n.children {
			if s.styled(odfContext{}, "table-cell", cmp.Or(rule.attr("apply-style-name"), rule.attr("style"))).Struck {
				condition := cmp.Or(rule.attr("value"), rule.attr("date"))
				s.details.struckByRules = append(s.details.struckByRules, n.attr("target-range-address")+" where "+condition)
			}
		}
	}
}

func (s *odsReader) row(n int) string {
	at := sort.Search(len(s.rows), func(i int) bool { return s.rows[i].last >= n })
	if at == len(s.rows) || s.rows[at].first > n {
		return ""
	}
	return sheetRow(rowLabel(n, s.rows[at].hidden), s.rows[at].cells)
}

// changesNote lists what the sheet's changed cells held before.
func (s *odsReader) changesNote() string {
	if s.tracked.children == nil {
		return ""
	}
	var note strings.Builder
	note.WriteString("Tracked changes are shown as accepted.\n")
	for _, change := range s.tracked.children {
		address := change.child("cell-address")
		if !address.exists() || integer(address.attr("table")) != s.sheets.chosen || change.attr("acceptance-state") != "" {
			continue
		}
		name, _ := excelize.CoordinatesToCellName(integer(address.attr("column"))+1, integer(address.attr("row"))+1)
		before := s.cell(change.child("previous").child("change-track-table-cell"), odfContext{Style: notation.Style{Struck: true}})
		author := cmp.Or(change.descendant("creator").text, "Someone")
		fmt.Fprintf(&note, "- %s changed %s, which was %s\n", author, name, cmp.Or(before, "empty"))
	}
	return note.String()
}
