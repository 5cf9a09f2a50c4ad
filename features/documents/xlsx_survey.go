package documents

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"bridge/internal/notation"
)

// area is a rectangle of cells, counted from 1.
type area struct{ left, top, right, bottom int }

// cellDetails is what a cell has besides the value that excelize gives.
type cellDetails struct {
	font cellFont
	// text, if set, replaces the value. It is rich text, or a formula that was saved without a value.
	text string
	// beside is what lies over the cell: checkboxes, comments and drawings.
	beside string
}

// layout is what excelize's stream of rows does not tell. Its other calls would, but they hold
// the whole sheet in memory.
type layout struct {
	cellFormats
	lastRow int
	merged  []area
	// hidden has the rows that are. The stream loses that mark after a gap.
	hidden map[int]bool
	// details is indexed by row and column. Most cells have none.
	details                      map[int]map[int]cellDetails
	hiddenColumns, struckByRules []string
	// hasControls says that there are checkboxes or comments.
	hasControls bool
}

func surveySheet(archive *zip.Reader, relation string) (*layout, error) {
	book := readRelations(archive, workbookPart)
	name := book[relation].part
	file, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found := &layout{hidden: map[int]bool{}, details: map[int]map[int]cellDetails{}}
	if found.cellFormats, err = readCellFormats(archive, book); err != nil {
		return nil, err
	}
	if err := found.survey(xml.NewDecoder(file)); err != nil {
		return nil, err
	}
	links := readRelations(archive, name)
	found.hasControls = links.ofKind("vmlDrawing") != "" || links.ofKind("comments") != ""
	found.addDrawings(archive, links.ofKind("drawing"))
	return found, nil
}

func (l *layout) survey(decoder *xml.Decoder) error {
	var row, column int
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start, _ := token.(xml.StartElement)
		element := node{attrs: start.Attr}
		switch start.Name.Local {
		case "row":
			stated, _ := strconv.Atoi(element.attr("r"))
			row, column = min(cmp.Or(stated, row+1), excelize.TotalRows), 0
			if isTrue(element.attr("hidden")) {
				l.hidden[row] = true
			}
		case "c":
			stated, _, _ := excelize.CellNameToCoordinates(element.attr("r"))
			column = max(stated, column+1)
			element, err = readElement(decoder.RawToken, start)
			l.addCell(row, column, element)
		case "col":
			l.addColumns(element)
		case "mergeCell":
			from, to, _ := strings.Cut(element.attr("ref"), ":")
			left, top, _ := excelize.CellNameToCoordinates(from)
			right, bottom, _ := excelize.CellNameToCoordinates(to)
			l.merged = append(l.merged, area{max(left, 1), top, right, bottom})
		case "conditionalFormatting":
			element, err = readElement(decoder.RawToken, start)
			l.addRules(element)
		}
		if err != nil {
			return err
		}
	}
}

func (l *layout) addCell(row, column int, cell node) {
	value, formula, inline := cell.child("v"), cell.child("f"), cell.child("is")
	// Only text can be empty.
	valued := value.text != "" || value.name != "" && cell.attr("t") == "str" || inline.descendant("t").text != ""
	if !valued && formula.name == "" {
		return
	}
	l.lastRow = max(l.lastRow, row)
	details := cellDetails{font: l.fonts[cmp.Or(cell.attr("s"), "0")]}
	if cell.attr("t") == "s" {
		inline = l.richTexts[value.text]
	}
	if !valued {
		details.text = "=" + formula.text + " (formula with no saved value)"
	} else {
		details.text = richText(inline, details.font)
	}
	if details != (cellDetails{}) {
		l.set(row, column, details)
	}
}

func (l *layout) set(row, column int, details cellDetails) {
	if l.details[row] == nil {
		l.details[row] = map[int]cellDetails{}
	}
	l.details[row][column], l.lastRow = details, max(l.lastRow, row)
}

func (l *layout) addBeside(row, column int, text string) {
	if text = strings.TrimSpace(text); text != "" && row > 0 && row <= excelize.TotalRows && column > 0 && column <= excelize.MaxColumns {
		details := l.details[row][column]
		details.beside += " " + text
		l.set(row, column, details)
	}
}

func (l *layout) addColumns(columns node) {
	if !isTrue(columns.attr("hidden")) {
		return
	}
	first, _ := strconv.Atoi(columns.attr("min"))
	last, _ := strconv.Atoi(columns.attr("max"))
	from, _ := excelize.ColumnNumberToName(first)
	if to, _ := excelize.ColumnNumberToName(last); to != from {
		from += ":" + to
	}
	l.hiddenColumns = append(l.hiddenColumns, from)
}

// addRules notes the conditions that strike cells out. The file does not say which cells meet them.
func (l *layout) addRules(formatting node) {
	for _, rule := range formatting.descendants("cfRule") {
		if l.strikingRules[rule.attr("dxfId")] {
			condition := strings.TrimSpace(rule.attr("operator") + " " + rule.child("formula").text)
			l.struckByRules = append(l.struckByRules, formatting.attr("sqref")+" where "+cmp.Or(condition, rule.attr("type")))
		}
	}
}

// addDrawings puts text boxes, equations and charts in the cells at their top left corners.
func (l *layout) addDrawings(archive *zip.Reader, name string) {
	anchors, _ := readXML(archive, name) // most sheets have none
	shapes := drawing{archive: archive, links: readRelations(archive, name)}
	for _, anchor := range anchors.children {
		corner := anchor.descendant("from")
		row, _ := strconv.Atoi(corner.child("row").text)
		column, _ := strconv.Atoi(corner.child("col").text)
		l.addBeside(row+1, column+1, shapes.text(anchor))
	}
}

// addControls adds checkboxes, radio buttons and comments.
func (l *layout) addControls(book *excelize.File, sheet string) {
	if !l.hasControls {
		return
	}
	add := func(cell, text string) {
		column, row, _ := excelize.CellNameToCoordinates(cell)
		l.addBeside(row, column, text)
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

func (l *layout) notes() (notes string) {
	if l.hiddenColumns != nil {
		notes += "Hidden columns, shown here: " + strings.Join(l.hiddenColumns, ", ") + "\n"
	}
	if l.struckByRules != nil {
		notes += "Struck out by a rule, and not marked here: " + strings.Join(l.struckByRules, "; ") + "\n"
	}
	return notes
}

// complete adds to a row's cells what the layout knows of them.
func (l *layout) complete(row int, cells []string) []string {
	at := func(column int) *string {
		cells = append(cells, make([]string, max(column-len(cells), 0))...)
		return &cells[column-1]
	}
	for _, merged := range l.merged {
		for column := merged.left; column <= merged.right && merged.top <= row && row <= merged.bottom; column++ {
			if row > merged.top {
				*at(column) = notation.MergedUp
			} else if column > merged.left {
				*at(column) = notation.MergedLeft
			}
		}
	}
	for column, details := range l.details[row] {
		cell := at(column)
		if *cell != notation.MergedUp && *cell != notation.MergedLeft {
			*cell = cmp.Or(details.text, notation.Join([]notation.Run{details.font.run(*cell)}))
		}
		*cell += details.beside
	}
	return cells
}
