package piper

import (
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

// espeak turns words into phonemes. It is under the GPL, so it runs as a program of its own.
const espeak = "espeak-ng"

// maxPhonemes is up to how many bytes clauses are joined in one breath, since its time grows with the square of that.
// espeak-ng itself cuts a clause at about 1,000.
const maxPhonemes = 400

// CheckProgram says how to get espeak-ng, if it is missing.
func CheckProgram() error {
	if _, err := exec.LookPath(espeak); err != nil {
		return text.Errorf("spoken replies need the program espeak-ng; install it, as with `apt install espeak-ng` or `brew install espeak-ng`")
	}
	return nil
}

// sentences returns those of a text that have a letter or a digit. A line's end also ends one.
func sentences(words string) (all []string) {
	for state := -1; words != ""; {
		var sentence string
		sentence, words, state = uniseg.FirstSentenceInString(words, state)
		if strings.ContainsFunc(sentence, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number) }) {
			all = append(all, strings.TrimSpace(sentence))
		}
	}
	return all
}

// languageSwitch is how espeak-ng marks a word of another language.
var languageSwitch = lazy.Regexp(`\([^)]*\)`)

// phonemes returns a sentence's phonemes in one or more breaths. espeak-ng writes a line for each clause, and no
// punctuation, which the voice needs for its pauses and its tune.
func (c config) phonemes(sentence string) (breaths []string, _ error) {
	language := c.Espeak.Voice
	if language == "cmn" {
		language = "cmn-latn-pinyin" // Under its plain name, espeak-ng 1.51 reads its own pinyin as English.
	}
	cmd := exec.Command(espeak, "-q", "--ipa", "-b", "1", "-v", language, "--stdin")
	cmd.Stdin = strings.NewReader(sentence + "\n")
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var breath string
	for line := range strings.Lines(languageSwitch().ReplaceAllString(string(out), "")) {
		switch clause := strings.TrimSpace(line); {
		case clause == "":
		case breath == "":
			breath = clause
		case len(breath)+len(clause) > maxPhonemes:
			breaths, breath = append(breaths, breath+","), clause
		default:
			breath += ", " + clause
		}
	}
	end := "."
	if mark := strings.TrimRight(sentence, `"')”»`); strings.HasSuffix(mark, "?") || strings.HasSuffix(mark, "？") {
		end = "?"
	}
	return append(breaths, breath+end), nil
}

// ids numbers phonemes as the voice was trained on them: between a start and an end, with a pad after each.
func (c config) ids(phonemes string) []int64 {
	pad := c.IDs["_"]
	ids := slices.Concat(c.IDs["^"], pad)
	for _, r := range norm.NFD.String(phonemes) {
		if id, known := c.IDs[string(r)]; known {
			ids = append(append(ids, id...), pad...)
		}
	}
	return append(ids, c.IDs["$"]...)
}
