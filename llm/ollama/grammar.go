package ollama

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"bridge/internal/plainjson"
	"bridge/llm"
)

const (
	callSchema   = `{"properties":{"tool":{"const":%s},"args":%s},"required":["tool","args"]}`
	answerSchema = `{"properties":{"text":{"type":"string"}},"required":["text"]}`
	mostCalls    = 5
)

// stepSchema allows an answer, and calls of the tools that are not barred. Ollama makes a grammar of it.
func stepSchema(req llm.Request) json.RawMessage {
	choices := []string{fmt.Sprintf(callSchema, plainjson.String(answerTool), answerSchema)}
	for _, t := range req.Tools {
		if !t.Barred {
			args := grammarSchema(gjson.ParseBytes(t.Schema), fieldLimits(t, req.Said))
			choices = append(choices, fmt.Sprintf(callSchema, plainjson.String(t.Name), args))
		}
	}
	var definitions string
	if req.Said != nil && len(req.Said.Words) > 0 {
		definitions = `"$defs":{"said":{"type":"string","pattern":` + plainjson.String(wordsPattern(req.Said.Words)) + `}},`
	}
	return fmt.Appendf(nil, `{%s"type":"array","minItems":1,"maxItems":%d,"items":{"anyOf":[%s]}}`,
		definitions, min(len(choices), mostCalls), strings.Join(choices, ","))
}

// fieldLimits returns the schemas that replace those of some of a tool's fields. An empty one removes its field.
func fieldLimits(t llm.Tool, said *llm.Said) map[string]string {
	if said == nil {
		return nil
	}
	replaced := map[string]string{}
	if len(said.Words) > 0 {
		replaced[t.TextField] = `{"$ref":"#/$defs/said"}`
	}
	times := said.Times
	if len(times) == 0 && isRequired(t.Schema, t.TimeField) {
		// With no time at all, the action has the model ask for one.
		times = said.EarlierTimes
		if len(times) == 0 {
			times = []string{""}
		}
	}
	replaced[t.TimeField] = ""
	if len(times) > 0 {
		replaced[t.TimeField] = `{"enum":` + plainjson.String(times) + "}"
	}
	return replaced
}

// wordsPattern returns a pattern for any run of the words, whose first may have a capital letter.
func wordsPattern(words []string) string {
	var choices []string
	for _, word := range words {
		letters := []rune(word)
		for _, first := range []rune{letters[0], unicode.ToUpper(letters[0]), unicode.ToLower(letters[0])} {
			choices = append(choices, regexp.QuoteMeta(string(first)+string(letters[1:])))
		}
	}
	slices.Sort(choices)
	return `^((` + strings.Join(slices.Compact(choices), "|") + `)[,.]?[ ]?)+$`
}

func isRequired(schema json.RawMessage, field string) bool {
	return slices.ContainsFunc(gjson.GetBytes(schema, "required").Array(), func(name gjson.Result) bool { return name.Str == field })
}

// grammarSchema returns a plain schema without its descriptions, which mean nothing to a grammar.
func grammarSchema(schema gjson.Result, replaced map[string]string) string {
	var members []string
	for key, value := range schema.ForEach {
		switch {
		case key.Str == "description", key.Str == "type" && schema.Get("properties").Exists():
		case key.Str == "items":
			members = append(members, key.Raw+":"+grammarSchema(value, nil))
		case key.Str == "properties":
			members = append(members, key.Raw+":"+grammarFields(value, replaced))
		default:
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func grammarFields(properties gjson.Result, replaced map[string]string) string {
	var fields []string
	for name, field := range properties.ForEach {
		schema, isReplaced := replaced[name.Str]
		if !isReplaced {
			schema = grammarSchema(field, nil)
		}
		if schema != "" {
			fields = append(fields, name.Raw+":"+schema)
		}
	}
	return "{" + strings.Join(fields, ",") + "}"
}
