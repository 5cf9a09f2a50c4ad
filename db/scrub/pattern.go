package scrub

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// shortBytes is the length below which a text could stand anywhere by chance.
	shortBytes = 8
	// clippedAfter is the fewest characters that a listing leaves of a text.
	clippedAfter = 7
)

// finder finds a text as Bridge's records may have it: in any letter case, escaped, or cut short.
type finder struct {
	mark string
	// whole captures what stands before and after the text.
	whole *regexp.Regexp
	// codes finds the text's long numbers by themselves. It is nil if there are none.
	codes *regexp.Regexp
	// hint is a pattern for PostgreSQL that every record with a match has.
	hint string
}

var (
	code = regexp.MustCompile(`[A-Za-z0-9-]*\d[A-Za-z0-9-]*`)
	date = regexp.MustCompile(`^(?:19|20)\d\d(?:-\d\d){0,2}$`)
)

func newFinder(text, mark string) finder {
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), "….!。")
	before, after := `(^|[^\pL\pN]|\p{Han})`, `($|[^\pL\pN]|\p{Han})`
	if len(text) < shortBytes {
		// It stands alone: in quotes, between the marks by which a receipt stresses words, or in a list.
		before, after = "(^|[\"`\u2068]|#\\d+ )", "($|[\"`\u2069]| \\()"
	} else if first, _ := utf8.DecodeRuneInString(text); unicode.Is(unicode.Han, first) {
		before, after = "()", "()"
	}
	f := finder{mark: mark, whole: regexp.MustCompile("(?i)" + before + spelled(text) + after)}

	start := []rune(text)[:min(utf8.RuneCountInString(text), clippedAfter)]
	hints := []string{""}
	for word := range strings.FieldsFuncSeq(string(start), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }) {
		if len(word) > len(hints[0]) {
			hints[0] = word
		}
	}
	codes := slices.DeleteFunc(code.FindAllString(text, -1), func(c string) bool { return len(c) < 4 || date.MatchString(c) })
	if len(codes) > 0 {
		f.codes = regexp.MustCompile(`(?i)\b(?:` + strings.Join(codes, "|") + `)\b`)
	}
	f.hint = strings.Join(append(hints, codes...), "|")
	return f
}

// spelled allows backslashes before each sign, and an ellipsis in place of the rest.
func spelled(text string) string {
	var pattern strings.Builder
	var open int
	for i, r := range []rune(text) {
		if i >= clippedAfter {
			pattern.WriteString(`(?: ?…|`)
			open++
		}
		switch {
		case r == ' ':
			pattern.WriteString(`\s+`)
		case unicode.In(r, unicode.L, unicode.N):
			pattern.WriteRune(r)
		default:
			pattern.WriteString(`\\*` + regexp.QuoteMeta(string(r)))
		}
	}
	return pattern.String() + strings.Repeat(")", open)
}

// without returns a record with the mark in place of the text.
func (f finder) without(record string) string {
	// Two matches in a row share the sign between them, so it takes two passes.
	for range 2 {
		record = f.whole.ReplaceAllString(record, "${1}"+f.mark+"${2}")
	}
	return record
}

// withoutCodes is without for a model's own words, which may put the text another way.
func (f finder) withoutCodes(record string) string {
	if record = f.without(record); f.codes == nil {
		return record
	}
	return f.codes.ReplaceAllLiteralString(record, f.mark)
}
