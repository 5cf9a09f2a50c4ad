package wire

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The command line can still set another seed.
var _ = flag.Set("rapid.seed", "1")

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

	"<thinking>plan</thinking>Hello":                               "Hello",
	"<thought>plan</thought>Hello":                                 "Hello",
	"<Reasoning effort=\"2\">plan</REASONING >Hello":               "Hello",
	"<seed:think>plan</seed:think>Hello":                           "Hello",
	"<scratchpad><reflection>a</reflection>plan</scratchpad>Hello": "Hello",
	"<think>plan</thinking>Hello":                                  "Hello",
	"<think/>Hello":                                                "Hello",
	"[THINK]plan[/THINK]Hello":                                     "Hello",
	"[think]plan[/think]Hello":                                     "Hello",
	"[THINK]plan":                                                  "",
	"[Think](https://example.com) [again]":                         "[Think](https://example.com) [again]",
	"◁think▷plan◁/think▷Hello — ◁":                                 "Hello — ◁",
	"<|begin_of_thought|>plan<|end_of_thought|>Hello":              "Hello",
	"<|START_THINKING|>plan<|END_THINKING|><|START_RESPONSE|>Hi":   "Hi",
	"<|channel>thought\nplan<channel|>Hello":                       "Hello",
	"Hi <|channel>thought\nplan":                                   "Hi",
	"opened by the prompt.</think>Hi":                              "Hi",
	"<think>plan</think>Hello</think>":                             "Hello",

	"<think>plan</think><final>Hello</final>":             "Hello",
	"<think>plan</think>\n<response>\nHello\n</response>": "Hello",
	"It is <answer>42</answer>.":                          "It is 42.",
	"Hello<|im_end|>\n<|im_start|>assistant":              "Hello",
	"Hello<end_of_turn><｜end▁of▁sentence｜><turn|>":        "Hello",
	"a <|> b <| c |> d <https://example.com> ~~e~~":       "a <|> b <| c |> d <https://example.com> ~~e~~",

	"<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>final<|message|>Hello<|return|>": "Hello",
	"<|channel|>commentary<|message|>One<|end|><|channel|>final<|message|>Two":                              "One\n\nTwo",
	"<|channel|>commentary to=functions.f <|constrain|>json<|message|>{plan}<|call|>":                       "",
	"<|channel|>analysis plan": "",
	"<|channel|>final Hello":   "Hello",

	"``a ` <think>b</think>`` `<|im_end|>`":     "``a ` <think>b</think>`` `<|im_end|>`",
	"~~~\n<answer>a</answer>\n~~~":              "~~~\n<answer>a</answer>\n~~~",
	"````\n```\n<think>a</think>\n```\n````":    "````\n```\n<think>a</think>\n```\n````",
	"```\na\n```\n<think>plan</think>Hello":     "```\na\n```\nHello",
	"A stray `\n<thinking>plan</thinking>Hello": "A stray `\nHello",

	"<tool_call>{\"a\":\"`<answer>\"}</tool_call><think>plan</think>": "<tool_call>{\"a\":\"`<answer>\"}</tool_call>",
	"<think>plan</think><|tool_call|>[{\"a\":\"<final>\"}]<|im_end|>": "<|tool_call|>[{\"a\":\"<final>\"}]",
	"<function=f><parameter=answer><final></parameter></function>":    "<function=f><parameter=answer><final></parameter></function>",
	"[TOOL_CALLS]f[ARGS]{\"a\":\"<think>\"}":                          "[TOOL_CALLS]f[ARGS]{\"a\":\"<think>\"}",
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

func TestReasoningIsNeverShownWhileItStreams(t *testing.T) {
	for written := range visible {
		text := Text{Progress: func(shown string) {
			if strings.Contains(shown, "plan") {
				t.Errorf("%q showed %q", written, shown)
			}
		}}
		for _, char := range written {
			text.Add(string(char))
		}
	}
}

func TestAnyMixOfTagsIsReadTheSameInAnyPieces(t *testing.T) {
	bits := rapid.SampledFrom([]string{
		"a", " ", "\n", "<", "[", "`", "```", "~~~", "<think>", "</think>", "[THINK]", "[/THINK]", "<final>", "assistant",
		"<|im_start|>", "<|start|>", "<|channel|>", "analysis", "<|message|>", "<|end|>", "<tool_call>", "</tool_call>",
	})
	rapid.Check(t, func(t *rapid.T) {
		written := strings.Join(rapid.SliceOfN(bits, 1, 12).Draw(t, "bits"), "")
		if got, want := inPieces(written, rapid.IntRange(1, 9).Draw(t, "size")), inPieces(written, len(written)); got != want {
			t.Fatalf("%q gave %q, and in one piece %q", written, got, want)
		}
	})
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
