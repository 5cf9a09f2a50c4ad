package ollama

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/internal/lazy"
	"bridge/internal/plainjson"
	"bridge/llm"
)

// A small model is not given tools through its own chat template, with which it often writes a call wrongly, or only says that
// it has made one. It reads a short list of tools with examples, and a grammar makes each reply, or step, a list of {"tool":
// NAME, "args": {...}}. Its answer is a call too, since given the choice it would always answer in text.

const answerTool = "answer"

//go:embed steps.md
var stepsGuide string

func stepMessages(req llm.Request, history []llm.Message) []message {
	// The guide is the same in every dialog, as is the first paragraph, so the server has both in its cache.
	first, rest, _ := strings.Cut(req.System, "\n\n")
	messages := []message{{Role: "system", Content: first + "\n\n" + guide(req.Tools) + "\n" + rest}}
	for _, m := range history {
		out := message{Role: string(m.Role), Content: m.Text, Images: imagesOf(m)}
		switch {
		case m.Role == llm.Result:
			// Not every template has a role for results.
			out.Role, out.Content = "user", "[Result]\n"+m.Text
		case len(m.Calls) > 0:
			out.Content = step(m.Calls...)
		case m.Role == llm.Assistant:
			out.Content = step(llm.Call{Name: answerTool, Input: `{"text":` + plainjson.String(m.Text) + "}"})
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
			calls := []llm.Call{{Name: t.Name, Input: example.Input}}
			if name, input, two := strings.Cut(example.And, " "); two {
				calls = append(calls, llm.Call{Name: name, Input: input})
			}
			if slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == calls[len(calls)-1].Name }) {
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
		if !isRequired(schema, name.Str) {
			written += "?"
		}
		if about := field.Get("description").Str; strings.Contains(about, "|") {
			written += "=" + about
		}
		fields = append(fields, written)
	}
	return strings.Join(fields, ", ")
}

func step(calls ...llm.Call) string {
	written := make([]string, len(calls))
	for i, c := range calls {
		written[i] = `{"tool": ` + plainjson.String(c.Name) + `, "args": ` + spaced(gjson.Parse(c.Input)) + "}"
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// spaced writes JSON as the model does, so that the server finds an earlier step in its cache.
func spaced(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, key.Raw+": "+spaced(member))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, spaced(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return value.Raw
}

var answerStart = lazy.Regexp(`^\W*tool"\s*:\s*"` + answerTool + `"\W*args\W*text"\s*:\s*`)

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
