package ollama

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"bridge/agent/llm"
	"bridge/agent/llm/internal/wire"
)

// A small model is not given tools in its own template, where it often writes a call wrongly, or
// only says that it has made one. It reads a short list of them with examples, and a grammar keeps
// each step valid: a list of {"wants": WORDS, "tool": NAME, "args": {...}}. Saying first what the user
// wants has it choose better. Its answer is a call too, since it would otherwise answer whenever it may.

const answerTool = "answer"

//go:embed steps.md
var stepsGuide string

// stepCall is a call as a small model writes it.
type stepCall struct {
	Wants, Tool string
	Args        json.RawMessage
}

func (m *model) stepMessages(req llm.Request, history []llm.Message) []message {
	// The guide is the same in every dialog, as is the first paragraph, so the server has both in its cache.
	first, rest, _ := strings.Cut(req.System, "\n\n")
	messages := []message{{Role: "system", Content: first + "\n\n" + guide(req.Tools) + "\n" + rest}}
	for _, stored := range history {
		out := message{Role: string(stored.Role), Content: stored.Text, Images: imagesOf(stored)}
		switch {
		case stored.Role == llm.Result:
			// Not every template has a role for results.
			out.Role, out.Content = "user", "[Result]\n"+stored.Text
		case len(stored.Calls) > 0:
			var calls []stepCall
			for _, c := range stored.Calls {
				calls = append(calls, stepCall{wire.Open[string](m.origin, c.Extra), c.Name, []byte(c.Input)})
			}
			out.Content = step(calls...)
		case stored.Role == llm.Assistant:
			out.Content = step(stepCall{wire.Open[string](m.origin, stored.Extra), answerTool, []byte(`{"text":` + quote(stored.Text) + "}")})
		}
		messages = append(messages, out)
	}
	return messages
}

func guide(tools []llm.Tool) string {
	var list, examples strings.Builder
	for _, t := range tools {
		if t.Unlisted {
			continue
		}
		fmt.Fprintf(&list, "%s(%s): %s\n", t.Name, arguments(t.Schema), t.Description)
		for _, example := range t.Examples {
			calls := []stepCall{{example.Wants, t.Name, []byte(example.Input)}}
			if name, input, two := strings.Cut(example.And, " "); two {
				calls = append(calls, stepCall{Tool: name, Args: []byte(input)})
			}
			if slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == calls[len(calls)-1].Tool }) {
				fmt.Fprintf(&examples, "User: %s\nYou: %s\n", example.Says, step(calls...))
			}
		}
	}
	return strings.NewReplacer("TOOLS\n", list.String(), "EXAMPLES\n", examples.String()).Replace(stepsGuide)
}

// arguments lists a schema's fields, with a ? after each optional one, and any choices.
func arguments(schema json.RawMessage) string {
	var fields []string
	for name, field := range gjson.GetBytes(schema, "properties").ForEach {
		written := name.Str
		if !slices.Contains(required(schema), name.Str) {
			written += "?"
		}
		if about := field.Get("description").Str; strings.Contains(about, "|") {
			written += "=" + about
		}
		fields = append(fields, written)
	}
	return strings.Join(fields, ", ")
}

func step(calls ...stepCall) string {
	written := make([]string, len(calls))
	for i, c := range calls {
		wants := cmp.Or(c.Wants, strings.ReplaceAll(c.Tool, "_", " "))
		written[i] = fmt.Sprintf(`{"wants": %s, "tool": %s, "args": %s}`, quote(wants), quote(c.Tool), spaced(gjson.ParseBytes(c.Args)))
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// spaced writes JSON as the model does, so that the server finds an earlier step in its cache.
func spaced(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var parts []string
	for key, member := range value.ForEach {
		if value.IsObject() {
			parts = append(parts, key.Raw+": "+spaced(member))
		} else {
			parts = append(parts, spaced(member))
		}
	}
	if value.IsObject() {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func quote(text string) string {
	quoted, _ := wire.Encode(text) // a string always encodes
	return string(quoted)
}

var answerStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\W*wants"\s*:\s*"(?:[^"\\]|\\.)*"\W*tool"\s*:\s*"` + answerTool + `"\W*args\W*text"\s*:\s*`)
})

// answerSoFar returns the text of an answer that begins a step, and may not have ended yet.
func answerSoFar(step string) string {
	start := answerStart().FindString(step)
	if start == "" {
		return ""
	}
	rest := step[len(start):]
	var answer string
	if json.NewDecoder(strings.NewReader(rest)).Decode(&answer) == nil {
		return answer
	}
	// The piece may have ended inside an escape, which has six bytes at most.
	for cut := len(rest); cut > max(len(rest)-6, 0); cut-- {
		if json.Unmarshal([]byte(rest[:cut]+`"`), &answer) == nil {
			return strings.TrimSuffix(answer, "\uFFFD")
		}
	}
	return ""
}
