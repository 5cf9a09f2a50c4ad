// Package match finds things by the words that people use for them, in English, Russian and Chinese.
package match

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// fillers are the words that say nothing of which thing is meant. A Chinese character is a word.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, word := range split(`a an the my our your me i we you it its is are was am be do does did have has had
		to of for in on at by with about from and or that this these those what whats when where who how which
		s t m ll ve re d please can could would some any there so too also again now off up out not no
		я мне меня мои моя мое моем мою моего мы нас наш ты в во на о об про по за из к с со у от до для и а или
		что это как какои какая какие когда где кто сколько не ли же бы там пожалуиста уже еще
		的 了 我 你 把 和 在 是 有 吗 呢 吧 个 一 这 那 里 给 请 帮 什 么 多 少 到 从 要 不 下 上`) {
		set[word] = true
	}
	return set
})

// Fold makes the spellings of a text alike: it drops case and accents, and has one kind of space.
func Fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

func split(text string) (words []string) {
	separates := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	for run := range strings.FieldsFuncSeq(Fold(text), separates) {
		start := 0
		for at, r := range run {
			if !isHan(r) {
				continue
			}
			if at > start {
				words = append(words, run[start:at])
			}
			start = at + len(string(r))
			words = append(words, run[at:start])
		}
		if start < len(run) {
			words = append(words, run[start:])
		}
	}
	return words
}

// Words are the telling words of a text, each once.
type Words []string

// mostWords keeps a long text from making comparisons slow.
const mostWords = 64

// WordsOf leaves out fillers, and the words of except. A text of nothing else keeps its words.
func WordsOf(text string, except ...string) (words Words) {
	all, excepted := split(text), Words(split(strings.Join(except, " ")))
	for _, word := range all {
		if len(words) < mostWords && !fillers()[word] && !excepted.has(word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if words == nil {
		return all[:min(len(all), mostWords)]
	}
	return words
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

// Weight counts the words. It takes two Chinese characters to tell as much as a word.
func (w Words) Weight() (weight float64) {
	for _, word := range w {
		if weight++; strings.ContainsFunc(word, isHan) {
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
