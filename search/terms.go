package search

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/russian"

	"bridge/internal/match"
)

// writing is how a script marks off its words.
type writing uint8

const (
	// spaced words are indexed by their stems.
	spaced writing = iota
	// syllabic is Chinese, Japanese and Korean, which are indexed by each character and each pair.
	syllabic
	// joined words take particles, and unspaced ones have no bounds. Both are indexed by groups of up to three letters.
	joined
	unspaced
)

func writingOf(r rune) writing {
	const firstHebrew = 0x590
	switch {
	case r < firstHebrew || unicode.IsDigit(r):
		return spaced
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return syllabic
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Tibetan, unicode.Myanmar, unicode.Khmer):
		return unspaced
	case r <= 0xdff || unicode.Is(unicode.Ethiopic, r): // Hebrew, Arabic and the scripts of India
		return joined
	}
	return spaced
}

func isSeparator(r rune) bool {
	if r < utf8.RuneSelf {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9')
	}
	return !unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.Cf)
}

// run is a folded word, or a stretch of one script with no break in it.
type run struct {
	writing
	text string
}

func runsOf(word string) (runs []run) {
	for field := range strings.FieldsFuncSeq(match.Fold(word), isSeparator) {
		start, current := 0, spaced
		for at, r := range field {
			next := writingOf(r)
			if at > 0 && next != current {
				runs = append(runs, run{current, field[start:at]})
				start = at
			}
			current = next
		}
		runs = append(runs, run{current, field[start:]})
	}
	return runs
}

// groups returns each stretch of size letters.
func groups(s string, size int) (all []string) {
	letters := []rune(s)
	for i := 0; i+size <= len(letters); i++ {
		all = append(all, string(letters[i:i+size]))
	}
	return all
}

// longestStemmed spares the stemmers what is no word.
const longestStemmed = 64

// shortI is where folding has made "и" of a "й", which the Russian stemmer needs.
var shortI = regexp.MustCompile(`([аеиоуыэюя])и`)

// irregular maps the English forms that no stemmer knows to their plain ones.
var irregular = sync.OnceValue(func() map[string]string {
	plain := map[string]string{}
	for forms := range strings.FieldsSeq(`become,became begin,began,begun break,broke,broken bring,brought build,built buy,bought
		catch,caught child,children choose,chose,chosen come,came draw,drew,drawn drink,drank drive,drove,driven eat,ate,eaten
		feel,felt find,found fly,flew,flown forget,forgot,forgotten get,got,gotten give,gave,given go,went,gone,goes grow,grew,grown
		hear,heard hold,held keep,kept know,knew,known lend,lent lose,lost make,made man,men meet,met pay,paid ride,rode run,ran
		say,said see,saw,seen sell,sold send,sent sing,sang,sung sleep,slept speak,spoke,spoken spend,spent swim,swam take,took,taken
		teach,taught tell,told think,thought throw,threw wear,wore woman,women write,wrote,written`) {
		words := strings.Split(forms, ",")
		for _, form := range words[1:] {
			plain[form] = words[0]
		}
	}
	return plain
})

// stem also reports whether a folded word is too common to say what a text is about.
func stem(word string) (_ string, common bool) {
	switch first, _ := utf8.DecodeRuneInString(word); {
	case len(word) > longestStemmed:
		return word, false
	case unicode.Is(unicode.Cyrillic, first):
		word = shortI.ReplaceAllString(word, "${1}й")
		return russian.Stem(word, true), russian.IsStopWord(word) || match.IsFiller(match.Fold(word))
	case first >= utf8.RuneSelf:
		return word, false
	}
	if plain, ok := irregular()[word]; ok {
		word = plain
	}
	return english.Stem(word, true), english.IsStopWord(word) || match.IsFiller(word)
}

// termsOf returns what a word of a text is indexed by. A common word with a capital may be a name, so it is indexed as written too.
func termsOf(word string) (terms []string) {
	for _, r := range runsOf(word) {
		switch r.writing {
		case spaced:
			term, common := stem(r.text)
			terms = append(terms, term)
			if common && len(match.Names(word)) > 0 {
				terms = append(terms, strings.Clone(word))
			}
		case syllabic:
			terms = slices.Concat(terms, groups(r.text, 1), groups(r.text, 2))
		case joined, unspaced:
			terms = slices.Concat(terms, groups(r.text, 1), groups(r.text, 2), groups(r.text, 3))
		}
	}
	return terms
}

// word is a part of a query. A passage has it if it has all of its terms.
type word struct {
	terms  []string
	weight float32
	// minor says that it adds to a passage's score, but is not enough to find it.
	minor bool
}

// particles are those of Korean, Arabic and Hebrew that a text may not share with a query.
var particles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\p{Hangul}{2,}?)(?:에서|에게|으로|까지|부터|[은는이가을를에의도와과로])$` +
		`|^(?:[\x{648}\x{628}\x{641}\x{643}]?\x{627}\x{644}|\x{644}\x{644})(\p{Arabic}{3,})$|^\x{5d5}?\x{5d4}(\p{Hebrew}{3,})$`)
})

const (
	mostWords = 64
	// A character by itself, and a group that overlaps its neighbours, say less than a word.
	characterWeight, groupWeight = 0.2, 0.6
)

// wordsOf returns the words of a query. Common ones count only as names, or if there are no others.
func wordsOf(query string) []word {
	var words, commonWords []word
	names := match.Names(query)
	for written := range strings.FieldsFuncSeq(query, isSeparator) {
		for _, r := range runsOf(written) {
			if r.writing != spaced {
				words = append(words, wordsOfRun(r)...)
				continue
			}
			term, common := stem(r.text)
			plain := word{terms: []string{term}, weight: 1}
			if !common {
				words = append(words, plain)
			} else if commonWords = append(commonWords, plain); slices.Contains(names, written) {
				words = append(words, plain, word{terms: []string{written}, weight: 1})
			}
		}
	}
	if len(words) == 0 {
		words = commonWords
	}
	var distinct []word
	for _, w := range words {
		if len(distinct) < mostWords && !slices.ContainsFunc(distinct, func(other word) bool { return slices.Equal(w.terms, other.terms) }) {
			distinct = append(distinct, w)
		}
	}
	return distinct
}

func wordsOfRun(r run) (words []word) {
	bare := particles().ReplaceAllString(r.text, "$1$2$3")
	switch letters := utf8.RuneCountInString(bare); {
	case r.writing == joined || letters == 1:
		return []word{{terms: groups(bare, min(letters, 3)), weight: 1}}
	case r.writing == unspaced:
		for _, group := range groups(bare, min(letters, 3)) {
			words = append(words, word{terms: []string{group}, weight: groupWeight})
		}
		return words
	}
	for _, pair := range groups(bare, 2) {
		characters := groups(pair, 1)
		w := word{terms: []string{pair}, weight: groupWeight}
		if slices.ContainsFunc(characters, match.IsFiller) {
			w.weight = characterWeight
		}
		words = append(words, w)
	}
	for _, character := range groups(bare, 1) {
		if !match.IsFiller(character) {
			words = append(words, word{terms: []string{character}, weight: characterWeight, minor: true})
		}
	}
	return words
}
