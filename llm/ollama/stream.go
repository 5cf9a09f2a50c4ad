package ollama

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/llm"
	"bridge/llm/internal/wire"
)

type event struct {
	Message message `json:"message"`
	Done    bool    `json:"done"`
	Reason  string  `json:"done_reason"`
	Input   int64   `json:"prompt_eval_count"`
	Output  int64   `json:"eval_count"`
	Error   string  `json:"error"`
}

type decoder struct {
	origin      wire.Origin
	usesGrammar bool
	text        wire.Text
	// step is what a small model has written so far. shown counts the bytes of its answer that were added to text.
	step     strings.Builder
	shown    int
	thinking strings.Builder
	calls    []llm.Call
	last     event
	written  int
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Error != "" {
		return false, wire.StreamError(data)
	}
	d.last = e
	d.written += len(e.Message.Content) + len(e.Message.Thinking)
	d.thinking.WriteString(e.Message.Thinking)
	for _, c := range e.Message.Calls {
		d.calls = append(d.calls, llm.Call{Name: c.Function.Name, Input: string(c.Function.Arguments)})
		d.written += len(c.Function.Name) + len(c.Function.Arguments)
	}
	if !d.usesGrammar {
		d.text.Add(e.Message.Content)
		return e.Done, nil
	}
	d.step.WriteString(e.Message.Content)
	if answer := answerSoFar(d.step.String()); len(answer) > d.shown {
		d.text.Add(answer[d.shown:])
		d.shown = len(answer)
	}
	return e.Done, nil
}

func (d *decoder) Whole() bool { return d.last.Done }

func (d *decoder) Spent() (int, llm.Usage) {
	return d.written, llm.Usage{Input: d.last.Input, Output: d.last.Output}
}

func (d *decoder) Response() (llm.Response, error) {
	var calls []struct {
		Tool string
		Args json.RawMessage
	}
	written := strings.TrimSpace(d.step.String())
	if json.Unmarshal([]byte(written), &calls) != nil && d.shown == 0 && d.last.Reason != "length" {
		d.text.Add(written) // some of Ollama's engines ignore the grammar
	}
	for i, c := range calls {
		made := llm.Call{Name: c.Tool, Input: gjson.GetBytes(c.Args, "@ugly").Raw}
		switch {
		case c.Tool == answerTool && i > 0:
			d.text.Add("\n\n" + gjson.GetBytes(c.Args, "text").Str)
		case c.Tool != answerTool && !slices.ContainsFunc(d.calls, made.Same):
			d.calls = append(d.calls, made)
		}
	}
	reply := llm.Message{Text: d.text.String(), Calls: d.calls}
	if d.thinking.Len() > 0 {
		reply.Extra = wire.EncodeExtra(d.origin, d.thinking.String())
	}
	return wire.Finish(d, reply, d.last.Reason == "length")
}
