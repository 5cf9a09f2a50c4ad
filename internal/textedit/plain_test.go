package textedit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAChangeThatOnlyAddsKeepsEveryWord(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "b", "1", "0", " ", "\n", ", ", "文"})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "") })
	words := func(s string) []string { return strings.Fields(strings.ReplaceAll(s, ", ", " ")) }
	rapid.Check(t, func(t *rapid.T) {
		head, tail := text.Draw(t, "head"), text.Draw(t, "tail")
		before, after := head+text.Draw(t, "old")+tail, head+text.Draw(t, "new")+tail
		if _, only := Added([]byte(before), []byte(after), 2); !only {
			return
		}
		rest := words(after)
		for _, word := range words(before) {
			at := slices.Index(rest, word)
			if at < 0 {
				t.Fatalf("%q to %q counts as adding, but loses %q", before, after, word)
			}
			rest = rest[at+1:]
		}
	})
}

func TestADiffIsShownWithoutItsHeaders(t *testing.T) {
	long := "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	for _, c := range []struct{ before, after, want string }{
		{"", "--- a\n@@ b", "--- a\n@@ b\n"},
		{"-- a\n" + long + "b\n", "++ a\n" + long, "--- a\n+++ a\n 1\n 2\n 3\n…\n 7\n 8\n 9\n-b\n"},
	} {
		var before []byte
		if c.before != "" {
			before = []byte(c.before)
		}
		if got, signed := WithoutHeaders(Diff("f", before, []byte(c.after))); got != c.want || signed != (before != nil) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if before, after, ok := OneLine(Diff("f", []byte("a\nb\nc"), []byte("a\nB\nc"))); !ok || before != "b" || after != "B" {
		t.Errorf("got %q, %q, %t", before, after, ok)
	}
	if _, _, ok := OneLine(Diff("f", []byte("b\n"), []byte("b \n"))); ok {
		t.Error("a change of spaces would not show as before and after")
	}
}
