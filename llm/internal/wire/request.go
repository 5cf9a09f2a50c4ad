package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bridge/internal/plainjson"
	"bridge/llm"
)

const (
	plainIDLength = 9
	maxNameLength = 64
	// blank stands for an empty text, which many servers refuse.
	blank = "(empty)"
)

// History returns messages as any server takes them, whichever model wrote them: starting with
// the user, with no empty text, no two user or assistant messages in a row, call ids that are
// allowed and unique, and inputs that are JSON objects. Later messages never change the ids or
// the beginning of earlier ones, so a server's prompt cache holds.
func History(messages []llm.Message, form Form, allowedID func(string) bool) []llm.Message {
	out := make([]llm.Message, 0, len(messages)+1)
	taken := map[string]bool{}
	renamed := map[string]string{}
	if form.note != "" {
		messages = append(slices.Clip(messages), llm.Message{Role: llm.User, Text: form.note})
	}
	for at, m := range messages {
		m.Text = withoutNUL(m.Text)
		if strings.TrimSpace(m.Text) == "" {
			m.Text = ""
			if m.Role != llm.Assistant {
				m.Text = blank
			} else if len(m.Calls) == 0 {
				continue
			}
		}
		m.CallID = renamed[m.CallID]
		m.Calls = slices.Clone(m.Calls)
		if form.noExtras || at < form.staleMessages {
			m.Extra = nil
			for i := range m.Calls {
				m.Calls[i].Extra = nil
			}
		}
		for i, call := range m.Calls {
			id := call.ID
			if form.strict {
				id = ""
			}
			for id == "" || taken[id] || !allowedID(id) {
				sum := sha256.Sum256(fmt.Append(nil, len(taken), id))
				id = base32.StdEncoding.EncodeToString(sum[:])[:plainIDLength]
			}
			taken[id], renamed[call.ID] = true, id
			m.Calls[i] = llm.Call{ID: id, Name: safeName(call.Name), Input: objectInput(call.Input), Extra: call.Extra}
		}
		switch {
		case len(out) == 0 && m.Role != llm.User:
			out = append(out, llm.Message{Role: llm.User, Text: blank})
		case form.strict && m.Role == llm.User && len(out) > 0 && out[len(out)-1].Role == llm.Result:
			out = append(out, llm.Message{Role: llm.Assistant, Text: "Noted."})
		}
		out = append(out, m)
	}
	return joinRuns(out)
}

// joinRuns makes one message, in place, of each run from the user or the assistant.
func joinRuns(messages []llm.Message) []llm.Message {
	out := messages[:0]
	var texts []string
	var images []llm.Image
	for i, m := range messages {
		images = append(images, m.Images...)
		if m.Text != "" {
			texts = append(texts, m.Text)
		}
		if m.Role == llm.Result || i+1 == len(messages) || messages[i+1].Role != m.Role {
			m.Text, m.Images = strings.Join(texts, "\n\n"), images
			out = append(out, m)
			texts, images = texts[:0], nil
		}
	}
	return out
}

// IsName reports whether s has only the characters that every server allows in ids and names.
func IsName(s string) bool { return !strings.ContainsFunc(s, unsafeInName) }

func unsafeInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// safeName makes a tool name that a model invented acceptable to every server.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unsafeInName(r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(name[:min(len(name), maxNameLength)], "_")
}

// escape matches one JSON escape, and captures it if it is half of a surrogate pair.
var escape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])|\\.`)

// objectInput wraps an input that is not a JSON object, so that the model still sees its mistake.
func objectInput(input string) string {
	input = strings.ToValidUTF8(input, "\uFFFD")
	if strings.HasPrefix(strings.TrimSpace(input), "{") && json.Valid([]byte(input)) && !hasLoneSurrogate(input) {
		return input
	}
	return `{"invalid_input":` + plainjson.String(input) + `}`
}

// hasLoneSurrogate finds what Go's JSON parser lets pass, and the servers' parsers do not.
func hasLoneSurrogate(input string) bool {
	return (strings.Contains(input, `\ud`) || strings.Contains(input, `\uD`)) &&
		slices.ContainsFunc(escape.FindAllStringSubmatch(input, -1), func(match []string) bool { return match[1] != "" })
}

// CacheMark is the value of cache_control that asks a server to cache Claude's prompt.
var CacheMark = json.RawMessage(`{"type":"ephemeral"}`)

// FunctionTool is a tool as Chat Completions and Ollama take it. Ollama reads a missing field as an empty one.
type FunctionTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// FunctionTools converts the tools of a request.
func FunctionTools(tools []llm.Tool) (converted []FunctionTool) {
	for _, tool := range tools {
		converted = append(converted, FunctionTool{"function", function{tool.Name, tool.Description, tool.Schema}})
	}
	return converted
}
