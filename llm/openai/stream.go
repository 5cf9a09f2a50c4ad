package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"bridge/llm"
	"bridge/llm/internal/wire"
)

type chunk struct {
	Choices []struct {
		Delta        delta           `json:"delta"`
		Message      *delta          `json:"message"` // from a server that does not stream
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
		Details    struct {
			Cached int64 `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	// Timings is llama.cpp's. Its prompt count leaves out the cached tokens.
	Timings *struct {
		Cached    int64 `json:"cache_n"`
		Prompt    int64 `json:"prompt_n"`
		Predicted int64 `json:"predicted_n"`
	} `json:"timings"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content content    `json:"content"`
	Refusal string     `json:"refusal"`
	Calls   []fragment `json:"tool_calls"`
	extra
}

func (piece *delta) size() int {
	size := len(piece.Content) + len(piece.Refusal)
	if piece.ReasoningContent != nil {
		size += len(*piece.ReasoningContent)
	}
	for _, detail := range piece.ReasoningDetails {
		size += len(detail["text"]) + len(detail["summary"]) + len(detail["data"])
	}
	for _, f := range piece.Calls {
		size += len(f.ID) + len(f.Function.Name) + len(f.Function.Arguments)
	}
	return size
}

// content is a string or, from Mistral's reasoning models, a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return err
}

type decoder struct {
	origin       wire.Origin
	text         wire.Text
	calls        calls
	reasoning    strings.Builder
	details      reasoningDetails
	extraContent json.RawMessage
	usage, timed llm.Usage
	finish       string
	written      int
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	if data[0] == '[' { // Gemini puts its errors in a list
		return false, wire.StreamError(data)
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if present(c.Error) {
		return false, wire.StreamError(data)
	}
	if u := c.Usage; u != nil {
		d.usage = llm.Usage{Input: u.Prompt, Cached: u.Details.Cached, Output: u.Completion}
	}
	if t := c.Timings; t != nil {
		d.timed = llm.Usage{Input: t.Cached + t.Prompt, Cached: t.Cached, Output: t.Predicted}
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := &c.Choices[0]
	switch {
	case present(choice.Error):
		return false, wire.StreamError(choice.Error)
	case choice.FinishReason == "error":
		return false, wire.StreamError([]byte("the model stopped with an error"))
	case choice.Message != nil && d.text.String() == "" && len(d.calls) == 0:
		d.add(choice.Message)
	default:
		d.add(&choice.Delta)
	}
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	return false, nil
}

func (d *decoder) add(piece *delta) {
	d.written += piece.size()
	d.text.Add(string(piece.Content) + piece.Refusal)
	if piece.ReasoningContent != nil {
		d.reasoning.WriteString(*piece.ReasoningContent)
	}
	for _, detail := range piece.ReasoningDetails {
		d.details.add(detail)
	}
	for _, f := range piece.Calls {
		d.calls.add(f)
	}
	if present(piece.ExtraContent) {
		d.extraContent = piece.ExtraContent
	}
}

func (d *decoder) Whole() bool { return d.finish != "" }

func (d *decoder) Spent() (int, llm.Usage) {
	usage := cmp.Or(d.usage, d.timed)
	usage.Cached = cmp.Or(usage.Cached, d.timed.Cached)
	return d.written, usage
}

func (d *decoder) Response() (llm.Response, error) {
	if strings.HasPrefix(d.finish, "content_filter") {
		return llm.Response{}, wire.ErrFiltered
	}
	reply := llm.Message{Text: d.text.String()}
	for _, c := range d.calls {
		made := llm.Call{ID: c.id, Name: c.name, Input: string(c.input)}
		if c.extra != nil {
			made.Extra = wire.EncodeExtra(d.origin, c.extra)
		}
		reply.Calls = append(reply.Calls, made)
	}
	if d.reasoning.Len() > 0 || d.details != nil || d.extraContent != nil {
		kept := extra{ReasoningDetails: d.details.joined(), ExtraContent: d.extraContent}
		if d.reasoning.Len() > 0 {
			kept.ReasoningContent = new(d.reasoning.String())
		}
		reply.Extra = wire.EncodeExtra(d.origin, kept)
	}
	return wire.Finish(d, reply, d.finish == "length" || d.finish == "model_length")
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
