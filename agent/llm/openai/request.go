package openai

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"bridge/agent/llm"
	"bridge/agent/llm/internal/wire"
)

const maxIDLength = 40

// unsigned is Google's stand-in for the signature of a call that Gemini did not write.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type request struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Temperature         *float64 `json:"temperature,omitempty"`
	TopP                *float64 `json:"top_p,omitempty"`
	PresencePenalty     *float64 `json:"presence_penalty,omitempty"`
	FrequencyPenalty    *float64 `json:"frequency_penalty,omitempty"`
	MaxTokens           *int     `json:"max_tokens,omitempty"`
	MaxCompletionTokens *int     `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
	Tools               []tool   `json:"tools,omitempty"`
	// Messages come last, so that a longer history begins with the bytes of a shorter one.
	Messages []message `json:"messages"`
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

type message struct {
	Role    string `json:"role"`
	CallID  string `json:"tool_call_id,omitempty"`
	Content parts  `json:"content"`
	Calls   []call `json:"tool_calls,omitempty"`
	extra
}

// parts is sent as a plain string unless it has images, since not every server takes a list.
type parts struct {
	text   string
	images []llm.Image
}

func (p parts) MarshalJSON() ([]byte, error) {
	if len(p.images) == 0 {
		return wire.Encode(p.text)
	}
	type address struct {
		URL string `json:"url"`
	}
	type part struct {
		Type  string  `json:"type"`
		Text  string  `json:"text,omitempty"`
		Image address `json:"image_url,omitzero"`
	}
	var list []part
	for _, image := range p.images {
		list = append(list, part{Type: "image_url", Image: address{"data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)}})
	}
	return wire.Encode(append(list, part{Type: "text", Text: p.text}))
}

// extra is what a server wants back with an assistant's message.
type extra struct {
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

func (m *model) encode(req llm.Request, form wire.Form) ([]byte, error) {
	history := wire.History(req.Messages, form, func(id string) bool { return len(id) <= maxIDLength })
	body := request{Model: m.name, Stream: true, Messages: make([]message, 0, len(history)+1)}
	body.StreamOptions.IncludeUsage = true
	body.Temperature, body.TopP, body.MaxTokens = req.Temperature, req.TopP, req.MaxTokens
	body.PresencePenalty, body.FrequencyPenalty = req.PresencePenalty, req.FrequencyPenalty
	if m.newLimitName.Load() {
		body.MaxTokens, body.MaxCompletionTokens = nil, req.MaxTokens
	}
	if m.noReasoning.Load() && len(req.Tools) > 0 {
		body.ReasoningEffort = "none"
	}
	for _, offered := range req.Tools {
		t := tool{Type: "function"}
		t.Function.Name, t.Function.Description, t.Function.Parameters = offered.Name, offered.Description, offered.Schema
		body.Tools = append(body.Tools, t)
	}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: parts{text: req.System}})
	}
	for _, stored := range history {
		body.Messages = append(body.Messages, m.message(stored))
	}
	return wire.Encode(&body)
}

func (m *model) message(stored llm.Message) message {
	if stored.Role == llm.Result {
		// This API has no flag for a failure.
		if stored.Failed && !strings.HasPrefix(stored.Text, "Error") {
			stored.Text = "Error: " + stored.Text
		}
		return message{Role: "tool", CallID: stored.CallID, Content: parts{text: stored.Text}}
	}
	out := message{Role: string(stored.Role), Content: parts{stored.Text, stored.Images}, extra: wire.Open[extra](m.origin, stored.Extra)}
	for i, made := range stored.Calls {
		c := call{ID: made.ID, Type: "function", ExtraContent: wire.Open[json.RawMessage](m.origin, made.Extra)}
		c.Function.Name, c.Function.Arguments = made.Name, made.Input
		// Gemini refuses a message whose first call has no signature.
		if i == 0 && c.ExtraContent == nil && strings.HasPrefix(strings.TrimPrefix(m.name, "models/"), "gemini") {
			c.ExtraContent = json.RawMessage(unsigned)
		}
		out.Calls = append(out.Calls, c)
	}
	return out
}
