package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"bridge/llm"
	"bridge/llm/internal/wire"
)

type event struct {
	Type    string                `json:"type"`
	Index   int                   `json:"index"`
	Message struct{ Usage usage } `json:"message"`
	Block   *block                `json:"content_block"`
	Delta   struct {
		Text       string `json:"text"`
		Thinking   string `json:"thinking"`
		Signature  string `json:"signature"`
		JSON       string `json:"partial_json"`
		StopReason string `json:"stop_reason"`
	} `json:"delta"`
	Usage usage `json:"usage"`
}

// usage counts are running totals, and Input leaves out what the cache read or wrote.
type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

type partialBlock struct {
	block
	streamed strings.Builder // text, thinking or input, depending on the block's type
}

type decoder struct {
	origin  wire.Origin
	text    wire.Text
	blocks  []*partialBlock
	byIndex map[int]*partialBlock
	usage   usage
	stop    string
	written int
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "message_start":
		d.usage = e.Message.Usage
	case "content_block_start":
		d.start(e.Index, e.Block)
		d.written += len(data)
	case "content_block_delta":
		b := d.byIndex[e.Index]
		if b == nil {
			return false, errors.New("the response continues a block that it did not start")
		}
		b.streamed.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.JSON)
		b.Signature += e.Delta.Signature
		d.text.Add(e.Delta.Text)
		d.written += len(e.Delta.Text) + len(e.Delta.Thinking) + len(e.Delta.JSON) + len(e.Delta.Signature)
	case "message_delta":
		d.stop = cmp.Or(e.Delta.StopReason, d.stop)
		if u := e.Usage; u.Input+u.CacheRead+u.CacheWrite > 0 {
			d.usage.Input = u.Input
			d.usage.CacheRead, d.usage.CacheWrite = cmp.Or(u.CacheRead, d.usage.CacheRead), cmp.Or(u.CacheWrite, d.usage.CacheWrite)
		}
		d.usage.Output = cmp.Or(e.Usage.Output, d.usage.Output)
	case "message_stop":
		return true, nil
	case "error", "": // llama.cpp gives its errors no type
		return false, wire.StreamError(data)
	}
	return false, nil
}

func (d *decoder) start(index int, opening *block) {
	if opening == nil {
		return
	}
	if d.byIndex == nil {
		d.byIndex = map[int]*partialBlock{}
	}
	b := &partialBlock{block: *opening}
	d.blocks = append(d.blocks, b)
	d.byIndex[index] = b
	if b.Thinking != nil {
		b.streamed.WriteString(*b.Thinking)
	}
	b.streamed.WriteString(b.Text)
	d.text.Add(b.Text)
}

func (d *decoder) Whole() bool { return d.stop != "" }

func (d *decoder) Spent() (int, llm.Usage) {
	u := d.usage
	return d.written, llm.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Cached: u.CacheRead, Output: u.Output}
}

func (d *decoder) Response() (llm.Response, error) {
	if d.stop == "refusal" {
		return llm.Response{}, wire.ErrFiltered
	}
	reply := llm.Message{Text: d.text.String()}
	var layout []block
	for _, b := range d.blocks {
		switch streamed := b.streamed.String(); b.Type {
		case "text":
			if strings.TrimSpace(streamed) != "" { // the server refuses a blank block, even its own
				layout = append(layout, block{Type: b.Type, Text: streamed})
			}
		case "thinking":
			layout = append(layout, block{Type: b.Type, Thinking: &streamed, Signature: b.Signature})
		case "redacted_thinking":
			layout = append(layout, block{Type: b.Type, Data: b.Data})
		case "tool_use":
			layout = append(layout, block{Type: b.Type})
			input := cmp.Or(streamed, strings.ToValidUTF8(string(b.Input), "\uFFFD"))
			reply.Calls = append(reply.Calls, llm.Call{ID: b.ID, Name: b.Name, Input: input})
		}
	}
	if slices.ContainsFunc(layout, func(b block) bool { return strings.HasSuffix(b.Type, "thinking") }) {
		reply.Extra = wire.EncodeExtra(d.origin, layout)
	}
	return wire.Finish(d, reply, d.stop == "max_tokens" || d.stop == "model_context_window_exceeded")
}
