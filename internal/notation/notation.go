// Package notation is how plain text shows the formatting that changes meaning, the same for every format.
package notation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Position is where text stands against its line.
type Position int

// The positions.
const (
	Baseline Position = iota
	Raised
	Lowered
)

// Style is the formatting that changes what a text says.
type Style struct {
	Position       Position
	Struck, Hidden bool
}

// Run is a text in one style.
type Run struct {
	Text string
	Style
}

// Join writes runs with their marks. Neighbours in one style are marked together, since editors split text anywhere.
func Join(runs []Run) string {
	var all, same strings.Builder
	var style Style
	for _, run := range runs {
		if run.Text != "" && run.Style != style {
			all.WriteString(style.Mark(same.String()))
			same.Reset()
			style = run.Style
		}
		same.WriteString(run.Text)
	}
	return all.String() + style.Mark(same.String())
}

// Mark shows a style on each line of a text, inside the line's outer spaces.
func (s Style) Mark(text string) string {
	if s == (Style{}) {
		return text
	}
	var all strings.Builder
	for line := range strings.Lines(text) {
		words := strings.TrimSpace(line)
		if words == "" {
			all.WriteString(line)
			continue
		}
		before, after, _ := strings.Cut(line, words)
		switch s.Position {
		case Raised:
			words = Superscript(words)
		case Lowered:
			words = Subscript(words)
		}
		if s.Struck {
			words = "~~" + words + "~~"
		}
		if s.Hidden {
			words = Field("hidden", words)
		}
		all.WriteString(before + words + after)
	}
	return all.String()
}

// Superscript gives 10⁶ where Unicode has the characters, and otherwise x^(n).
func Superscript(text string) string {
	if slices.Contains([]string{"st", "nd", "rd", "th", "®", "™", "°", "′", "″", "*", "†"}, text) {
		return text // these mean the same on the line
	}
	return script(text, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻", "^")
}

// Subscript gives H₂O where Unicode has the characters, and otherwise x_(n).
func Subscript(text string) string {
	return script(text, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋", "_")
}

func script(text, forms, sign string) string {
	plain, small := []rune("0123456789+-−–"), []rune(forms)
	converted := []rune(text)
	for i, r := range converted {
		at := slices.Index(plain, r)
		if at < 0 {
			return sign + "(" + Spaced(text) + ")"
		}
		converted[i] = small[at]
	}
	return string(converted)
}

// Tick writes the state of a checkbox or a radio button.
func Tick(on bool) string {
	if on {
		return "[x]"
	}
	return "[ ]"
}

// Field writes a form's value or a note, in brackets. The label may be empty.
func Field(label, value string) string {
	value = cmp.Or(strings.Join(strings.Fields(value), " "), "not filled in")
	label = strings.TrimRight(label, ":： ")
	if label == "" {
		return "[" + value + "]"
	}
	return "[" + label + ": " + value + "]"
}

// gap marks a place where [Spaced] may put a space. It is a code point that Unicode reserves for internal use.
const gap = "\ufdd0"

// Apart keeps a text from running into its neighbours, as 1 and 1/2 would. The finished text must pass through [Spaced].
func Apart(text string) string { return gap + text + gap }

// Spaced puts spaces around what is [Apart], where they are needed.
func Spaced(text string) string {
	var all strings.Builder
	open := false
	for piece := range strings.SplitSeq(text, gap) {
		if piece == "" {
			continue
		}
		first, _ := utf8.DecodeRuneInString(piece)
		if open && (isAlphanumeric(first) || strings.ContainsRune("([√", first)) {
			all.WriteByte(' ')
		}
		all.WriteString(piece)
		last, _ := utf8.DecodeLastRuneInString(piece)
		open = isAlphanumeric(last) || strings.ContainsRune(")]:", last)
	}
	return all.String()
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// These fill a cell that is merged with its neighbour.
const (
	MergedLeft = "←"
	MergedUp   = "↑"
)

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>")

// TableRow keeps each cell in its column, whatever it holds.
func TableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + cellEscapes.Replace(strings.TrimSpace(cell)) + " ")
	}
	return row.String() + "|\n"
}

// Numeral spells the number of a list's item. The format has Word's name, such as lowerLetter or upperRoman.
func Numeral(n int, format string) string {
	spelled := strconv.Itoa(n)
	switch {
	case n < 1 || n > 39:
	case strings.HasSuffix(format, "Letter") && n <= 26:
		spelled = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman"):
		spelled = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(spelled)
	}
	return spelled
}
