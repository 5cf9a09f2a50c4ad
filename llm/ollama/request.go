package ollama

import (
	"cmp"
	"encoding/json"

	"bridge/internal/plainjson"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

const (
	// keepAlive replaces Ollama's five minutes, after which the whole prompt would be read again.
	keepAlive = "24h"
	// stepTokens cuts off the reply of a small model that repeats itself.
	stepTokens = 2048
)

type request struct {
	Model     string              `json:"model"`
	KeepAlive string              `json:"keep_alive"`
	Think     *bool               `json:"think,omitempty"`
	Options   options             `json:"options"`
	Format    json.RawMessage     `json:"format,omitempty"`
	Tools     []wire.FunctionTool `json:"tools,omitempty"`
	// Messages come last, so that a longer history begins with the bytes of a shorter one.
	Messages []message `json:"messages"`
}

type options struct {
	Context          int      `json:"num_ctx"`
	MaxTokens        *int     `json:"num_predict,omitempty"`
	Temperature      *float64 `json:"temperature,omitempty"`
	TopP             *float64 `json:"top_p,omitempty"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty"`
	RepeatPenalty    float64  `json:"repeat_penalty,omitempty"`
}

type message struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	ToolName string   `json:"tool_name,omitempty"`
}

type call struct {
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func (m *model) encode(req llm.Request, form wire.Form, info modelInfo, usesGrammar bool) ([]byte, error) {
	body := request{Model: m.settings.Model, KeepAlive: keepAlive, Options: options{
		Context: info.context, MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP,
		PresencePenalty: req.PresencePenalty, FrequencyPenalty: req.FrequencyPenalty,
	}}
	if info.small && info.thinks {
		body.Think = new(false) // it would take minutes on a processor
	}
	history := wire.History(req.Messages, form, func(string) bool { return true })
	if usesGrammar {
		// Ollama's usual penalty would keep the model from copying names and times.
		body.Options.RepeatPenalty, body.Options.MaxTokens = 1, cmp.Or(req.MaxTokens, new(stepTokens))
		body.Format, body.Messages = stepSchema(req), stepMessages(req, history)
		return plainjson.Marshal(&body)
	}
	body.Tools = wire.FunctionTools(req.Tools)
	if req.System != "" {
		body.Messages = []message{{Role: "system", Content: req.System}}
	}
	body.Messages = append(body.Messages, m.plainMessages(history)...)
	return plainjson.Marshal(&body)
}

func (m *model) plainMessages(history []llm.Message) (messages []message) {
	names := map[string]string{}
	for _, stored := range history {
		out := message{Role: string(stored.Role), Content: stored.Text, Images: imagesOf(stored)}
		out.Thinking = wire.DecodeExtra[string](m.origin, stored.Extra)
		if stored.Role == llm.Result {
			out.Role, out.ToolName = "tool", names[stored.CallID]
		}
		for _, made := range stored.Calls {
			var c call
			c.Function.Name, c.Function.Arguments = made.Name, json.RawMessage(made.Input)
			out.Calls = append(out.Calls, c)
			names[made.ID] = made.Name
		}
		messages = append(messages, out)
	}
	return messages
}

func imagesOf(m llm.Message) (images [][]byte) {
	for _, image := range m.Images {
		images = append(images, image.Data)
	}
	return images
}
