package textedit

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestADiffLeadsFromOneTextToTheOther(t *testing.T) {
	lines := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "ab\n", "\n", "@@\n", "+++ \n"}), 0, 9).Draw(t, "lines"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		head, tail := lines.Draw(t, "head"), lines.Draw(t, "tail")
		before, after := head+lines.Draw(t, "old")+tail, head+lines.Draw(t, "new")+tail
		changes := Diff("a", []byte(before), []byte(after))
		old, at := strings.SplitAfter(before, "\n"), 0
		var made []string
		for line := range strings.Lines(strings.TrimPrefix(changes, "--- a\n+++ a\n")) {
			var oldAt, count, newAt int
			if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d", &oldAt, &count, &newAt); err == nil {
				start := max(oldAt-1, 0)
				if made, at = append(made, old[at:start]...), start; len(made) != max(newAt-1, 0) {
					t.Fatalf("a hunk is misplaced in:\n%s", changes)
				}
				continue
			}
			if line[0] != '+' {
				if at++; old[at-1] != line[1:] {
					t.Fatalf("line %d is misquoted in:\n%s", at, changes)
				}
			}
			if line[0] != '-' {
				made = append(made, line[1:])
			}
		}
		if got := strings.Join(append(made, old[at:]...), ""); got != after {
			t.Fatalf("got %q from:\n%s", got, changes)
		}
	})
}

func TestASmallEditOfALargeFileNeedsLittleMemory(t *testing.T) {
	var before []byte
	for n := range 200_000 {
		before = fmt.Appendf(before, "%d\n", n+1)
	}
	after := bytes.Replace(before, []byte("\n90000\n"), []byte("\n9x0\n"), 1)
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	got := Diff("a", before, after)
	runtime.ReadMemStats(&end)
	want := "--- a\n+++ a\n@@ -89997,7 +89997,7 @@\n 89997\n 89998\n 89999\n-90000\n+9x0\n 90001\n 90002\n 90003\n"
	if used := end.TotalAlloc - start.TotalAlloc; got != want || used > uint64(len(before)) {
		t.Errorf("%d bytes were allocated for:\n%s", used, got)
	}
}

func TestADiffOfManyChangesShowsOnlyThose(t *testing.T) {
	var before, after []byte
	for n := range 5000 {
		before = fmt.Appendf(before, "line %d\n\n", n)
		after = fmt.Appendf(after, "line %d%s\n\n", n, map[bool]string{true: "!"}[n%10 == 0])
	}
	got := Diff("a", before, after)
	if removed := strings.Count(got, "\n-"); removed != 500 || !strings.HasPrefix(got, "--- a\n+++ a\n@@ -1,4 +1,4 @@\n-line 0\n+line 0!\n") {
		t.Fatalf("%d lines are removed in:\n%.200s", removed, got)
	}
}
