package support

import (
	"strings"
	"testing"
)

func TestSearchFindsWholePassages(t *testing.T) {
	for query, want := range map[string]string{
		"Shell timeout":          "**settings: shell**\n`shell.timeout_seconds`",
		"roles small qwen3 4b":   "model = \"qwen3:4b\"\n\n[roles]\nutility = \"small\"\n```",
		"how do I send a SIGHUP": "**secrets: Reloading**\nSIGHUP",
	} {
		if got := search(query); !strings.Contains(got, want) {
			t.Errorf("%q gave:\n%s", query, got)
		}
	}
	if search("zzzz") != "" || search("") != "" || page("../go.mod") != "" || page(" Secrets.MD") == "" {
		t.Error("a page is found by its name alone, and a search by its words")
	}
}
