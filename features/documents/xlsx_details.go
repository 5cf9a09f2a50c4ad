package documents

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/notation"
)

// area is a rectangle of cells. Rows and columns count from 1.
type area struct{ left, top, right, bottom int }

// cellDetails is what a cell has besides the value that excelize gives.
type cellDetails struct {
	font cellFont
	// text, if set, replaces the value. It is rich text, or a formula that was saved without a value.
	text string
	// beside is what lies over the cell: checkboxes, comments and drawings.
	beside string
}

// sheetDetails is what excelize's stream of rows leaves out. Its other calls have it, but load the whole sheet into memory.
type sheetDetails struct {
	cellFormats
	lastRow int
	merged  []area
	// hidden marks the hidden rows. The stream loses that mark after a gap in the row numbers.
	hidden map[int]bool
	// details is indexed by row and column. Most cells have none.
	details                      map[int]map[int]cellDetails
	hiddenColumns, struckByRules []string
	// hasControls says that there are checkboxes or comments.
	hasControls bool
}

func readSheetDetails(archive *zip.Reader, relation string) (*sheetDetails, error) {
	book := readRelations(archive, workbookPart)
	name := book[relation].part
	file, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found := &sheetDetails{hidden: map[int]bool{}, details: map[int]map[int]cellDetails{}}
	if found.cellFormats, err = readCellFormats(archive, book); err != nil {
		return nil, err
	}
	if err := found.readCells(xml.NewDecoder(file)); err != nil {
		return nil, err
	}
	links := readRelations(archive, name)
	found.hasControls = links.ofKind("vmlDrawing") != "" || links.ofKind("comments") != ""
	found.addDrawings(archive, links.ofKind("drawing"))
	return found, nil
}

func (s *sheetDetails) readCells(decoder *xml.Decoder) error {
	var row, column int
	for {
		start, err := nextElement(decoder)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		element := node{attrs: start.Attr}
		switch start.Name.Local {
		case "row":
			row, column = min(cmp.Or(integer(element.attr("r")), row+1), excelize.TotalRows), 0
			if isTrue(element.attr("hidden")) {
				s.hidden[row] = true
			}
		case "c":
			stated, _, _ := excelize.CellNameToCoordinates(element.attr("r"))
			column = max(stated, column+1)
			element, err = readElement(decoder, start)
			s.addCell(row, column, element)
		case "col":
			if isTrue(element.attr("hidden")) {
				s.hideColumns(integer(element.attr("min")), integer(element.attr("max")))
			}
		case "mergeCell":
			from, to, _ := strings.Cut(element.attr("ref"), ":")
			left, top, _ := excelize.CellNameToCoordinates(from)
			right, bottom, _ := excelize.CellNameToCoordinates(to)
			s.merged = append(s.merged, area{max(left, 1), top, right, bottom})
		case "conditionalFormatting":
			element, err = readElement(decoder, start)
			s.addRules(element)
		}
		if err != nil {
			return err
		}
	}
}

func (s *sheetDetails) addCell(row, column int, cell node) {
	value, formula, inline := cell.child("v"), cell.child("f"), cell.child("is")
	// An empty value counts only if it is a formula's text result.
	valued := value.text != "" || value.exists() && cell.attr("t") == "str" || inline.descendant("t").text != ""
	if !valued && !formula.exists() {
		return
	}
	s.lastRow = max(s.lastRow, row)
	details := cellDetails{font: s.fonts[cmp.Or(cell.attr("s"), "0")]}
	if cell.attr("t") == "s" {
		inline = s.richTexts[value.text]
	}
	details.text = richText(inline, details.font)
	if !valued {
		details.text = "=" + formula.text + noSavedValue
	}
	if details != (cellDetails{}) {
		s.set(row, column, details)
	}
}

func (s *sheetDetails) set(row, column int, details cellDetails) {
	if s.details[row] == nil {
		s.details[row] = map[int]cellDetails{}
	}
	s.details[row][column] = details
	s.lastRow = max(s.lastRow, row)
}

