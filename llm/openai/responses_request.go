package openai

import (
	"encoding/json"

	"bridge/internal/plainjson"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

// responsesRequest has the server store nothing, so reasoning comes back encrypted, to be sent again.
type responsesRequest struct {
	Model   string   `json:"model"`
	Stream  bool     `json:"stream"`
	Store   bool     `json:"store"`
	Include []string `json:"include,omitempty"`
	// This API has no penalties.
	Temperature  *float64       `json:"temperature,omitempty"`
	TopP         *float64       `json:"top_p,omitempty"`
	MaxTokens    *int           `json:"max_output_tokens,omitempty"`
	Tools        []functionTool `json:"tools,omitempty"`
	Instructions string         `json:"instructions,omitempty"`
	// Input comes last, so that a longer history begins with the bytes of a shorter one.
	Input []item `json:"input"`
}

type functionTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is sent as false. Left out, it has the model fill in every optional field.
	Strict bool `json:"strict"`
}

// item is any kind of input or output. Its Type says which fields it has.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id,omitempty"`
	Status string `json:"status,omitempty"`

	Role    llm.Role `json:"role,omitempty"`
	Phase   string   `json:"phase,omitempty"`
	Content []part   `json:"content,omitempty"`

	Summary   []part `json:"summary,omitzero"` // required even when empty
	Encrypted string `json:"encrypted_content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    string `json:"output,omitempty"`
}

type part struct {
	Type        string     `json:"type"`
	Annotations []struct{} `json:"annotations,omitzero"` // required of output, even when empty
	Image       string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
	Refusal     string     `json:"refusal,omitempty"`
	Text        string     `json:"text,omitempty"`
}

func outputText(text string) []part {
	return []part{{Type: "output_text", Text: text, Annotations: []struct{}{}}}
}

func (m *model) encodeResponses(req llm.Request, form wire.Form) ([]byte, error) {
	options := form.Options(req.Options)
	body := responsesRequest{
		Model: m.name, Stream: true, Instructions: req.System,
		Temperature: options.Temperature, TopP: options.TopP, MaxTokens: options.MaxTokens,
	}
	if !m.quirks.has(noEncryptedReasoning) {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, offered := range req.Tools {
		body.Tools = append(body.Tools, functionTool{
			Type: "function", Name: offered.Name, Description: offered.Description, Parameters: offered.Schema,
		})
	}
	for _, stored := range wire.History(req.Messages, form, allowedID) {
		body.Input = append(body.Input, m.items(stored)...)
	}
	return plainjson.Marshal(&body)
}

func (m *model) items(stored llm.Message) []item {
	switch stored.Role {
	case llm.Result:
		return []item{{Type: "function_call_output", CallID: stored.CallID, Output: resultText(stored)}}
	case llm.User:
		var content []part
		for _, image := range stored.Images {
			content = append(content, part{Type: "input_image", Image: dataURL(image), Detail: "auto"})
		}
		content = append(content, part{Type: "input_text", Text: stored.Text})
		return []item{{Type: "message", Role: llm.User, Content: content}}
	}
	// The extra is the response's items in their order, with the calls left blank.
	items := wire.DecodeExtra[[]item](m.responsesOrigin, stored.Extra)
	if !matchesMessage(items, stored) {
		items = nil
		if stored.Text != "" {
			items = append(items, item{Type: "message", Role: llm.Assistant, Content: outputText(stored.Text)})
		}
		for range stored.Calls {
			items = append(items, item{Type: "function_call"})
		}
	}
	calls := stored.Calls
	for i := range items {
		if it := &items[i]; it.Type == "function_call" {
			it.CallID, it.Name, it.Arguments = calls[0].ID, calls[0].Name, calls[0].Input
			calls = calls[1:]
		}
	}
	return items
}

// matchesMessage reports whether the items have the same text and number of calls as the stored message.
func matchesMessage(items []item, stored llm.Message) bool {
	calls := 0
	for _, it := range items {
		if it.Type == "function_call" {
			calls++
		}
	}
	return calls == len(stored.Calls) && visibleText(items) == stored.Text
}
