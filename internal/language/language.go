// Package language tells which language a text is in.
package language

import (
	"slices"
	"strings"
	"unicode"

	"github.com/RadhiFadlillah/whatlanggo"

	"bridge/internal/text"
)

const (
	// enough is how many bytes of a text are looked at.
	enough = 2000
	// A text is taken for another language than the expected one only if it has minWords different words, and is clearly more like that.
	minWords, minConfidence = 5, 0.5
)

// Of returns a text's language as an ISO 639-1 code. usual is a code or a BCP 47 tag, or empty. It decides for a text that
// is too short to tell, if it is written in that script. Otherwise English and Russian stand for their scripts.
func Of(words, usual string) string {
	usual, _, _ = strings.Cut(strings.ToLower(usual), "-")
	words = withoutLoans(text.Clip(words, enough))
	found := whatlanggo.Detect(words)
	if found.Script == nil {
		return usual
	}
	for _, code := range []string{usual, "en", "ru"} {
		expected, known := byCode(code)
		if !known || among(words, expected).Lang != expected {
			continue // It has another script.
		}
		duel := among(words, expected, found.Lang)
		if duel.Lang == expected || duel.Confidence < minConfidence || differentWords(words) < minWords {
			return code
		}
		break
	}
	return found.Lang.Iso6391()
}

func differentWords(words string) int {
	all := strings.FieldsFunc(words, func(r rune) bool { return !unicode.IsLetter(r) })
	slices.Sort(all)
	return len(slices.Compact(all))
}

func byCode(code string) (whatlanggo.Lang, bool) {
	for lang := range whatlanggo.Langs {
		if code != "" && lang.Iso6391() == code {
			return lang, true
		}
	}
	return 0, false
}

func among(words string, languages ...whatlanggo.Lang) whatlanggo.Info {
	allowed := map[whatlanggo.Lang]bool{}
	for _, lang := range languages {
		allowed[lang] = true
	}
	return whatlanggo.DetectWithOptions(words, whatlanggo.Options{Whitelist: allowed})
}

// withoutLoans drops the Latin letters of a text that has a fair share of others, unless they make a sentence.
// Names of files and products are Latin in any language.
func withoutLoans(words string) string {
	var latin, others int
	rest := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Latin, r) {
			latin++
			return -1
		} else if unicode.IsLetter(r) {
			others++
		}
		return r
	}, words)
	if 5*others < latin || others < latin && len(strings.Fields(words))-len(strings.Fields(rest)) >= minWords {
		return words
	}
	return rest
}
