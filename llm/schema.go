package llm

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"bridge/internal/plainjson"
)

// MaxTools is the most tools that a request may offer. OpenAI and Groq refuse more.
const MaxTools = 128

// PlainSchema returns a tool's JSON Schema in the one form that every provider accepts: an object
// with properties, and at each depth only one type, a description, an enum of strings, items,
// properties in their order, and required. Short limits and defaults move into the description.
//
// The result guides the model and cannot validate an input: of a choice of types it keeps one.
func PlainSchema(schema json.RawMessage) json.RawMessage {
	plain := readSchema(schema)
	plain.describeOddNames()
	return json.RawMessage(plainjson.String(plain))
}

// plainSchema is the part of JSON Schema that every provider reads.
type plainSchema struct {
	Type        string       `json:"type"`
	Description string       `json:"description,omitempty"`
	Enum        []string     `json:"enum,omitempty"`
	Items       *plainSchema `json:"items,omitempty"`
	// Properties is nil for an inner object with any keys. Given an empty list, llama-server
	// allows only {}.
	Properties properties `json:"properties,omitzero"`
	Required   []string   `json:"required,omitempty"`
}

type property struct {
	name   string
	schema plainSchema
}

// properties is a JSON object that keeps its order.
type properties []property

func (ps properties) MarshalJSON() ([]byte, error) {
	members := make([]string, len(ps))
	for i, p := range ps {
		members[i] = plainjson.String(p.name) + ":" + plainjson.String(p.schema)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (ps properties) index(name string) int {
	return slices.IndexFunc(ps, func(p property) bool { return p.name == name })
}

// joined returns the properties of both lists, and uses join on those that are in both.
func (ps properties) joined(others properties, join func(a, b plainSchema) plainSchema) properties {
	ps = slices.Clone(ps)
	for _, other := range others {
		if at := ps.index(other.name); at >= 0 {
			ps[at].schema = join(ps[at].schema, other.schema)
		} else {
			ps = append(ps, other)
		}
	}
	return ps
}

// intersection is the schema of a value that must match a and b.
func intersection(a, b plainSchema) plainSchema {
	a.Type, a.Description = cmp.Or(a.Type, b.Type), cmp.Or(a.Description, b.Description)
	if a.Enum == nil {
		a.Enum = b.Enum
	}
	a.Items = cmp.Or(a.Items, b.Items)
	a.Properties = a.Properties.joined(b.Properties, intersection)
	a.Required = slices.Concat(a.Required, b.Required)
	return a
}

// union is the schema of a value that may match a or b. If their types differ, it is a.
func union(a, b plainSchema) plainSchema {
	if a.Type != "" && b.Type != "" && a.Type != b.Type {
		return a
	}
	a.Type, a.Description = cmp.Or(a.Type, b.Type), cmp.Or(a.Description, b.Description)
	if a.Enum != nil && b.Enum != nil {
		a.Enum = slices.Concat(a.Enum, b.Enum)
	} else {
		a.Enum = nil
	}
	if a.Items != nil && b.Items != nil {
		a.Items = new(union(*a.Items, *b.Items))
	}
	a.Items = cmp.Or(a.Items, b.Items)
	a.Properties = a.Properties.joined(b.Properties, union)
	a.Required = slices.DeleteFunc(slices.Clone(a.Required), func(name string) bool {
		return !slices.Contains(b.Required, name)
	})
	return a
}

// normalised gives each depth a type, and only the keywords that belong to that type.
func (s plainSchema) normalised() plainSchema {
	out := plainSchema{Type: s.Type, Description: s.Description}
	switch s.Type {
	case "object":
		for _, p := range s.Properties {
			out.Properties = append(out.Properties, property{p.name, p.schema.normalised()})
			if slices.Contains(s.Required, p.name) {
				out.Required = append(out.Required, p.name)
			}
		}
	case "array":
		out.Items = new(cmp.Or(s.Items, &plainSchema{}).normalised())
	case "", "null", "string":
		out.Type = "string"
		for _, value := range s.Enum {
			if value != "" && !slices.Contains(out.Enum, value) { // Gemini refuses an empty one
				out.Enum = append(out.Enum, value)
			}
		}
	}
	return out
}

// usualName matches the names that Anthropic allows for the outermost properties.
var usualName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// describeOddNames moves the properties whose names Anthropic refuses into the description, where the model still sees them.
func (s *plainSchema) describeOddNames() {
	usual, odd := properties{}, properties{}
	for _, p := range s.Properties {
		if usualName.MatchString(p.name) {
			usual = append(usual, p)
		} else {
			odd = append(odd, p)
		}
	}
	s.Properties = usual
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return usual.index(name) < 0 })
	if len(odd) > 0 {
		s.Description = strings.TrimSpace(s.Description + " More properties: " + plainjson.String(odd))
	}
}
