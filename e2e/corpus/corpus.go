// Package corpus reads speech with known transcripts, and scores what was heard in it.
package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Clip is one voice note.
type Clip struct{ Name, Path, Language, Text string }

// Read lists the clips of a folder. Its transcripts.tsv has a heading, and then a line for each
// NAME.oga with the name, the language and the text.
func Read(folder string) ([]Clip, error) {
	table, err := os.ReadFile(filepath.Join(folder, "transcripts.tsv"))
	if err != nil {
		return nil, err
	}
	var clips []Clip
	for i, line := range strings.Split(strings.TrimRight(string(table), "\n"), "\n")[1:] {
		cells := strings.Split(line, "\t")
		if len(cells) != 3 {
			return nil, fmt.Errorf("line %d of transcripts.tsv does not have three columns", i+2)
		}
		clips = append(clips, Clip{cells[0], filepath.Join(folder, cells[0]+".oga"), cells[1], cells[2]})
	}
	return clips, nil
}

// Score counts errors: in characters for Chinese and Russian, and in words otherwise.
type Score struct{ Errors, Length int }

// Add compares what was heard with the clip's text, apart from case and punctuation.
func (s *Score) Add(clip Clip, heard string) {
	want := units(clip.Text, clip.Language)
	s.Errors += distance(want, units(heard, clip.Language))
	s.Length += len(want)
}

// Percent is the error rate.
func (s Score) Percent() float64 { return 100 * float64(s.Errors) / float64(s.Length) }

// spellings folds other right ways to write the samples' text. The Traditional characters are
// all those whose Simplified form is in it; any other is an error in either form.
var spellings = strings.NewReplacer("mr.", "mister", "ё", "е", "廣", "广", "產", "产", "協", "协", "會", "会")

func units(text, language string) []string {
	words := strings.FieldsFunc(spellings.Replace(strings.ToLower(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number)
	})
	if language == "zh" || language == "ru" {
		return strings.Split(strings.Join(words, ""), "")
	}
	return words
}

// distance is Levenshtein's, with a character to stand for each distinct unit.
func distance(a, b []string) int {
	all := slices.Concat(a, b)
	letters := make([]rune, len(all))
	for i, unit := range all {
		letters[i] = rune(slices.Index(all, unit))
	}
	return levenshtein.ComputeDistance(string(letters[:len(a)]), string(letters[len(a):]))
}
