package wire

import (
	"regexp"
	"slices"
	"strings"
)

// tagKind is what a piece of a model's markup means.
type tagKind int

const (
	notATag tagKind = iota
	reasoningTag
	// wrapperTag stands around the answer.
	wrapperTag
	// callTag stands around a tool call that was written as text.
	callTag
	// stopToken ends a message, and turnToken comes before the name of a role.
	stopToken
	turnToken
	// In OpenAI's harmony format, headerToken begins a message's header and bodyToken its text.
	headerToken
	bodyToken
	otherToken
)

// tagNames are matched in lower case, and without a namespace.
var tagNames = map[tagKind][]string{
	reasoningTag: {
		"think", "thinking", "antthinking", "thought", "thoughts", "thought_process", "chain_of_thought",
		"reasoning", "reflection", "reflect", "scratchpad", "scratch_pad", "analysis", "monologue",
		"inner_monologue", "internal_monologue", "inner_thoughts",
	},
	wrapperTag: {"final", "answer", "response", "final_answer", "final_response"},
	callTag:    {"tool_call", "tool_calls", "function", "function_call", "function_calls"},
	stopToken:  {"end_of_turn", "eos"},
	turnToken:  {"start_of_turn"},
}

// tokenNames are those of special tokens, such as <|im_end|>.
var tokenNames = map[tagKind][]string{
	stopToken: {
		"end", "return", "call", "im_end", "eot", "eot_id", "eom_id", "endoftext", "end_of_text", "end_of_sentence",
	},
	turnToken:   {"im_start", "start_header_id", "start_of_role"},
	headerToken: {"start", "channel"},
	bodyToken:   {"message"},
}

// fixedTags have a syntax of their own.
var fixedTags = map[string]tag{
	"[think]":      {kind: reasoningTag, name: "think"},
	"[/think]":     {kind: reasoningTag, name: "think", closing: true},
	"◁think▷":      {kind: reasoningTag, name: "think", special: true},
	"◁/think▷":     {kind: reasoningTag, name: "think", special: true, closing: true},
	"<|channel>":   {kind: reasoningTag, name: "channel", special: true},
	"<channel|>":   {kind: reasoningTag, name: "channel", special: true, closing: true},
	"[tool_calls]": {kind: callTag, name: "tool_calls"},
}

type tag struct {
	kind    tagKind
	name    string
	closing bool
	// special says that this is a token of the model's, which nobody writes in a sentence.
	special bool
}

const maxTagLength = 80

var (
	element      = regexp.MustCompile(`^<(/?)(?:[\w-]+:)?([\w-]+)(?:[\s=].*?)?(/?)>$`)
	specialToken = regexp.MustCompile(`^<(?:\|(/?)([\w.-]{3,})\|?|([\w.-]{3,})\|)>$`)
	// tokenSide finds the side of a pair such as <|begin_of_thought|> and <|end_of_thought|>.
	tokenSide = regexp.MustCompile(`^(?:begin|start|end)_(?:of_)?|_(?:begin|start|end)$`)
	// wideSigns replaces the wide characters in DeepSeek's tokens.
	wideSigns = strings.NewReplacer("｜", "|", "▁", "_")
)

// readTag says what one unit from [unitLength] means.
func readTag(unit string) tag {
	unit = wideSigns.Replace(strings.ToLower(unit))
	if fixed, ok := fixedTags[unit]; ok {
		return fixed
	}
	if match := element.FindStringSubmatch(unit); match != nil {
		name := strings.ReplaceAll(match[2], "-", "_")
		t := tag{kind: kindIn(tagNames, name), name: name, closing: match[1] != ""}
		if t.kind == reasoningTag && match[3] != "" {
			t.kind = otherToken // it is empty
		}
		return t
	}
	if match := specialToken.FindStringSubmatch(unit); match != nil {
		return readToken(match[2]+match[3], match[1] != "" || match[3] != "")
	}
	return tag{}
}

func readToken(name string, closing bool) tag {
	t := tag{
		kind: kindIn(tokenNames, name), name: tokenSide.ReplaceAllString(name, ""), special: true,
		closing: closing || strings.Contains(tokenSide.FindString(name), "end"),
	}
	switch {
	case t.kind != notATag:
	case strings.HasPrefix(t.name, "tool_call"):
		t.kind = callTag
	case kindIn(tagNames, t.name) == reasoningTag:
		t.kind = reasoningTag
	default:
		t.kind = otherToken
	}
	return t
}

func kindIn(names map[tagKind][]string, name string) tagKind {
	for kind, list := range names {
		if slices.Contains(list, name) {
			return kind
		}
	}
	return notATag
}

// closes reports whether t ends what open began. Models mix up <think> and </thinking>.
func (t tag) closes(open tag) bool {
	return t.closing && t.kind == open.kind &&
		(strings.HasPrefix(t.name, open.name) || strings.HasPrefix(open.name, t.name))
}

// plainLength is how many bytes at the start of text can begin no tag and no code, and end no line.
func plainLength(text string) int {
	for i := range len(text) {
		if strings.IndexByte("<[`~\n"+"◁"[:1], text[i]) >= 0 {
			return i
		}
	}
	return len(text)
}

// unitLength measures what begins text, where plainLength is zero: a run of backticks or tildes,
// what may be a tag, or else one byte. With open, more text could make it longer.
func unitLength(text string) (length int, open bool) {
	switch text[0] {
	case '`', '~':
		length = len(text) - len(strings.TrimLeft(text, text[:1]))
		return length, length == len(text)
	case '<':
		inside := text[1:min(len(text), maxTagLength)]
		switch end := strings.IndexAny(inside, "<>`\n"); {
		case strings.HasPrefix(inside, " "):
		case end < 0:
			return 1, len(text) < maxTagLength
		case inside[end] == '>':
			return end + 2, false
		}
		return 1, false
	}
	for fixed := range fixedTags {
		if n := min(len(fixed), len(text)); strings.EqualFold(text[:n], fixed[:n]) {
			if n == len(fixed) {
				return n, false
			}
			open = true
		}
	}
	return 1, open
}
