package when

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"bridge/internal/lazy"
)

// token is a word or a figure, in the terms of the grammar, which are the same for every language.
type token struct {
	// senses lists all that it can mean. An unknown word has only the sense "text".
	senses []string
	// written is the word in lower case, or the name of a zone.
	written string
	// n is the value of a number or an ordinal.
	n int
	// spelled marks a number that was written as a word.
	spelled bool
	// from and to are its place in the source, in bytes.
	from, to int
}

// index returns the place of the first of the choices, "a|b|c", that t can mean, or -1.
func (t token) index(choices string) int {
	return slices.IndexFunc(strings.Split(choices, "|"), func(c string) bool { return slices.Contains(t.senses, c) })
}

func (t token) is(choices string) bool { return t.index(choices) >= 0 }

func (t token) padded() bool { return len(t.written) > 1 && t.written[0] == '0' }

// digits returns the length of a token that is nothing but digits, or else zero.
func (t token) digits() int {
	if strings.Trim(t.written, "0123456789") != "" {
		return 0
	}
	return len(t.written)
}

func (t token) chinese() bool {
	first, _ := utf8.DecodeRuneInString(t.written)
	return unicode.Is(unicode.Han, first)
}

// figures returns the numbers of a token such as 2027-03-15 or 9:30, and zeros for up to three.
func (t token) figures() (numbers [3]int) {
	for i, digits := range strings.FieldsFunc(t.written, unicode.IsPunct) {
		if i < len(numbers) {
			numbers[i], _ = strconv.Atoi(digits[:min(len(digits), 9)])
		}
	}
	return numbers
}

// shapes finds the pieces of a text, and skips punctuation. A group's name is its piece's sense.
var shapes = lazy.Regexp(
	`(?P<zone>(?:africa|america|asia|atlantic|australia|europe|indian|pacific|us)/[a-z_/-]+)` +
		`|(?P<date>\d{4}[-/.]\d+[-/.]\d+|\d{4}-\d\d\b)` +
		`|(?P<slashed>\d+/\d+(?:/\d+)?|\d\d?-\d\d?-\d{4})` +
		`|(?P<clock>\d+:\d+(?::\d+(?:[.,]\d+)?)?)` +
		`|(?P<dotted>\d+\.\d+(?:\.\d+)?|\d+,\d\b)` +
		`|(?P<number>\d+)` +
		`|(?P<text>\B/[a-z]+|[\p{Latin}\p{Cyrillic}]+(?:'[a-z]+)?|[^\s,.;:!?()\[\]"'_«»“”、。])`)

// fold makes a text's letters and signs uniform. places has the source's offset for each byte.
func fold(source string) (folded string, places []int) {
	var b strings.Builder
	for place, r := range source {
		if '！' <= r && r <= '～' {
			r -= '！' - '!'
		} else if unicode.IsSpace(r) {
			r = ' '
		}
		r = unicode.ToLower(r)
		if i := strings.IndexRune(variants, r); i >= 0 {
			r = []rune(plainForms)[utf8.RuneCountInString(variants[:i])]
		}
		size, _ := b.WriteRune(r)
		for range size {
			places = append(places, place)
		}
	}
	return b.String(), append(places, len(source))
}

const (
	variants   = "ё’–—−~" + traditional
	plainForms = "е'----" + simplified
)

func pieces(source string) (all []token) {
	folded, places := fold(source)
	for _, m := range shapes().FindAllStringSubmatchIndex(folded, -1) {
		group := 1 + slices.IndexFunc(m[2:], func(offset int) bool { return offset >= 0 })/2
		t := token{senses: []string{shapes().SubexpNames()[group]}, written: folded[m[0]:m[1]]}
		t.n, t.from, t.to = t.figures()[0], places[m[0]], places[m[1]]
		all = append(all, t)
	}
	return all
}

// entry is what a word or a fixed expression of a vocabulary means.
type entry struct {
	meaning []string
	// weak marks a word that is rarely about time when it stands in other text, such as "lunch".
	weak bool
}

