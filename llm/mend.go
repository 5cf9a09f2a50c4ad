package llm

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// MendInput returns the input that a model plainly meant: 5 for "5", a list for its one item, and no
// optional field for null. A value with no clear meaning stays, for the gate to refuse.
func MendInput(input string, schema *jsonschema.Schema) string {
	if !json.Valid([]byte(input)) {
		return input
	}
	return mendValue(gjson.Parse(input), schema)
}

func mendValue(value gjson.Result, schema *jsonschema.Schema) string {
	if schema == nil {
		return value.Raw
	}
	switch inner := within(value); onlyType(schema) {
	case "object":
		if inner.IsObject() {
			return mendObject(inner, schema)
		}
	case "array":
		if inner.IsArray() {
			return mendArray(inner.Array(), schema.Items)
		} else if value.Type != gjson.Null {
			return mendArray([]gjson.Result{value}, schema.Items)
		}
	case "string":
		if value.Type == gjson.Number {
			return strconv.Quote(value.Raw)
		} else if items := value.Array(); value.IsArray() && len(items) == 1 {
			return mendValue(items[0], schema)
		}
	case "integer":
		if inner.Type == gjson.Number && inner.Num == math.Trunc(inner.Num) && math.Abs(inner.Num) < 1<<53 {
			return strconv.FormatInt(int64(inner.Num), 10)
		}
	case "number":
		if inner.Type == gjson.Number {
			return inner.Raw
		}
	case "boolean":
		if word := strings.ToLower(value.Str); word == "true" || word == "false" {
			return word
		}
	}
	return value.Raw
}

// within returns the JSON that a string holds, or else the value itself.
func within(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && json.Valid([]byte(value.Str)) {
		return gjson.Parse(value.Str)
	}
	return value
}

// onlyType is empty for a schema that allows several types besides null.
func onlyType(schema *jsonschema.Schema) string {
	types := slices.DeleteFunc(slices.Clone(schema.Types), func(t string) bool { return t == "null" })
	if len(types) == 1 {
		return types[0]
	}
	return schema.Type
}

func mendArray(items []gjson.Result, schema *jsonschema.Schema) string {
	mended := make([]string, len(items))
	for i, item := range items {
		mended[i] = mendValue(item, schema)
	}
	return "[" + strings.Join(mended, ",") + "]"
}

func mendObject(object gjson.Result, schema *jsonschema.Schema) string {
	var members []string
	for key, value := range object.ForEach {
		name := fieldNamed(key.Str, schema)
		field := schema.Properties[name]
		if field != nil && !slices.Contains(schema.Required, name) && standsForNothing(value, field) {
			continue
		}
		quoted, _ := json.Marshal(name) // A string always encodes.
		members = append(members, string(quoted)+":"+mendValue(value, field))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// fieldNamed forgives another letter case.
func fieldNamed(written string, schema *jsonschema.Schema) string {
	if schema.Properties[written] == nil {
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if strings.EqualFold(name, written) {
				return name
			}
		}
	}
	return written
}

// standsForNothing leaves a null that the schema allows, since a server may give it a meaning.
func standsForNothing(value gjson.Result, field *jsonschema.Schema) bool {
	switch kind := onlyType(field); {
	case kind == "":
		return false
	case value.Type == gjson.Null:
		return !slices.Contains(field.Types, "null")
	default:
		return value.Raw == `""` && kind != "string" && kind != "array"
	}
}
