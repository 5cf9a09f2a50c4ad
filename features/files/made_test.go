package files

import (
	"io/fs"
	"testing"
)

func TestADocumentIsMadeAgainOnlyIfItsFileOrInputDiffersOrItFailed(t *testing.T) {
	var last lastMade
	for i, step := range []struct {
		name, old, item string
		fails           error
		builds          bool
	}{
		{"a.xlsx", "one", "tea", fs.ErrInvalid, true},
		{"a.xlsx", "one", "tea", nil, true},
		{"a.xlsx", "one", "tea", nil, false},
		{"a.xlsx", "two", "tea", nil, true},
		{"a.xlsx", "two", "jam", nil, true},
		{"b.xlsx", "two", "jam", nil, true},
	} {
		built, want := false, step.name+step.old+step.item
		file, _ := last.of(&change{name: step.name, old: []byte(step.old)}, addInput{Items: []string{step.item}}, func() (madeFile, error) {
			built = true
			return madeFile{content: []byte(want)}, step.fails
		})
		if built != step.builds || string(file.content) != want {
			t.Errorf("step %d gave %q, and built it: %t", i, file.content, built)
		}
	}
}
