package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A schemaRule is one provider's check of a tool's JSON Schema.
type schemaRule func(schema []byte) error

var allSchemaRules = []schemaRule{objectWithProperties, arraysWithItems, geminiSubset, anthropicTop, makesAGrammar}

// CheckSchema returns the first objection that any provider has to a tool's schema.
func CheckSchema(schema []byte) error {
	for _, rule := range allSchemaRules {
		if err := rule(schema); err != nil {
			return err
		}
	}
	return nil
}

// keywords is one level of a schema.
type keywords map[string]json.RawMessage

func keywordsOf(schema []byte) (k keywords) {
	_ = json.Unmarshal(schema, &k) // true and false have none
	return k
}

func (k keywords) is(kind string) bool { return string(k["type"]) == `"`+kind+`"` }

// eachInner applies a rule to the schemas of the properties and the items.
func (k keywords) eachInner(rule schemaRule) error {
	inner := slices.Collect(maps.Values(keywordsOf(k["properties"])))
	if k["items"] != nil {
		inner = append(inner, k["items"])
	}
	for _, schema := range inner {
		if err := rule(schema); err != nil {
			return err
		}
	}
	return nil
}

// objectWithProperties is the rule of OpenAI, Groq, DeepSeek and LM Studio.
func objectWithProperties(schema []byte) error {
	top := keywordsOf(schema)
	if !top.is("object") {
		return errors.New(`schema must be a JSON Schema of 'type: "object"'`)
	}
	if keywordsOf(top["properties"]) == nil {
		return errors.New("object schema missing properties")
	}
	return nil
}

// arraysWithItems is OpenAI's rule.
func arraysWithItems(schema []byte) error {
	level := keywordsOf(schema)
	if level.is("array") && level["items"] == nil {
		return errors.New("array schema missing items")
	}
	return level.eachInner(arraysWithItems)
}

// makesAGrammar is llama-server's rule.
func makesAGrammar(schema []byte) error {
	level := keywordsOf(schema)
	var pattern string
	hasPattern := json.Unmarshal(level["pattern"], &pattern) == nil
	if hasPattern && (!strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$")) {
		return errors.New("JSON schema conversion failed: Pattern must start with '^' and end with '$'")
	}
	return level.eachInner(makesAGrammar)
}

var propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// anthropicTop is Anthropic's rule. It looks only at the outermost level.
func anthropicTop(schema []byte) error {
	top := keywordsOf(schema)
	if !top.is("object") {
		return errors.New("input_schema.type: Input should be 'object'")
	}
	if top["anyOf"] != nil || top["oneOf"] != nil || top["allOf"] != nil {
		return errors.New("input_schema does not support oneOf, allOf, or anyOf at the top level")
	}
	for name := range keywordsOf(top["properties"]) {
		if !propertyKey.MatchString(name) {
			return fmt.Errorf("input_schema.properties: Property keys should match pattern '%s'", propertyKey)
		}
	}
	return nil
}

// geminiSchema is the subset of OpenAPI that Gemini reads. It refuses any other keyword.
type geminiSchema struct {
	Type, Format, Title, Description, Pattern string
	Nullable                                  bool
	Enum, Required                            []string
	Items                                     *geminiSchema
	Properties                                map[string]geminiSchema
	Minimum, Maximum                          float64
	MinItems, MaxItems, MinLength, MaxLength  int64
	Default                                   json.RawMessage
}

const geminiDepth = 32

var (
	geminiTypes   = []string{"string", "integer", "number", "boolean", "array", "object"}
	geminiFormats = []string{"", "enum", "date-time"}
)

// geminiSubset is Gemini's rule.
func geminiSubset(schema []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.DisallowUnknownFields()
	var top geminiSchema
	if err := decoder.Decode(&top); err != nil {
		return fmt.Errorf("invalid JSON payload received: %w", err)
	}
	return top.check("parameters", 1)
}

func (s geminiSchema) check(path string, depth int) error {
	undefined := func(name string) bool {
		_, defined := s.Properties[name]
		return !defined
	}
	for _, rule := range []struct {
		broken    bool
		objection string
	}{
		{depth > geminiDepth, ": exceeds the maximum nesting depth"},
		{!slices.Contains(geminiTypes, s.Type), ".type: invalid value"},
		{s.Type == "array" && s.Items == nil, ".items: missing field"},
		{s.Type != "array" && s.Items != nil, ".items: only allowed for ARRAY type"},
		{s.Type != "object" && s.Properties != nil, ".properties: only allowed for OBJECT type"},
		{s.Type != "string" && s.Enum != nil, ".enum: only allowed for STRING type"},
		{slices.Contains(s.Enum, ""), ".enum: cannot be empty"},
		{s.Type == "string" && !slices.Contains(geminiFormats, s.Format), ".format: not supported"},
		{slices.ContainsFunc(s.Required, undefined), ".required: property is not defined"},
	} {
		if rule.broken {
			return errors.New(path + rule.objection)
		}
	}
	for name, inner := range s.Properties {
		if err := inner.check(path+".properties["+name+"]", depth+1); err != nil {
			return err
		}
	}
	if s.Items != nil {
		return s.Items.check(path+".items", depth+1)
	}
	return nil
}
