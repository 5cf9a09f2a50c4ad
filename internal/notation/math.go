package notation

import (
	"strings"

	"bridge/internal/lazy"
)

// oneTerm matches a number, a letter, a function's name or one pair of brackets.
var oneTerm = lazy.Regexp(`^(?:[\d.,]*|\D|(?:sin|cos|tan|log|ln|lim|max|min)|\([^()]*\)|\[[^][]*\])$`)

// Group puts brackets around a part of an equation, unless it is one term.
func Group(part string) string {
	part = strings.TrimSpace(Spaced(part))
	if oneTerm().MatchString(part) {
		return part
	}
	return "(" + part + ")"
}

// Fraction gives 1/2 or (a+b)/c. It is [Apart].
func Fraction(above, below string) string { return Apart(Group(above) + "/" + Group(below)) }

// Stack is two parts with no bar between them, as in a binomial coefficient.
func Stack(above, below string) string { return Apart(Group(above) + " above " + Group(below)) }

// Root gives √x or ³√x. The degree may be empty. It is [Apart].
func Root(degree, of string) string { return Apart(Superscript(degree) + "√" + Group(of)) }

// Scripts gives a base with what stands below and above it. Either may be empty.
func Scripts(base, below, above string) string {
	return Group(base) + Subscript(below) + Superscript(above)
}

// Matrix gives [a, b; c, d], of rows whose cells are joined with commas.
func Matrix(rows []string) string { return "[" + strings.Join(rows, "; ") + "]" }
