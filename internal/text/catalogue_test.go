package text

import (
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/tools/go/packages"
)

var only = flag.String("only", "", "check just the keys of the source files whose path matches this regular expression")

// usedKeys returns the places of each key in the program and its templates, and the places that
// make a format of something that is not constant.
func usedKeys(t *testing.T) (keys map[string][]string, loose []string) {
	t.Helper()
	root, _ := filepath.Abs("../..")
	mode := packages.NeedName | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo | packages.NeedEmbedFiles
	program, err := packages.Load(&packages.Config{Mode: mode, Dir: root}, "./...")
	if err != nil || packages.PrintErrors(program) > 0 {
		t.Fatal("the program does not build: ", err)
	}
	keys = map[string][]string{}
	add := func(key, place string) {
		if strings.ContainsFunc(piece().ReplaceAllString(escapes.ReplaceAllString(key, ""), ""), unicode.IsLetter) || strings.Contains(key, "|") {
			keys[key] = append(keys[key], strings.TrimPrefix(place, root+"/"))
		}
	}
	place := func(at token.Pos) string { return strings.TrimPrefix(program[0].Fset.Position(at).String(), root+"/") }
	f := newFlow(program)
	f.joinInterfaces(program)
	for _, s := range f.sinks {
		trace{f, map[types.Object]bool{}, func(key string, at token.Pos) { add(key, place(at)) }, func(at token.Pos) {
			if s.strict && s.PkgPath != thisPackage {
				loose = append(loose, place(at)+" (worded at "+place(s.Pos())+")")
			}
		}}.expr(s.source)
	}
	for _, p := range program {
		for _, file := range p.EmbedFiles {
			if filepath.Ext(file) == ".html" {
				page, _ := os.ReadFile(file)
				for _, m := range inTemplate.FindAllSubmatch(page, -1) {
					key, _ := strconv.Unquote(string(m[1]))
					add(key, file)
				}
			}
		}
	}
	return keys, loose
}

var (
	inTemplate = regexp.MustCompile(`[{( ](?:say|sayHTML) ("(?:[^"\\]|\\.)*")`)
	escapes    = regexp.MustCompile("\x1b\\[[0-9;]*[a-zA-Z]")
)

func allEntries() map[string][2]string {
	all := map[string][2]string{}
	for _, area := range slices.Backward(catalogue()) {
		maps.Copy(all, area.entries())
	}
	return all
}

func TestTheCatalogueHasEveryKeyAndNoOther(t *testing.T) {
	keys, loose := usedKeys(t)
	wanted := regexp.MustCompile(*only).MatchString
	slices.Sort(loose)
	for _, place := range slices.Compact(loose) {
		if wanted(place) {
			t.Errorf("%s: a format must be constant; text.Label takes any name", place)
		}
	}
	var missing []string
	entries := allEntries()
	for key, places := range keys {
		if i := slices.IndexFunc(places, wanted); i >= 0 && entries[key] == [2]string{} {
			missing = append(missing, fmt.Sprintf("# %s\n%q = [\"\", \"\"]", places[i], key))
		}
	}
	if slices.Sort(missing); missing != nil {
		t.Errorf("the catalogue lacks:\n%s", strings.Join(missing, "\n"))
	}
	if *only != "" {
		return
	}
	home := map[string]string{}
	for _, area := range catalogue() {
		for _, key := range slices.Sorted(maps.Keys(area.entries())) {
			if keys[key] == nil {
				t.Errorf("%s: nothing uses %q", area.name, key)
			} else if home[key] != "" {
				t.Errorf("%s: %s already has %q", area.name, home[key], key)
			}
			home[key] = area.name
		}
	}
}

func TestTranslationsKeepTheirArgumentsAndHaveTheirPluralForms(t *testing.T) {
	shown := func(format string) map[int]byte {
		letters := map[int]byte{}
		for _, v := range verbs(format) {
			letters[v.arg] = v.letter
		}
		return letters
	}
	for key, entry := range allEntries() {
		for i, format := range []string{key, entry[0], entry[1]} {
			if format == "" || !maps.Equal(shown(format), shown(key)) || strings.HasSuffix(format, "\n") != strings.HasSuffix(key, "\n") {
				t.Errorf("%q lacks the verbs or the line end of %q", format, key)
			}
			counts := slices.Contains(slices.Collect(maps.Values(shown(format))), 'd')
			for _, forms := range piece().FindAllString(format, -1) {
				if want := []int{2, 3, 1}[i]; counts && forms[0] == '{' && strings.Count(forms, "|")+1 != want {
					t.Errorf("%s in %q should have %d forms", forms, format, want)
				}
			}
		}
	}
}
