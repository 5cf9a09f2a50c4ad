package artifacts

import (
	"strings"
	"testing"
)

var long = strings.Repeat("a line of text\n", longBytes/10)

func TestOnlyLongBlocksAndTitledDocumentsAreExtracted(t *testing.T) {
	for _, c := range []struct{ answer, name, body, rest string }{
		{"Here:\n```go\n" + long + "```\nBye", "code.go", long, "Here:\nBye"},
		{"~~~~\n```\n" + long + "~~~~", "code.txt", "```\n" + long, ""},
		{"Cut off:\n```Python\n" + long, "code.py", long, "Cut off:\n"},
		{"Sure.\n\n# Plan\n```\n" + long + "```\n", "Plan", "# Plan\n```\n" + long + "```\n", "Sure.\n\n"},
		{answer: long + "```\nshort\n```\n## A section\n" + long},
	} {
		parts := longParts(c.answer)
		if c.name == "" && len(parts) == 0 {
			continue
		}
		if len(parts) != 1 || parts[0].name != c.name || parts[0].body != c.body || c.answer[:parts[0].start]+c.answer[parts[0].end:] != c.rest {
			t.Errorf("%.30q has the parts %.40v", c.answer, parts)
		}
	}
}

func FuzzPartsAreInOrderAndWithinTheAnswer(f *testing.F) {
	f.Add("a\n```go\n", "```\n# b\n")
	f.Fuzz(func(t *testing.T, before, between string) {
		answer, at := before+long+between+long, 0
		for _, p := range longParts(answer) {
			if p.start < at || p.end <= p.start || p.end > len(answer) {
				t.Fatalf("a part from %d to %d, after %d", p.start, p.end, at)
			}
			at = p.end
		}
	})
}
