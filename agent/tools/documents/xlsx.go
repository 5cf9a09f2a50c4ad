package documents

import (
	"archive/zip"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// The size of a spreadsheet.
const maxRows, maxColumns = 1 << 20, 1 << 14

// sheet holds its cells as they are stored. Only those that are shown are formatted.
type sheet struct {
	rows    map[int]row
	lastRow int
	merged  []area

	texts    []string
	formats  []cellFormat
	from1904 bool
	// escaped matches a character that XML cannot hold.
	escaped *regexp.Regexp
}

type row struct {
	hidden bool
	cells  []cell
}

type cell struct {
	column, style int
	kind, value   string
}

// area is a rectangle of cells, counted from 1.
type area struct{ left, top, right, bottom int }

func parseXLSX(archive *zip.Reader, wanted string) (document, error) {
	book, bookErr := readXML(archive, "xl/workbook.xml")
	relations, err := readXML(archive, "xl/_rels/workbook.xml.rels")
	if bookErr != nil || err != nil {
		return document{}, errDamaged
	}
	chosen, list := chooseSheet(book.child("sheets"), wanted)
	if chosen.name == "" {
		return inLines(fmt.Sprintf("XLSX has no sheet %q; its sheets", wanted), list), nil
	}
	s := sheet{rows: map[int]row{}, from1904: book.child("workbookPr").flag("date1904"), escaped: regexp.MustCompile(`_x[[:xdigit:]]{4}_`)}
	if err := s.read(archive, relations, chosen.attr("id")); err != nil {
		return document{}, errDamaged
	}
	doc := document{title: fmt.Sprintf("XLSX sheet %q", chosen.attr("name")), unit: "row", count: s.lastRow, part: s.show}
	if len(book.child("sheets").children) > 1 {
		doc.notes += "Sheets: " + list + "\n"
	}
	if len(s.merged) > 0 {
		doc.notes += mergedLeft + " and " + mergedUp + " continue a merged cell.\n"
	}
	return doc, nil
}

// chooseSheet finds a sheet by name, or else the first visible one, and lists them all.
func chooseSheet(sheets node, wanted string) (chosen node, list string) {
	var names []string
	for _, s := range sheets.children {
		name, visible := s.attr("name"), cmp.Or(s.attr("state"), "visible") == "visible"
		if chosen.name == "" && (wanted == "" && visible || strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted))) {
			chosen = s
		}
		if name = strconv.Quote(name); !visible {
			name += " (hidden)"
		}
		names = append(names, name)
	}
	return chosen, strings.Join(names, ", ")
}

// partName returns where in the archive a relation of the workbook leads.
func partName(relation node) string {
	if target := relation.attr("Target"); !path.IsAbs(target) {
		return path.Join("xl", target)
	}
	return relation.attr("Target")[1:]
}

func (s *sheet) read(archive *zip.Reader, relations node, id string) (err error) {
	for _, relation := range relations.children {
		var styles node
		switch path.Base(relation.attr("Type")) {
		case "sharedStrings":
			_, err = streamXML(archive, partName(relation), "si", func(n node) { s.texts = append(s.texts, richText(n)) })
		case "styles":
			styles, err = readXML(archive, partName(relation))
			s.formats = cellFormats(styles)
		}
		if err != nil {
			return err
		}
	}
	number := 0
	rest, err := streamXML(archive, partName(relations.find("Id", id)), "row", func(n node) {
		stated, _ := strconv.Atoi(n.attr("r"))
		number = min(cmp.Or(stated, number+1), maxRows)
		if cells := storedCells(n); cells != nil {
			s.rows[number], s.lastRow = row{n.flag("hidden"), cells}, max(s.lastRow, number)
		}
	})
	for _, merged := range rest.child("mergeCells").children {
		from, to, _ := strings.Cut(merged.attr("ref"), ":")
		left, top := coordinates(from)
		right, bottom := coordinates(to)
		s.merged = append(s.merged, area{max(left, 1), top, right, bottom})
	}
	return err
}

// richText joins the runs of a text, and leaves out its phonetic guide.
func richText(n node) string {
	if n.name == "t" {
		return n.text
	}
	var runs []string
	for _, child := range n.children {
		if child.name != "rPh" {
			runs = append(runs, richText(child))
		}
	}
	return strings.Join(runs, "")
}

// coordinates reads a name such as "AB12". What is missing is zero.
func coordinates(name string) (column, row int) {
	for name = strings.ToUpper(name); name != "" && 'A' <= name[0] && name[0] <= 'Z'; name = name[1:] {
		column = min(26*column+int(name[0]-'A')+1, maxColumns)
	}
	row, _ = strconv.Atoi(name)
	return column, row
}

func storedCells(row node) (cells []cell) {
	column := 0
	for _, n := range row.children {
		stated, _ := coordinates(n.attr("r"))
		column = max(stated, column+1)
		style, _ := strconv.Atoi(cmp.Or(n.attr("s"), "0"))
		value, formula := n.child("v"), n.child("f")
		c := cell{column, style, n.attr("t"), cmp.Or(value.text, richText(n.child("is")))}
		// Only a text can be saved and empty.
		if saved := c.value != "" || c.kind == "str" && value.name != ""; formula.name != "" && !saved {
			c.kind, c.value = "str", "="+formula.text+" (formula with no saved value)"
		}
		if c.value != "" {
			cells = append(cells, c)
		}
	}
	return cells
}

func (s *sheet) show(number int) string {
	var cells []string
	set := func(column int, value string) {
		cells = append(cells, make([]string, max(column-len(cells), 0))...)
		cells[column-1] = value
	}
	for _, c := range s.rows[number].cells {
		set(c.column, s.format(c))
	}
	for _, merged := range s.merged {
		for column := merged.left; merged.top <= number && number <= merged.bottom && column <= merged.right; column++ {
			if number > merged.top {
				set(column, mergedUp)
			} else if column > merged.left {
				set(column, mergedLeft)
			}
		}
	}
	if s.rows[number].hidden {
		return sheetRow(fmt.Sprint(number, " (hidden)"), cells)
	}
	return sheetRow(strconv.Itoa(number), cells)
}

func (s *sheet) format(c cell) string {
	switch c.kind {
	case "", "n":
		return at(s.formats, c.style).apply(c.value, s.from1904)
	case "b":
		return strings.ToUpper(strconv.FormatBool(c.value == "1" || c.value == "true"))
	case "s":
		index, _ := strconv.Atoi(strings.TrimSpace(c.value))
		c.value = at(s.texts, index)
	}
	return s.escaped.ReplaceAllStringFunc(c.value, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:6], 16, 32)
		return string(rune(code))
	})
}

// at returns the zero value for an index that is out of range.
func at[T any](list []T, index int) (found T) {
	if 0 <= index && index < len(list) {
		found = list[index]
	}
	return found
}