// vocabulary joins the three languages, so that a phrase may mix them. Its keys are pieces, joined by spaces.
//
// A language is a list of "MEANING = FORM, FORM", separated by semicolons or lines. A meaning is
// any number of the grammar's words: "a|b" has both senses, 3 is a number, #3 an ordinal and
// @Europe/Berlin a place. A form may end in a choice, as "week(|s)", and is weak if it starts with "~".
var vocabulary = sync.OnceValue(func() map[string]entry {
	all := map[string]entry{}
	eachForm(func(form string, e entry) { all[form] = e })
	return all
})

func eachForm(visit func(form string, e entry)) {
	endsEntry := func(r rune) bool { return r == '\n' || r == ';' }
	for line := range strings.FieldsFuncSeq(english+russian+chinese, endsEntry) {
		meaning, forms, _ := strings.Cut(line, "=")
		for form := range strings.SplitSeq(forms, ",") {
			form, weak := strings.CutPrefix(strings.TrimSpace(form), "~")
			stem, endings, _ := strings.Cut(strings.TrimSuffix(form, ")"), "(")
			for ending := range strings.SplitSeq(endings, "|") {
				visit(key(pieces(stem+ending)), entry{strings.Fields(meaning), weak})
			}
		}
	}
}

// key joins pieces, less the hyphens between them.
func key(pieces []token) string {
	var words []string
	for i, t := range pieces {
		if t.written != "-" || i == 0 || i == len(pieces)-1 {
			words = append(words, t.written)
		}
	}
	return strings.Join(words, " ")
}

// longestForm is the most pieces that a form of a vocabulary has.
const longestForm = 6

// tokenize translates a text into the grammar's words. inText says that not all of it is a time.
func tokenize(source string, inText bool) (tokens []token) {
	for rest := pieces(source); len(rest) > 0; {
		e, size := lookUp(rest, inText)
		if size == 0 {
			tokens = append(tokens, rest[0])
			rest = rest[1:]
			continue
		}
		whole := token{written: key(rest[:size]), from: rest[0].from, to: rest[size-1].to}
		rest = rest[size:]
		if len(e.meaning) == 0 && len(tokens) > 0 {
			tokens[len(tokens)-1].to = whole.to
		}
		for _, word := range e.meaning {
			t := whole.meaning(word)
			t.spelled = len(e.meaning) == 1 && t.is("number|ordinal")
			tokens = appendJoined(tokens, t)
		}
	}
	return tokens
}

func lookUp(rest []token, inText bool) (e entry, size int) {
	for size = min(len(rest), longestForm); size > 0; size-- {
		if e, ok := vocabulary()[key(rest[:size])]; ok && (!e.weak || !inText) {
			return e, size
		}
	}
	return entry{}, 0
}

// meaning returns t with the senses of one word of an entry.
func (t token) meaning(word string) token {
	for sense := range strings.SplitSeq(word, "|") {
		if name, ok := strings.CutPrefix(sense, "@"); ok {
			sense, t.written = "place", name
		} else if n, err := strconv.Atoi(sense); err == nil {
			sense, t.n = "number", n
		} else if n, err := strconv.Atoi(sense[1:]); err == nil {
			sense, t.n = "ordinal", n
		}
		t.senses = append(t.senses, sense)
	}
	return t
}

// appendJoined appends t, or makes one number of it and the one before: "twenty-five", "二十", "3rd".
func appendJoined(tokens []token, t token) []token {
	i := len(tokens) - 1
	if i > 0 && tokens[i].is("dash") && tokens[i-1].to == tokens[i].from {
		i--
	}
	if i < 0 || !tokens[i].is("number") {
		return append(tokens, t)
	}
	last := tokens[i]
	spelled := last.spelled && t.spelled && last.n > 0 && t.n > 0
	switch {
	case t.is("th"):
		t.senses = append(t.senses, "ordinal")
		t.n = last.n
	case spelled && last.n < 10 && (t.n == 100 || t.n == 10 && t.chinese()):
		t.n *= last.n
	case spelled && last.n%10 == 0 && t.n < 10 && (last.n > 10 || t.chinese()), spelled && last.n%100 == 0 && t.n < 100:
		t.n += last.n
	default:
		return append(tokens, t)
	}
	t.from = last.from
	return append(tokens[:i], t)
}
