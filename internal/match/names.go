package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
