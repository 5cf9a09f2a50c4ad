package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// fragment is a streamed piece of a tool call.
type fragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// arguments is JSON in a string or, from some llama.cpp builds, the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(strings.ToValidUTF8(string(data), "\uFFFD"))
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

type partialCall struct {
	index    *int
	id, name string
	input    []byte
	extra    json.RawMessage
}

// calls assembles tool calls from fragments. Servers differ in whether a fragment has an id, an index or both.
type calls []*partialCall

func (cs *calls) add(f fragment) {
	name, input := f.Function.Name, string(f.Function.Arguments)
	c := cs.find(f)
	switch {
	case c == nil:
		c = cs.start(f, name)
	case !c.endsBefore(name, input):
		if name != c.name { // some servers repeat the name, and others send it in pieces
			c.name += name
		}
	case name == "" && string(c.input) == "{}": // a placeholder, and now the arguments
		c.input = nil
	case cmp.Or(name, c.name) == c.name && input == string(c.input): // the whole call again
		input = ""
	default:
		c = cs.start(f, cmp.Or(name, c.name))
	}
	c.input = append(c.input, input...)
	if present(f.ExtraContent) {
		c.extra = f.ExtraContent
	}
}

// find returns the latest call that agrees with whichever of id and index the fragment has.
func (cs calls) find(f fragment) *partialCall {
	for _, c := range slices.Backward(cs) {
		if (f.ID == "" || f.ID == c.id) && (f.Index == nil || c.index == nil || *f.Index == *c.index) {
			return c
		}
	}
	return nil
}

func (cs *calls) start(f fragment, name string) *partialCall {
	c := &partialCall{index: f.Index, id: f.ID, name: name}
	*cs = append(*cs, c)
	return c
}

// endsBefore reports whether the call is whole, and the given pieces begin another.
func (c *partialCall) endsBefore(name, input string) bool {
	begins := name != "" && name != c.name || strings.HasPrefix(strings.TrimSpace(input), "{")
	return begins && bytes.HasSuffix(bytes.TrimSpace(c.input), []byte("}")) && json.Valid(c.input)
}

// reasoningDetail is one of OpenRouter's reasoning blocks. Its fields depend on the model, and
// all must go back, known or not.
type reasoningDetail map[string]json.RawMessage

// streamedFields names, by the JSON of a block's type, the field that is streamed in pieces.
var streamedFields = map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}

func (d reasoningDetail) streamedField() string { return streamedFields[string(d["type"])] }

func (d reasoningDetail) has(field string) bool { return present(d[field]) && string(d[field]) != `""` }

type partialDetail struct {
	fields       reasoningDetail
	streamedText strings.Builder
}

// reasoningDetails joins the pieces of each block, since a signature covers the whole text.
type reasoningDetails []*partialDetail

func (ds *reasoningDetails) add(piece reasoningDetail) {
	if len(*ds) == 0 || !(*ds)[len(*ds)-1].continuedBy(piece) {
		*ds = append(*ds, &partialDetail{fields: reasoningDetail{}})
	}
	last := (*ds)[len(*ds)-1]
	for field, value := range piece {
		if !last.fields.has(field) {
			last.fields[field] = value
		}
	}
	var streamedText string
	if field := piece.streamedField(); field != "" && json.Unmarshal(piece[field], &streamedText) == nil {
		last.streamedText.WriteString(streamedText)
	}
}

func (d *partialDetail) continuedBy(piece reasoningDetail) bool {
	field := piece.streamedField()
	return field != "" && field == d.fields.streamedField() && string(piece["index"]) == string(d.fields["index"]) &&
		!d.fields.has("signature")
}

func (ds reasoningDetails) joined() (blocks []reasoningDetail) {
	for _, d := range ds {
		if d.streamedText.Len() > 0 {
			d.fields[d.fields.streamedField()], _ = json.Marshal(d.streamedText.String())
		}
		blocks = append(blocks, d.fields)
	}
	return blocks
}
