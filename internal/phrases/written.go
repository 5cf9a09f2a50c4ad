package phrases

import (
	"encoding/json"
	"regexp"
	"strings"

	"bridge/internal/lazy"

	"github.com/tidwall/gjson"
)

// WrittenCall is a call that a model has put into the text of its answer.
type WrittenCall struct{ Name, Input string }

// StandsIn reports whether a text has the call's name as a call is written, and not only in prose.
func (c WrittenCall) StandsIn(text string) bool {
	name := regexp.QuoteMeta(c.Name)
	asCall := regexp.MustCompile(`(?:["=]|\]\s*)` + name + `\b|` + name + `\s*[({:]`)
	return strings.Contains(text, c.Name) && asCall.MatchString(text)
}

// callTag matches code, which is passed over, or captures a tag with which some model's calls begin.
var callTag = lazy.Regexp("(?s)```.*?(?:```|$)|`[^`\n]*`|" +
	`(<\|?(?:tool_calls?|function_calls?|tool_call_start|python_tag)\|?>|\[TOOL_CALLS\]|<function=|<invoke name=)`)

// BeforeCalls returns an answer up to its first tagged call.
func BeforeCalls(answer string) string {
	if !strings.ContainsAny(answer, "<[") {
		return answer
	}
	for _, at := range callTag().FindAllStringSubmatchIndex(answer, -1) {
		if at[2] >= 0 {
			return answer[:at[2]]
		}
	}
	return answer
}

// callStart matches a call in XML with its body, a call in Mistral's form, or the start of JSON.
var callStart = lazy.Regexp(`(?s)<(?:function=|invoke name=)"?([\w.-]+)"?>(.*?)(?:</(?:function|invoke)>|$)` +
	`|\[TOOL_CALLS\]\s*([\w.-]+)\s*(?:\[ARGS\])?\s*\{|\{`)

var parameter = lazy.Regexp(`(?s)<parameter(?:=| name=)"?([\w-]+)"?>\n?(.*?)\n?</parameter>`)

// WrittenCalls returns the calls in an answer, and the text before them. They follow a tag, or else
// are all of the answer and name a known tool. attempted is also true if a call cannot be read.
func WrittenCalls(answer string, known func(name string) bool) (text string, calls []WrittenCall, attempted bool) {
	if text = BeforeCalls(answer); text != answer {
		return strings.TrimSpace(text), readCalls(answer[len(text):]), true
	}
	bare := strings.TrimSuffix(strings.TrimSpace(answer), "```")
	bare = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(bare, "```"), "json"))
	if name, input, ok := strings.Cut(bare, "{"); ok && known(strings.Trim(name, "( :\n")) {
		if input = "{" + strings.TrimSuffix(input, ")"); json.Valid([]byte(input)) {
			return "", []WrittenCall{{strings.Trim(name, "( :\n"), input}}, true
		}
	}
	if !json.Valid([]byte(bare)) {
		if strings.HasPrefix(bare, "{") && known(callInJSON(gjson.Parse(bare)).Name) {
			return "", nil, true // It has been cut off, or is broken.
		}
		return answer, nil, false
	}
	if calls = readCalls(bare); len(calls) == 0 || !known(calls[0].Name) {
		return answer, nil, false
	}
	return "", calls, true
}

// readCalls returns none if any cannot be read, since the others may count on it.
func readCalls(text string) (calls []WrittenCall) {
	for {
		at := callStart().FindStringSubmatchIndex(text)
		if at == nil {
			return calls
		}
		if at[2] >= 0 {
			calls = append(calls, WrittenCall{text[at[2]:at[3]], inputInXML(text[at[4]:at[5]])})
			text = text[at[1]:]
			continue
		}
		var object json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(text[at[1]-1:]))
		if decoder.Decode(&object) != nil {
			return nil
		}
		call := callInJSON(gjson.ParseBytes(object))
		if at[6] >= 0 {
			call = WrittenCall{text[at[6]:at[7]], string(object)}
		}
		if call.Name == "" {
			return nil
		}
		calls, text = append(calls, call), text[at[1]-1+int(decoder.InputOffset()):]
	}
}

func inputInXML(body string) string {
	if body = strings.TrimSpace(body); strings.HasPrefix(body, "{") {
		return body
	}
	fields := map[string]string{}
	for _, found := range parameter().FindAllStringSubmatch(body, -1) {
		fields[found[1]] = found[2]
	}
	input, _ := json.Marshal(fields) // strings always encode
	return string(input)
}

func callInJSON(object gjson.Result) WrittenCall {
	if inner := object.Get("function"); inner.IsObject() {
		object = inner
	}
	call := WrittenCall{Input: "{}"}
	for key, value := range object.ForEach {
		switch key.Str {
		case "name", "tool", "function", "tool_name":
			call.Name = value.Str
		case "arguments", "parameters", "args", "input":
			call.Input = value.Raw
		case "type", "id":
		default:
			return WrittenCall{} // data that only happens to have a name
		}
	}
	return call
}
