// Package match finds things by the words that people use for them. It knows the endings of
// English and Russian, and finds a word as it stands in any language.
package match

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// fillers are the words that say nothing of which thing is meant. A Chinese character is a word.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, word := range split(`a an the my our your me i we you it its is are was am be do does did have has had
		to of for in on at by with about from and or that this these those what whats when where who how which
		s t m ll ve re d please can could would some any there so too also again now off up out not no
		я мне меня мои моя мое моем мою моего мы нас наш ты в во на о об про по за из к с со у от до для и а или
		что это как какои какая какие когда где кто сколько не ли же бы там пожалуиста уже еще
		的 了 我 你 把 和 在 是 有 吗 呢 吧 个 一 这 那 里 给 请 帮 什 么 多 少 到 从 要 不 下 上
		の は が を に で と も へ か`) {
		set[word] = true
	}
	return set
})

// IsFiller reports whether a folded word says nothing of which thing is meant.
func IsFiller(word string) bool { return fillers()[word] }

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// unspacedScripts have no spaces between words, or join particles to them.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Arabic, unicode.Hebrew, unicode.Thai, unicode.Lao, unicode.Khmer,
	unicode.Myanmar, unicode.Tibetan, unicode.Ethiopic, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
	unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
}

// scriptOf returns Han, one of unspacedScripts, or nil.
func scriptOf(r rune) *unicode.RangeTable {
	const firstHebrew = 0x590
	switch {
	case r < firstHebrew:
		return nil
	case isHan(r):
		return unicode.Han
	case r == 'ー':
		return unicode.Katakana
	}
	if i := slices.IndexFunc(unspacedScripts, func(script *unicode.RangeTable) bool { return unicode.Is(script, r) }); i >= 0 {
		return unspacedScripts[i]
	}
	return nil
}

// split also ends a word where the script changes, and after each Chinese character.
func split(text string) (words []string) {
	for run := range strings.FieldsFuncSeq(Fold(text), isSeparator) {
		var start int
		var previous *unicode.RangeTable
		for at, r := range run {
			script := scriptOf(r)
			if at > 0 && (script != previous || script == unicode.Han) {
				words = append(words, run[start:at])
				start = at
			}
			previous = script
		}
		words = append(words, run[start:])
	}
	return words
}

// Words are the significant words of a text, each once.
type Words []string

// mostWords keeps a long text from making comparisons slow. An excerpt of Chinese has 80.
const mostWords = 96

// WordsOf leaves out fillers that are not written as names, and the words of except. A text of nothing else keeps its words.
func WordsOf(text string, except ...string) (words Words) {
	all, excepted := split(text), Words(split(strings.Join(except, " ")))
	names := fillersAsNames(text)
	for _, word := range all {
		significant := !fillers()[word] || slices.Contains(names, word)
		if len(words) < mostWords && significant && !excepted.has(word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if words == nil {
		return all[:min(len(all), mostWords)]
	}
	return words
}

// AddsTo reports whether a text has a word, other than a filler, that none of the known texts has.
func AddsTo(text string, known ...string) bool {
	words := Words(split(strings.Join(known, " ")))
	return slices.ContainsFunc(split(text), func(word string) bool { return !fillers()[word] && !words.has(word) })
}

func (w Words) has(word string) bool {
	return slices.ContainsFunc(w, func(other string) bool { return alike(word, other) })
}

// In returns those of the words that others has too, in any form.
func (w Words) In(others Words) (shared Words) {
	for _, word := range w {
		if others.has(word) {
			shared = append(shared, word)
		}
	}
	return shared
}

// Weight counts the words. It takes two Chinese characters to count as one word.
func (w Words) Weight() (weight float64) {
	for _, word := range w {
		weight++
		if strings.ContainsFunc(word, isHan) {
			weight -= 0.5
		}
	}
	return weight
}

// String joins the words as their language does.
func (w Words) String() string {
	var text strings.Builder
	for i, word := range w {
		if i > 0 && !strings.ContainsFunc(word, isHan) {
			text.WriteByte(' ')
		}
		text.WriteString(word)
	}
	return text.String()
}

// endings are what English and Russian add to the stem of a word, once it is folded.
var endings = strings.Fields(`s es e ed d ing y ies ied al
	а я у ю е и ы о ь ои еи ом ем ам ям ах ях ов ев ами ями ыи ии ая ое ые ую ого ому ых ым ия ие ию
	ть ти ить ать ять еть л ла ли ил ила или ал ала али ка ки ку ке ок`)

// alike reports whether two words are forms of one: they have one stem, and a usual ending or none.
func alike(a, b string) bool {
	if first, _ := utf8.DecodeRuneInString(a); scriptOf(first) != nil {
		return containsWord(a, b) || containsWord(b, a)
	}
	if a == b || a[0] != b[0] {
		return a == b
	}
	const shortestStem = 3
	isEnding := func(rest string) bool { return rest == "" || slices.Contains(endings, rest) }
	letters := 0
	for at := range a + " " {
		if at > len(b) || a[:at] != b[:at] {
			break
		}
		if letters >= shortestStem && isEnding(a[at:]) && isEnding(b[at:]) {
			return true
		}
		letters++
	}
	return false
}

// containsWord reports whether a run of a joined script has the word in it. A Korean syllable counts at the
// start only, and two letters of Arabic or Hebrew only beside a short particle.
func containsWord(run, word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	switch letters, script := utf8.RuneCountInString(word), scriptOf(first); {
	case letters == 1:
		return run == word || script == unicode.Hangul && strings.HasPrefix(run, word)
	case letters == 2 && (script == unicode.Arabic || script == unicode.Hebrew):
		return utf8.RuneCountInString(run) <= 4 && strings.HasSuffix(run, word)
	}
	return strings.Contains(run, word)
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }

func isCapitalised(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && size < len(word)
}

// Names returns the words of a query whose capitals may mark a name, as they are written: "Will", "IT". A filler word whose
// capital only starts the sentence is left out.
func Names(query string) []string {
	names := []string{}
	words := strings.FieldsFunc(query, isSeparator)
	for i, word := range words {
		opens := i == 0 && len(words) > 1 && word != strings.ToUpper(word) && fillers()[Fold(word)]
		if isCapitalised(word) && !opens {
			names = append(names, word)
		}
	}
	return names
}

// mostNames is more than a recogniser can be told.
const mostNames = 50

// LikelyNames returns the capitalised words of some lines, each once. Those that begin a line come last, since they may be any word.
func LikelyNames(lines []string) (names []string) {
	var opening []string
	for _, line := range lines {
		for _, word := range Names(line) {
			switch {
			case fillers()[Fold(word)] || strings.ContainsFunc(word, unicode.IsDigit):
			case strings.HasPrefix(line, word):
				opening = append(opening, word)
			case len(names) < mostNames && !slices.Contains(names, word):
				names = append(names, word)
			}
		}
	}
	for _, word := range opening {
		if len(names) < mostNames && !slices.Contains(names, word) {
			names = append(names, word)
		}
	}
	return names
}

// fillersAsNames returns the fillers that a text plainly uses as names, folded: "IT" among small letters,
// or "An" after a word that has no capital.
func fillersAsNames(text string) (names []string) {
	if !strings.ContainsFunc(text, unicode.IsLower) {
		return nil
	}
	var before rune // the first letter of the word before, unless a sign ends that
	for field := range strings.FieldsSeq(text) {
		word := strings.TrimFunc(field, isSeparator)
		if isCapitalised(word) && (!strings.ContainsFunc(word, unicode.IsLower) || unicode.IsLower(before) && strings.HasPrefix(field, word)) {
			if name := Fold(word); fillers()[name] && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		before, _ = utf8.DecodeRuneInString(word)
		if !strings.HasSuffix(field, word) {
			before = 0
		}
	}
	return names
}

// NamesIn returns the fillers among the words that a text has with a capital, as in "Can has the keys".
// They come in capitals, so that [WordsOf] keeps them when they are added to the text.
func (w Words) NamesIn(text string) string {
	var names []string
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if !isCapitalised(word) {
			continue
		}
		if name := Fold(word); fillers()[name] && slices.Contains(w, name) {
			names = append(names, strings.ToUpper(word))
		}
	}
	return strings.Join(names, " ")
}
