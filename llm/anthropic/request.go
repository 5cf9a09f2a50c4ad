package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"bridge/internal/plainjson"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

// maxTokens is required, covers thinking too, and is within every current model's limit.
const maxTokens = 32000

type request struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens"`
	Stream    bool   `json:"stream"`
	// This API has no penalties.
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	// Cache has the server cache up to the last block, with no marker that moves in the history.
	Cache  json.RawMessage `json:"cache_control"`
	Tools  []tool          `json:"tools,omitempty"`
	System []block         `json:"system,omitempty"`
	// Messages come last, so that a longer history begins with the bytes of a shorter one.
	Messages []message `json:"messages"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// block is any kind of content. Its Type says which fields it has.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Image *image `json:"source,omitempty"`

	Thinking  *string `json:"thinking,omitempty"` // required even when empty
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // redacted thinking

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	CallID  string `json:"tool_use_id,omitempty"`
	Content string `json:"content,omitempty"`
	Failed  bool   `json:"is_error,omitempty"`

	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type image struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

func (m *model) encode(req llm.Request, form wire.Form) ([]byte, error) {
	history := wire.History(req.Messages, form, wire.IsName)
	body := request{Model: m.name, Stream: true, Cache: wire.CacheMark, Messages: make([]message, 0, len(history))}
	options := form.Options(req.Options)
	body.Temperature, body.TopP = options.Temperature, options.TopP
	body.MaxTokens = *cmp.Or(options.MaxTokens, new(maxTokens))
	for _, offered := range req.Tools {
		if len(offered.Schema) == 0 {
			offered.Schema = json.RawMessage(`{"type":"object"}`)
		}
		body.Tools = append(body.Tools, tool{offered.Name, offered.Description, offered.Schema})
	}
	if strings.TrimSpace(req.System) != "" {
		// This marker lets a new dialog reuse the tools and the system prompt.
		body.System = []block{{Type: "text", Text: req.System, Cache: wire.CacheMark}}
	}
	for _, stored := range history {
		next := m.message(stored)
		// All the results of a step, and what the user says after them, are one message.
		if last := len(body.Messages) - 1; last >= 0 && body.Messages[last].Role == next.Role {
			body.Messages[last].Content = append(body.Messages[last].Content, next.Content...)
		} else {
			body.Messages = append(body.Messages, next)
		}
	}
	return plainjson.Marshal(&body)
}

func (m *model) message(stored llm.Message) message {
	if stored.Role == llm.Result {
		return message{llm.User, []block{{Type: "tool_result", CallID: stored.CallID, Content: stored.Text, Failed: stored.Failed}}}
	}
	// The extra is the message's blocks in their order, with the calls left blank.
	blocks := wire.DecodeExtra[[]block](m.origin, stored.Extra)
	if !matchesMessage(blocks, stored) {
		blocks = nil
		for _, picture := range stored.Images {
			blocks = append(blocks, block{Type: "image", Image: &image{"base64", picture.MIME, picture.Data}})
		}
		if stored.Text != "" {
			blocks = append(blocks, block{Type: "text", Text: stored.Text})
		}
		for range stored.Calls {
			blocks = append(blocks, block{Type: "tool_use"})
		}
	}
	calls := stored.Calls
	for i := range blocks {
		if b := &blocks[i]; b.Type == "tool_use" {
			b.ID, b.Name, b.Input = calls[0].ID, calls[0].Name, json.RawMessage(calls[0].Input)
			calls = calls[1:]
		}
	}
	return message{stored.Role, blocks}
}

// matchesMessage reports whether the blocks have the same text and number of calls as the stored message.
func matchesMessage(blocks []block, stored llm.Message) bool {
	var text wire.Text
	calls := 0
	for _, b := range blocks {
		text.Add(b.Text)
		if b.Type == "tool_use" {
			calls++
		}
	}
	return calls == len(stored.Calls) && text.String() == stored.Text
}
