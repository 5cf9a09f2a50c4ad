package documents

import (
	"archive/zip"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bridge/internal/notation"
)

// drawing reads the shapes of slides, and the charts, diagrams and text boxes of any Office file.
type drawing struct {
	archive *zip.Reader
	// links are those of the part that holds the shapes.
	links relations
	// inherited returns the list styles that a shape takes from elsewhere, the nearest first. It may be nil.
	inherited func(shape node) []node
}

func (d drawing) text(n node) string {
	switch n.name {
	case "Fallback":
		return ""
	case "sp", "pt":
		return d.shape(n)
	case "tr":
		return d.row(n)
	case "chart":
		return chartText(d.linked(n.relation("id")))
	case "relIds": // a SmartArt diagram, whose own links are not followed
		return drawing{}.text(d.linked(n.relation("dm")))
	case "oleObj":
		return embeddedObject(n.attr("progId")) + "\n"
	case "pic":
		return notation.Field("picture", cmp.Or(n.descendant("cNvPr").attr("descr"), "not read")) + "\n"
	}
	var all strings.Builder
	for _, child := range n.children {
		all.WriteString(d.text(child))
	}
	return all.String()
}

func (d drawing) linked(id string) node {
	if d.links[id].part == "" {
		return node{}
	}
	root, _ := readXML(d.archive, d.links[id].part) // the rest of the page is still worth reading
	return root
}

func embeddedObject(program string) string {
	if strings.HasPrefix(program, "Equation") {
		return notation.Field("equation in an old format", "not read")
	}
	return notation.Field("embedded object", "not read")
}

func (d drawing) row(n node) string {
	var cells []string
	for _, cell := range n.descendants("tc") {
		switch {
		case isTrue(cell.attr("vMerge")):
			cells = append(cells, notation.MergedUp)
		case isTrue(cell.attr("hMerge")):
			cells = append(cells, notation.MergedLeft)
		default:
			cells = append(cells, d.shape(cell))
		}
	}
	return notation.TableRow(cells)
}

func (d drawing) shape(n node) string {
	if slices.Contains([]string{"sldNum", "sldImg"}, n.descendant("ph").attr("type")) {
		return ""
	}
	lists := []node{n.descendant("lstStyle")}
	if d.inherited != nil {
		lists = append(lists, d.inherited(n)...)
	}
	var all strings.Builder
	var counts [listLevels]int
	for _, paragraph := range n.descendants("p") {
		properties := paragraph.child("pPr")
		level := listLevel(properties.attr("lvl"))
		var defaults []node
		for _, list := range lists {
			defaults = append(defaults, list.child("lvl"+strconv.Itoa(level+1)+"pPr").child("defRPr"))
		}
		content := strings.TrimSpace(notation.Spaced(notation.Join(drawnRuns(paragraph, defaults))))
		if content == "" {
			continue
		}
		marker := ""
		counts[level]++
		clear(counts[level+1:])
		if numbered := properties.child("buAutoNum"); numbered.exists() {
			start := max(integer(numbered.attr("startAt")), 1)
			marker = notation.Numeral(start+counts[level]-1, slideNumbering(numbered.attr("type"))) + ". "
		} else {
			counts[level] = 0
			if sign := properties.child("buChar"); sign.exists() {
				marker = bullet(properties.child("buFont").attr("typeface"), sign.attr("char")) + " "
			}
		}
		all.WriteString(strings.Repeat("  ", level) + marker + content + "\n")
	}
	return all.String()
}

// slideNumbering returns Word's name for a kind of numbering.
func slideNumbering(kind string) string {
	return map[string]string{
		"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
	}[kind[:min(len(kind), len("alphaLc"))]]
}

// bullet keeps a list's sign only if it is a tick, a cross or a box.
func bullet(font, sign string) string {
	sign = notation.Symbols(font, sign)
	if sign != "" && strings.Trim(sign, "✓✔✗✘☐☑☒") == "" {
		return sign
	}
	return "-"
}

func drawnRuns(n node, defaults []node) (runs []notation.Run) {
	for _, child := range n.children {
		switch child.name {
		case "r", "fld":
			runs = append(runs, drawnRun(child, defaults))
		case "br":
			runs = append(runs, notation.Run{Text: "\n"})
		case "m":
			runs = append(runs, notation.Run{Text: notation.Apart(equation(child))})
		case "AlternateContent":
			runs = append(runs, drawnRuns(child.child("Choice"), defaults)...)
		}
	}
	return runs
}

func drawnRun(n node, defaults []node) notation.Run {
	own := n.child("rPr")
	strike, baseline := own.attr("strike"), own.attr("baseline")
	for _, properties := range defaults {
		strike, baseline = cmp.Or(strike, properties.attr("strike")), cmp.Or(baseline, properties.attr("baseline"))
	}
	run := notation.Run{Text: notation.Symbols(own.child("latin").attr("typeface"), n.child("t").text)}
	run.Text = strings.Map(func(r rune) rune {
		if isPrivate(r) { // The font for symbols applies only to the private range.
			r, _ = utf8.DecodeRuneInString(notation.Symbols(own.child("sym").attr("typeface"), string(r)))
		}
		return r
	}, run.Text)
	run.Struck = strike != "" && strike != "noStrike"
	if shift, _ := strconv.ParseFloat(strings.TrimSuffix(baseline, "%"), 64); shift > 0 {
		run.Position = notation.Raised
	} else if shift < 0 {
		run.Position = notation.Lowered
	}
	return run
}

// isPrivate reports whether a character is in the range that holds the codes of symbol fonts.
func isPrivate(r rune) bool { return r>>8 == 0xf0 }
