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
