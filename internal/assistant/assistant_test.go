package assistant

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"bridge/internal/workdir"
)

const (
	soul  = "---\nname: Кот\ntemperature: 0.5\ncapabilities: [files]\nvariables:\n  城市:\n    required: true\n    choices: [a, b]\n---\nBe brief.\nAnd kind.\n"
	skill = "---\nname: tea\ndescription: Use when: it's time for 茶\nmetadata:\n  version: 1\n---\n# Tea\nSteep.\n"
)

func write(t testing.TB, name, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, soul, skill string) (Assistant, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "SOUL.md"), soul)
	write(t, filepath.Join(dir, "skills/tea/SKILL.md"), skill)
	return Load(workdir.Folder{Dir: dir, MaxFile: 1 << 20}, Main)
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	clean, err := load(t, soul, skill)
	if err != nil || clean.Name != "Кот" || *clean.Temperature != 0.5 || clean.Missing(Scope{}).Name != "城市" || clean.Soul != "Be brief.\nAnd kind." ||
		len(clean.Skills) != 1 || clean.Skills[0].Description != "Use when: it's time for 茶" {
		t.Fatalf("%+v, %v", clean, err)
	}
	for name, save := range map[string]func(string) string{
		"BOM":         func(s string) string { return "\ufeff" + s },
		"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
		"blank lines": func(s string) string { return "\n \n" + s + "\n\n" },
		"spaces":      strings.NewReplacer("---\n", "--- \t\n", "]\n", "]  \n", "name:", "name :  ").Replace,
		"letter case": strings.NewReplacer("name:", "Name:", "description:", "Description:", "required:", "Required:", "[files]", "[Files]").Replace,
		"UTF-16": func(s string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return saved
		},
	} {
		if got, err := load(t, save(soul), save(skill)); err != nil || !reflect.DeepEqual(got, clean) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestBrokenFileIsReportedWithItsLine(t *testing.T) {
	for keys, problem := range map[string]string{
		"name: a\nteperature: 1":                                     `line 3: "teperature" is not a setting`,
		"name: a\n\nstream: maybe":                                   "line 4: the value `maybe` is not of the type true/false",
		"name: a\nName: b":                                           "line 3",
		"prompt_role: boss":                                          "line 2: prompt_role",
		"max_steps: -1\ncontext_messages: 4":                         "line 2: max_steps cannot be negative",
		"name: a\nmax_retries: -1":                                   "line 3: max_retries cannot be negative",
		"name: a\ntemperature: .nan":                                 "line 3: temperature",
		"template: '{{input}}'":                                      "line 2: a template needs",
		"variables:\n  a: {requird: true}":                           `line 3: "requird" is not a setting`,
		"variables:\n  a: 1\n  a: 2":                                 "line 4",
		"variables:\n  two words: 1":                                 "line 3: a variable's name",
		"name: a\ndescription: *missing":                             "line 3",
		"name: a\ndescription: [never closed\nx: ":                   "line 3",
		"name: a\nvariables:\n  a: {question: Who?, required: true}": "line 4",
		"name: a\nvariables:\n    a: 1\n  b: 2\nstream: true":        "line 5",
	} {
		if _, err := Parse(Main, "---\n"+keys+"\n---\n"); err == nil || !strings.HasPrefix(err.Error(), "SOUL.md, "+problem) {
			t.Errorf("%q: %v, want %s", keys, err, problem)
		}
	}
	for _, unclosed := range []string{"---\nname: a\nBe brief.", "--- \nname: a\nA table: |---|"} {
		if _, err := Parse(Main, unclosed); err == nil || !strings.Contains(err.Error(), "never closed") {
			t.Errorf("%q: %v", unclosed, err)
		}
	}
}

func TestDescriptionOfAnAssistantMayHaveAColon(t *testing.T) {
	if a, err := Parse(Main, "---\ndescription: Editor: terse\n---\n"); err != nil || a.Description != "Editor: terse" {
		t.Fatalf("%q, %v", a.Description, err)
	}
}

func TestEveryEditShowsInTheNextLoad(t *testing.T) {
	defer func(tick time.Duration) { clockTick = tick }(clockTick)
	// With no allowance for the clock, every reading is kept, and only the files' states tell.
	for _, clockTick = range []time.Duration{clockTick, -time.Hour} {
		folder := workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 20}
		for _, step := range []struct{ file, content, want string }{
			{"SOUL.md", "one", "main one  0"},
			{"SOUL.md", "three", "main three  0"},
			{"AGENTS.md", "all", "main three all 0"},
			{"skills/tea/notes.md", "", "main three all 0"},
			{"skills/tea/SKILL.md", skill, "main three all 1"},
			{"personalities/cat/SOUL.md", "purr", "cat purr all 1"},
			{"personalities/cat/skills/nap/SKILL.md", skill, "cat purr all 2"},
			{"skills/tea/SKILL.md", "broken", "cat purr all 1"},
		} {
			write(t, filepath.Join(folder.Dir, step.file), step.content)
			for range 2 {
				a, err := Load(folder, "cat")
				if got := fmt.Sprint(a.ID, " ", a.Soul, " ", a.Agents, " ", len(a.Skills)); err != nil || got != step.want {
					t.Fatalf("after %s: %q, %v; want %q", step.file, got, err, step.want)
				}
			}
		}
	}
}

func TestAReadingThatFailedInPartIsNotKept(t *testing.T) {
	defer func(tick time.Duration) { clockTick = tick }(clockTick)
	clockTick = -time.Hour
	folder := workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 20}
	write(t, filepath.Join(folder.Dir, "skills/tea/SKILL.md/a folder cannot be read"), "")
	if a, err := Load(folder, Main); err != nil || len(a.Problems) != 1 || cache[cacheKey{folder.Dir, Main, folder.MaxFile}] != nil {
		t.Fatal(a.Problems, err, cache[cacheKey{folder.Dir, Main, folder.MaxFile}])
	}
}

func TestSlotsAreFilledOnceAndOnlyWhereTheyAreNames(t *testing.T) {
	var unknown []string
	value := func(name string) (string, bool) { return "{{b}}", name == "a" || name == "城市" }
	got := expand(`{{a}} {{ 城市 }} {{{a}}} {{b}} {{1a}} {{a b}} {"x":{"y":1}} {{b}} {{a`, value, &unknown)
	if want := `{{b}} {{b}} {{{b}}} {{b}} {{1a}} {{a b}} {"x":{"y":1}} {{b}} {{a`; got != want || fmt.Sprint(unknown) != "[b]" {
		t.Fatalf("%q, with %q unknown", got, unknown)
	}
}

var namesALine = regexp.MustCompile(`^SOUL\.md, line [1-9]`)

func FuzzFrontMatter(f *testing.F) {
	for _, seed := range []string{soul, skill, "---\ntemplate: '{{a}}{{history}}{{input}}'\nvariables: &v {a: *v}\n---\n{{a}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if s, err := parseSkill("skills/a", file); err == nil && s.Description == "" {
			t.Fatal("a skill has no description")
		}
		a, err := Parse(Main, file)
		if err != nil {
			if !namesALine.MatchString(err.Error()) {
				t.Fatalf("no line in: %v", err)
			}
			return
		}
		a.Word(Scope{Dialog: map[string]string{"a": "{{a}}"}}, "").Around("now")
	})
}
