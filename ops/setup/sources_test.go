package setup

import (
	"slices"
	"strings"
	"testing"
)

func TestLlamaServerIsSoughtAtBothItsPortsUnlessOneIsGiven(t *testing.T) {
	for host, want := range map[string][]string{
		"":         {"http://127.0.0.1:8080/v1", "http://127.0.0.1:9931/v1"},
		"box":      {"http://box:8080/v1", "http://box:9931/v1"},
		"box:1111": {"http://box:1111/v1"},
	} {
		var got []string
		for _, s := range localSources([]string{"LLAMA_SERVER_HOST=" + host}) {
			if strings.HasPrefix(s.label, "llama-server") {
				got = append(got, s.BaseURL)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", host, got)
		}
	}
}
