package wire

import (
	"slices"
	"testing"
)

var visible = map[string]string{
	"<think>a < b</think>\n\nHi":       "Hi",
	" <think>never closed":             "",
	"Hi\n<think>never closed</thi":     "Hi",
	"One <think>`hm</think>two":        "One two",
	"opened by the prompt\n</think>Hi": "Hi",
	"The <think> tag hides text.":      "The <think> tag hides text.",
	"It ends at </think>.":             "It ends at </think>.",
	"Use `<think>` and `</think>`.":    "Use `<think>` and `</think>`.",
	"```\n<think>\na\n</think>\n```":   "```\n<think>\na\n</think>\n```",
	"1 << 2 <b>\x00 <thi":              "1 << 2 <b> <thi",
}

func inPieces(written string, size int) string {
	var text Text
	for piece := range slices.Chunk([]byte(written), size) {
		text.Add(string(piece))
	}
	return text.String()
}

func TestThinkingIsHiddenWhereverThePiecesEnd(t *testing.T) {
	for written, want := range visible {
		for size := range len(written) {
			if got := inPieces(written, size+1); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", written, size+1, got, want)
			}
		}
	}
}

func FuzzTextDoesNotDependOnItsPieces(f *testing.F) {
	for written := range visible {
		f.Add(written, uint8(2))
	}
	f.Fuzz(func(t *testing.T, written string, size uint8) {
		if got, want := inPieces(written, int(size)+1), inPieces(written, len(written)+1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
