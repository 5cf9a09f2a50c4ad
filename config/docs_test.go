package config

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestManualListsEveryKeyWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-zA-Z0-9_.]+)` \\| [^|\n]+ \\| ([^|\n]+) \\| .+ \\|$").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = row[2]
		if !slices.Contains(patterns, row[1]) {
			t.Errorf("%s is documented but is not a setting", row[1])
		}
	}
	for _, key := range patterns {
		value := defaultOf(key)
		// A profile and the owner's mailbox are documented by the section that they resemble.
		if shown := cmp.Or(documented[key], documented[kindOf(key)]); shown == "" {
			t.Errorf("%s is missing from the page", key)
		} else if want := fmt.Sprintf("`%v`", value); !value.IsZero() && shown != want {
			t.Errorf("the default of %s is %s, but the page says %s", key, want, shown)
		}
	}

	_, sample, _ := strings.Cut(string(page), "```toml\n")
	sample, _, _ = strings.Cut(sample, "```")
	if c := (layers{file: sample}).mustLoad(t); !c.LLM.On() || c.Check() != nil {
		t.Errorf("the sample gives no working model: %v", c.Check())
	}
}
