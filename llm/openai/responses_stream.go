package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"bridge/llm"
	"bridge/llm/internal/wire"
)

// betweenMessages separates the messages of one response, such as a remark and the final answer.
const betweenMessages = "\n\n"

type responsesEvent struct {
	Type     string `json:"type"`
	Delta    string `json:"delta"`
	Item     item   `json:"item"`
	Response struct {
		Output     []item                  `json:"output"`
		Error      json.RawMessage         `json:"error"`
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int64 `json:"input_tokens"`
			Output  int64 `json:"output_tokens"`
			Details struct {
				Cached int64 `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// responsesDecoder takes text as it streams, and all else from the finished items.
type responsesDecoder struct {
	origin wire.Origin
	text   wire.Text
	items  []item
	// end is the last event. Its Type is empty until that has come.
	end responsesEvent
	// streamed and finished count the same reply in bytes: by its pieces, and by its items.
	streamed, finished int
}

func (d *responsesDecoder) Event(data []byte) (last bool, err error) {
	var e responsesEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	d.streamed += len(e.Delta)
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.text.Add(e.Delta)
	case "response.output_item.done":
		d.finished += len(data)
		d.items = append(d.items, e.Item)
		if e.Item.Type == "message" {
			d.text.Add(betweenMessages)
		}
	case "response.completed", "response.incomplete":
		d.end = e
		if d.items == nil { // a gateway may give them only here
			d.items = e.Response.Output
		}
		return true, nil
	case "response.failed":
		return false, wire.StreamError(e.Response.Error)
	case "error", "":
		return false, wire.StreamError(data)
	}
	return false, nil
}

func (d *responsesDecoder) Whole() bool { return d.end.Type != "" }

func (d *responsesDecoder) Spent() (written int, reported llm.Usage) {
	usage := d.end.Response.Usage
	return max(d.streamed, d.finished), llm.Usage{Input: usage.Input, Cached: usage.Details.Cached, Output: usage.Output}
}

func (d *responsesDecoder) Response() (llm.Response, error) {
	reason := d.end.Response.Incomplete.Reason
	if reason == "content_filter" {
		return llm.Response{}, wire.ErrFiltered
	}
	reply := llm.Message{Text: cmp.Or(d.text.String(), visibleText(d.items))}
	for _, it := range d.items {
		if it.Type == "function_call" {
			reply.Calls = append(reply.Calls, llm.Call{ID: it.CallID, Name: it.Name, Input: it.Arguments})
		}
	}
	if kept := toSendBack(d.items); kept != nil {
		reply.Extra = wire.EncodeExtra(d.origin, kept)
	}
	return wire.Finish(d, reply, reason != "")
}

// toSendBack returns the items as a later request needs them, or nil if the text and the calls are enough. The server wants a
// reasoning item and the one after it together, with their ids.
func toSendBack(items []item) (kept []item) {
	needed := false
	for _, it := range items {
		switch it.Type {
		case "reasoning":
			if it.Encrypted == "" {
				return nil // the server has not stored it either
			}
			kept = append(kept, item{Type: it.Type, ID: it.ID, Summary: []part{}, Encrypted: it.Encrypted})
		case "message":
			it.Content = outputText(it.text())
			if it.text() == "" {
				return nil
			}
			kept = append(kept, it)
		case "function_call":
			kept = append(kept, item{Type: it.Type, ID: it.ID})
		}
		needed = needed || it.Encrypted != "" || it.Phase != ""
	}
	if !needed {
		return nil
	}
	return kept
}

func (it item) text() string {
	var text strings.Builder
	for _, p := range it.Content {
		text.WriteString(p.Text + p.Refusal)
	}
	return text.String()
}

func visibleText(items []item) string {
	var text wire.Text
	for _, it := range items {
		if it.Type == "message" {
			text.Add(it.text() + betweenMessages)
		}
	}
	return text.String()
}
