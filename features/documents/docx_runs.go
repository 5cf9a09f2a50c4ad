package documents

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bridge/internal/notation"
)

// formats are the sets of run properties that apply to a text, the nearest first.
type formats []node

func (f formats) property(name string) node {
	for _, properties := range f {
		if found := properties.child(name); found.exists() {
			return found
		}
	}
	return node{}
}

// shift reads how far a text is raised or lowered, in half-points. A slight shift counts only if the text is also made smaller.
func (f formats) shift() notation.Position {
	const usualSize = 22
	shift := integer(f.property("position").attr("val"))
	inherited := integer(f[1:].property("sz").attr("val"))
	least := 4
	if own := f[0].number("sz"); own > 0 && 10*own < 9*cmp.Or(inherited, usualSize) {
		least = 2
	}
	switch {
	case shift >= least:
		return notation.Raised
	case shift <= -least:
		return notation.Lowered
	}
	return notation.Baseline
}

// longestStyleChain ends a chain of styles that are based on each other in a circle.
const longestStyleChain = 20

// styleFormats returns the formats of a style and of those that it is based on.
func (w *docxReader) styleFormats(id string) (found formats) {
	for style := w.styles[id]; style.exists() && len(found) < longestStyleChain; style = w.styles[style.value("basedOn")] {
		found = append(found, style.child("rPr"))
	}
	return found
}

// run returns the pieces of a run of text, in the style that it has itself or inherits.
func (w *docxReader) run(n node, outer formats) []notation.Run {
	own := n.child("rPr")
	all := slices.Concat(formats{own}, w.styleFormats(own.value("rStyle")), outer)
	style := notation.Style{
		Struck: isOn(all.property("strike")) || isOn(all.property("dstrike")), Hidden: isOn(all.property("vanish")),
		Position: positionNamed(all.property("vertAlign").attr("val")),
	}
	// A longer text is moved only for layout, and is not a superscript or a subscript.
	const longestScript = 12
	if style.Position == notation.Baseline && len(n.child("t").text) <= longestScript {
		style.Position = all.shift()
	}
	var runs []notation.Run
	for _, child := range n.children {
		switch child.name {
		case "t", "delText":
			runs = append(runs, notation.Run{Text: notation.Symbols(all.property("rFonts").attr("ascii"), child.text), Style: style})
		case "sym":
			code, _ := strconv.ParseUint(child.attr("char"), 16, 16)
			runs = append(runs, notation.Run{Text: notation.Symbols(child.attr("font"), string(rune(code))), Style: style})
		case "noBreakHyphen":
			runs = append(runs, notation.Run{Text: "-", Style: style})
		default:
			runs = append(runs, w.runs(child, outer)...)
		}
	}
	return runs
}

func positionNamed(name string) notation.Position {
	return map[string]notation.Position{"superscript": notation.Raised, "subscript": notation.Lowered}[name]
}

// control reads a content control, which is Word's newer kind of form field.
func (w *docxReader) control(n node, outer formats) []notation.Run {
	properties := n.child("sdtPr")
	runs := w.innerRuns(n.child("sdtContent"), outer)
	shown := notation.Join(runs)
	words := strings.TrimSpace(shown)
	switch box := properties.child("checkbox"); {
	case box.exists() && len([]rune(words)) <= 1:
		return plain(notation.Apart(notation.Tick(isOn(box.child("checked")))) + strings.TrimLeft(shown, words))
	case isOn(properties.child("showingPlcHdr")) && words != "" && !strings.HasPrefix(words, "|"):
		return plain(strings.Replace(shown, words, notation.Field("not filled in", words), 1))
	}
	return runs
}

// field reads a marker of the older kind of field. Most fields are followed by their result as plain text. Equations,
// checkboxes and menus are not, so their text is made here.
func (w *docxReader) field(n node) string {
	instruction := strings.TrimSpace(w.instruction)
	w.instruction = ""
	if formula, isEquation := strings.CutPrefix(strings.ToUpper(instruction), "EQ "); isEquation && formula != "" {
		return equationField(instruction[len("EQ "):])
	}
	data := n.child("ffData")
	if box := data.child("checkBox"); box.exists() {
		state := box.child("checked")
		if !state.exists() {
			state = box.child("default")
		}
		return notation.Apart(notation.Tick(isOn(state)))
	}
	menu := data.child("ddList")
	chosen := integer(cmp.Or(menu.value("result"), menu.value("default")))
	if entries := menu.descendants("listEntry"); chosen >= 0 && chosen < len(entries) {
		return notation.Apart(notation.Field("", entries[chosen].attr("val")))
	}
	return ""
}

// equationField spells the fraction of an EQ field, and shows any other formula in Word's own notation.
func equationField(formula string) string {
	if parts := regexp.MustCompile(`(?i)^\s*\\f\s*\(([^(),;]*)[,;]([^(),;]*)\)$`).FindStringSubmatch(formula); parts != nil {
		return notation.Fraction(parts[1], parts[2])
	}
	return notation.Field("equation field", formula)
}
