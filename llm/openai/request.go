package openai

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"bridge/internal/plainjson"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

const maxIDLength = 40

func allowedID(id string) bool { return len(id) <= maxIDLength }

// placeholderSignature is Google's stand-in for the signature of a call that Gemini did not write.
const placeholderSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type request struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options"`
	Temperature         *float64        `json:"temperature,omitempty"`
	TopP                *float64        `json:"top_p,omitempty"`
	PresencePenalty     *float64        `json:"presence_penalty,omitempty"`
	FrequencyPenalty    *float64        `json:"frequency_penalty,omitempty"`
	MaxTokens           *int            `json:"max_tokens,omitempty"`
	MaxCompletionTokens *int            `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	// Cache has the server cache up to the last block, with no marker that moves in the history.
	Cache json.RawMessage     `json:"cache_control,omitempty"`
	Tools []wire.FunctionTool `json:"tools,omitempty"`
	// Messages come last, so that a longer history begins with the bytes of a shorter one.
	Messages []message `json:"messages"`
}

type message struct {
	Role    string `json:"role"`
	CallID  string `json:"tool_call_id,omitempty"`
	Content parts  `json:"content"`
	Calls   []call `json:"tool_calls,omitempty"`
	extra
}

// parts is sent as a plain string unless it has images or a cache mark, since not every server takes a list.
type parts struct {
	text   string
	images []llm.Image
	cache  json.RawMessage
}

func (p parts) MarshalJSON() ([]byte, error) {
	if len(p.images) == 0 && p.cache == nil {
		return plainjson.Marshal(p.text)
	}
	type address struct {
		URL string `json:"url"`
	}
	type part struct {
		Type  string          `json:"type"`
		Text  string          `json:"text,omitempty"`
		Image address         `json:"image_url,omitzero"`
		Cache json.RawMessage `json:"cache_control,omitempty"`
	}
	var list []part
	for _, image := range p.images {
		list = append(list, part{Type: "image_url", Image: address{dataURL(image)}})
	}
	return plainjson.Marshal(append(list, part{Type: "text", Text: p.text, Cache: p.cache}))
}

func dataURL(image llm.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// extra is what a server wants back with an assistant's message.
type extra struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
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
	history := wire.History(req.Messages, form, allowedID)
	body := request{Model: m.name, Stream: true, Messages: make([]message, 0, len(history)+1)}
	body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	options := form.Options(req.Options)
	body.Temperature, body.TopP, body.MaxTokens = options.Temperature, options.TopP, options.MaxTokens
	body.PresencePenalty, body.FrequencyPenalty = options.PresencePenalty, options.FrequencyPenalty
	if m.quirks.has(newLimitName) {
		body.MaxTokens, body.MaxCompletionTokens = nil, options.MaxTokens
	}
	if m.quirks.has(toolsWithoutReasoning) && m.quirks.has(lacksResponses) && len(req.Tools) > 0 {
		body.ReasoningEffort = "none"
	}
	// This is OpenRouter's name for Claude, which caches only when it is asked to.
	if strings.Contains(m.name, "anthropic/") && !m.quirks.has(noCacheMarks) {
		body.Cache = wire.CacheMark
	}
	body.Tools = wire.FunctionTools(req.Tools)
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: parts{text: req.System, cache: body.Cache}})
	}
	for _, stored := range history {
		body.Messages = append(body.Messages, m.message(stored))
	}
	return plainjson.Marshal(&body)
}

// resultText marks a failure, since neither API has a flag for one.
func resultText(result llm.Message) string {
	if result.Failed && !strings.HasPrefix(result.Text, "Error") {
		return "Error: " + result.Text
	}
	return result.Text
}

func (m *model) message(stored llm.Message) message {
	if stored.Role == llm.Result {
		return message{Role: "tool", CallID: stored.CallID, Content: parts{text: resultText(stored)}}
	}
	out := message{Role: string(stored.Role), Content: parts{text: stored.Text, images: stored.Images}}
	out.extra = wire.DecodeExtra[extra](m.origin, stored.Extra)
	if stored.Role == llm.Assistant && out.ReasoningContent == nil && m.quirks.has(needsReasoningContent) {
		out.ReasoningContent = new("")
	}
	for i, made := range stored.Calls {
		c := call{ID: made.ID, Type: "function", ExtraContent: wire.DecodeExtra[json.RawMessage](m.origin, made.Extra)}
		c.Function.Name, c.Function.Arguments = made.Name, made.Input
		// Gemini refuses a message whose first call has no signature.
		if i == 0 && c.ExtraContent == nil && strings.HasPrefix(strings.TrimPrefix(m.name, "models/"), "gemini") {
			c.ExtraContent = json.RawMessage(placeholderSignature)
		}
		out.Calls = append(out.Calls, c)
	}
	return out
}
