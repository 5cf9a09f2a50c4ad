package documents

import (
	"strings"

	"bridge/internal/notation"
)

// equation writes an Office equation on one line.
func equation(n node) string {
	part := func(name string) string { return equation(n.child(name)) }
	properties := n.child(n.name + "Pr")
	sign := func(name, usual string) string {
		if given := properties.child(name); given.exists() {
			return given.attr("val")
		}
		return usual
	}
	switch n.name {
	case "t":
		return n.text
	case "del", "moveFrom":
		return ""
	case "r":
		return notation.Style{Struck: isOn(n.descendant("strike"))}.Mark(strings.Join(equations(n, "t"), ""))
	case "f":
		if properties.value("type") == "noBar" {
			return notation.Stack(part("num"), part("den"))
		}
		return notation.Fraction(part("num"), part("den"))
	case "sSup", "sSub", "sSubSup":
		return notation.Scripts(part("e"), part("sub"), part("sup"))
	case "sPre":
		return notation.Apart(notation.Scripts("", part("sub"), part("sup")) + part("e"))
	case "limLow":
		return notation.Scripts(part("e"), part("lim"), "")
	case "limUpp":
		return notation.Scripts(part("e"), "", part("lim"))
	case "rad":
		return notation.Root(part("deg"), part("e"))
	case "nary":
		return notation.Scripts(sign("chr", "∫"), part("sub"), part("sup")) + " " + notation.Group(part("e"))
	case "func":
		return notation.Apart(part("fName") + " " + notation.Group(part("e")))
	case "d":
		return sign("begChr", "(") + strings.Join(equations(n, "e"), sign("sepChr", "|")) + sign("endChr", ")")
	case "acc":
		return notation.Group(part("e")) + sign("chr", "\u0302")
	case "bar":
		return notation.Apart("bar(" + part("e") + ")")
	case "borderBox":
		struck := isOn(properties.child("strikeH")) || isOn(properties.child("strikeBLTR")) || isOn(properties.child("strikeTLBR"))
		return notation.Style{Struck: struck}.Mark(part("e"))
	case "m":
		if rows := equations(n, "mr"); rows != nil { // a slide wraps each equation in another m
			return notation.Matrix(rows)
		}
	case "mr":
		return strings.Join(equations(n, "e"), ", ")
	case "eqArr":
		return strings.Join(equations(n, "e"), "; ")
	case "oMathPara":
		return strings.Join(equations(n, "oMath"), "\n")
	}
	return strings.Join(equations(n, ""), "")
}

// equations writes the children that have a name, or all of them if it is empty.
func equations(n node, name string) (parts []string) {
	for _, child := range n.children {
		if name == "" || child.name == name {
			parts = append(parts, equation(child))
		}
	}
	return parts
}