func (s *sheetDetails) addBeside(row, column int, text string) {
	text = strings.TrimSpace(text)
	if text != "" && row > 0 && row <= excelize.TotalRows && column > 0 && column <= excelize.MaxColumns {
		details := s.details[row][column]
		details.beside += " " + text
		s.set(row, column, details)
	}
}

func (s *sheetDetails) hideColumns(first, last int) {
	from, _ := excelize.ColumnNumberToName(first)
	if to, _ := excelize.ColumnNumberToName(last); to != from {
		from += ":" + to
	}
	s.hiddenColumns = append(s.hiddenColumns, from)
}

// addRules notes the conditions that strike cells out. The file does not say which cells meet them.
func (s *sheetDetails) addRules(formatting node) {
	for _, rule := range formatting.descendants("cfRule") {
		if s.strikeRules[rule.attr("dxfId")] {
			condition := strings.TrimSpace(rule.attr("operator") + " " + rule.child("formula").text)
			s.struckByRules = append(s.struckByRules, formatting.attr("sqref")+" where "+cmp.Or(condition, rule.attr("type")))
		}
	}
}

// addDrawings puts text boxes, equations and charts in the cells at their top left corners.
func (s *sheetDetails) addDrawings(archive *zip.Reader, name string) {
	anchors, _ := readXML(archive, name) // most sheets have none
	shapes := drawing{archive: archive, links: readRelations(archive, name)}
	for _, anchor := range anchors.children {
		corner := anchor.descendant("from")
		s.addBeside(integer(corner.child("row").text)+1, integer(corner.child("col").text)+1, shapes.text(anchor))
	}
}

// addControls adds checkboxes, radio buttons and comments.
func (s *sheetDetails) addControls(book *excelize.File, sheet string) {
	if !s.hasControls {
		return
	}
	add := func(cell, text string) {
		column, row, _ := excelize.CellNameToCoordinates(cell)
		s.addBeside(row, column, text)
	}
	words := func(text string, runs []excelize.RichTextRun) string {
		for _, run := range runs {
			text += run.Text
		}
		return strings.Join(strings.Fields(text), " ")
	}
	controls, err := book.GetFormControls(sheet)
	if err != nil {
		add("A1", notation.Field("form controls", "not read"))
	}
	for _, control := range controls {
		if control.Type == excelize.FormControlCheckBox || control.Type == excelize.FormControlOptionButton {
			add(control.Cell, notation.Tick(control.Checked)+" "+words(control.Text, control.Paragraph))
		}
	}
	comments, err := book.GetComments(sheet)
	if err != nil {
		add("A1", notation.Field("comments", "not read"))
	}
	for _, comment := range comments {
		add(comment.Cell, notation.Field("comment", words(comment.Text, comment.Paragraph)))
	}
}

func (s *sheetDetails) notes() (notes string) {
	if s.hiddenColumns != nil {
		notes += "Hidden columns, shown here: " + strings.Join(s.hiddenColumns, ", ") + "\n"
	}
	if s.struckByRules != nil {
		notes += "Struck out by a rule, and not marked here: " + strings.Join(s.struckByRules, "; ") + "\n"
	}
	return notes
}

// complete adds the merge marks, formatting and overlaid texts to a row's cells.
func (s *sheetDetails) complete(row int, cells []string) []string {
	at := func(column int) *string {
		cells = append(cells, make([]string, max(column-len(cells), 0))...)
		return &cells[column-1]
	}
	for _, merged := range s.merged {
		for column := merged.left; column <= merged.right && merged.top <= row && row <= merged.bottom; column++ {
			if row > merged.top {
				*at(column) = notation.MergedUp
			} else if column > merged.left {
				*at(column) = notation.MergedLeft
			}
		}
	}
	for column, details := range s.details[row] {
		cell := at(column)
		if *cell != notation.MergedUp && *cell != notation.MergedLeft {
			*cell = cmp.Or(details.text, notation.Join([]notation.Run{details.font.run(*cell)}))
		}
		*cell += details.beside
	}
	return cells
}
