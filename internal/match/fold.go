package match

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"bridge/internal/text"
)

// ignored are accents, the vowel points of Hebrew and Arabic, and characters that cannot be seen. The
// marks of Thai, Japanese and the scripts of India make different words, so they are not among them.
var ignored = &unicode.RangeTable{R16: []unicode.Range16{
	span(0x00ad, 0x00ad), span(0x0300, 0x036f), span(0x0591, 0x05bd), span(0x05bf, 0x05bf), span(0x05c1, 0x05c2), span(0x05c4, 0x05c5),
	span(0x05c7, 0x05c7), span(0x0610, 0x061a), span(0x061c, 0x061c), span(0x0640, 0x0640), span(0x064b, 0x065f), span(0x0670, 0x0670),
	span(0x06d6, 0x06ed), span(0x093c, 0x093c), span(0x1ab0, 0x1aff), span(0x1dc0, 0x1dff), span(0x200b, 0x200f), span(0x202a, 0x202e),
	span(0x2060, 0x2069), span(0x20d0, 0x20ff), span(0xfe00, 0xfe0f), span(0xfe20, 0xfe2f), span(0xfeff, 0xfeff),
}}

func span(first, last uint16) unicode.Range16 { return unicode.Range16{Lo: first, Hi: last, Stride: 1} }

// plainForms are for what Unicode does not decompose: letters with a stroke, ligatures, the forms that a
// letter takes at a word's end or on another keyboard, and typographic signs.
var plainForms = map[rune]string{
	'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'ħ': "h", 'ı': "i", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'þ': "th", 'ς': "σ",
	'\u05da': "\u05db", '\u05dd': "\u05de", '\u05df': "\u05e0", '\u05e3': "\u05e4", '\u05e5': "\u05e6",
	'\u0649': "\u064a", '\u06cc': "\u064a", '\u06a9': "\u0643", '\u0629': "\u0647", '\u0671': "\u0627",
	'ʼ': "'", 'ʻ': "'", '‘': "'", '’': "'", '“': `"`, '”': `"`, '„': `"`, '«': `"`, '»': `"`, '‐': "-", '–': "-", '—': "-", '−': "-",
}

// Fold makes the spellings of a text alike: it drops case and accents, and any run of spaces becomes one.
func Fold(s string) string { return string(AppendFold(make([]byte, 0, len(s)), []byte(s))) }

// AppendFold appends [Fold] of s to folded.
func AppendFold(folded, s []byte) []byte {
	common := commonFolds()
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		switch {
		case r < utf8.RuneSelf:
			folded = appendASCII(folded, s[0])
		case r < commonEnd:
			folded = appendFolded(folded, common[r])
		case isCommon(r):
			folded = append(folded, s[:size]...)
		default:
			if size = bytes.IndexFunc(s, isCommon); size < 0 {
				size = len(s)
			}
			folded = appendFolded(folded, foldLetters(s[:size]))
		}
		s = s[size:]
	}
	return folded
}

// commonEnd follows the Latin, Greek and Cyrillic letters.
const commonEnd = 0x530

// isCommon reports whether r is one of those, or a Chinese character. These can be folded one at a time.
func isCommon(r rune) bool { return r < commonEnd || 0x4e00 <= r && r <= 0x9fff }

var commonFolds = sync.OnceValue(func() *[commonEnd][]byte {
	var folds [commonEnd][]byte
	for r := range rune(commonEnd) {
		folds[r] = foldLetters([]byte(string(r)))
	}
	return &folds
})

func foldLetters(s []byte) []byte { return norm.NFC.Bytes(appendPlain(nil, norm.NFKD.Bytes(s))) }

func appendFolded(folded, letters []byte) []byte {
	for _, c := range letters {
		folded = appendASCII(folded, c)
	}
	return folded
}

// appendASCII folds a byte if it is a capital or a space, and appends any other as it is.
func appendASCII(folded []byte, c byte) []byte {
	switch {
	case 'A' <= c && c <= 'Z':
		c += 'a' - 'A'
	case c == ' ' || '\t' <= c && c <= '\r':
		c = ' '
		if len(folded) > 0 && folded[len(folded)-1] == ' ' {
			return folded
		}
	}
	return append(folded, c)
}

func appendPlain(plain, decomposed []byte) []byte {
	for _, r := range string(decomposed) {
		r = unicode.ToLower(r)
		if form, ok := plainForms[r]; ok {
			plain = append(plain, form...)
		} else if unicode.IsSpace(r) {
			plain = append(plain, ' ')
		} else if !unicode.Is(ignored, r) {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return plain
}

// Offset returns the place in s that an offset into its [Fold] stands for, give or take a few characters.
func Offset(s string, folded int) (at int) {
	var last []byte // the end of what has been folded, since a run of spaces may go on
	for len(s) > 2*utf8.UTFMax {
		half := len(s) / 2
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(s[half]); back++ {
			half--
		}
		first := AppendFold(slices.Clip(last), []byte(s[:half]))
		if size := len(first) - len(last); size > folded {
			s = s[:half]
		} else {
			s, at, folded, last = s[half:], at+half, folded-size, first[max(len(first)-1, 0):]
		}
	}
	return at
}

// Excerpt returns about size bytes of s on one line, around the longest start of a query's word that it has.
func Excerpt(s, query string, size int) string {
	if len(s) <= size {
		return text.Line(s, size)
	}
	folded, at, longest := Fold(s), 0, 0
	for word := range strings.FieldsSeq(Fold(query)) {
		for ; len(word) > longest; word = text.Clip(word, len(word)-1) {
			if i := indexOfWord(folded, word); i >= 0 {
				at, longest = i, len(word)
			}
		}
	}
	if skipped := text.Clip(s, max(Offset(s, at)-size/4, 0)); skipped != "" {
		s = "…" + s[len(skipped):]
	}
	return text.Line(s, size)
}

// indexOfWord prefers a place where the word stands alone.
func indexOfWord(folded, word string) int {
	if i := strings.Index(folded, " "+word+" "); i >= 0 {
		return i + 1
	}
	return strings.Index(folded, word)
}
