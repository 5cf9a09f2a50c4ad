package llm_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"bridge/llm"
)

func blockStart(index int, block string) string {
	return "event: content_block_start\n" + events(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block))
}

func blockDelta(index int, delta string) string {
	return "event: content_block_delta\n" + events(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta))
}

func stop(reason string) string {
	return events(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`)
}

func toolUse(index int, id string, pieces ...string) string {
	body := blockStart(index, `{"type":"tool_use","id":"`+id+`","name":"f","input":{}}`)
	for _, piece := range pieces {
		body += blockDelta(index, `{"type":"input_json_delta","partial_json":`+quote(piece)+`}`)
	}
	return body
}

var thoughtful = events(`{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":100,"cache_creation_input_tokens":20,"output_tokens":1}}}`) +
	blockStart(0, `{"type":"thinking","thinking":""}`) +
	blockDelta(0, `{"type":"thinking_delta","thinking":" Let "}`) + events(`{"type":"ping"}`) +
	blockDelta(0, `{"type":"thinking_delta","thinking":"me\n"}`) +
	blockDelta(0, `{"type":"signature_delta","signature":"S1"}`) +
	blockStart(1, `{"type":"text","text":""}`) + blockDelta(1, `{"type":"text_delta","text":"Looking."}`) +
	toolUse(2, "a", "", `{"d"`, ":1}") +
	blockStart(3, `{"type":"redacted_thinking","data":"D"}`) +
	blockStart(4, `{"type":"thinking","thinking":""}`) + blockDelta(4, `{"type":"signature_delta","signature":"S2"}`) +
	toolUse(5, "b") + stop("tool_use")

func TestThinkingGoesBackUnchangedAndInOrder(t *testing.T) {
	s := serve(t, ok(thoughtful))
	got := complete(t, claude.at(s.url))
	if got.Message.Text != "Looking." || describe(got.Message.Calls) != `f {"d":1}; f {}` || got.Usage != (llm.Usage{Input: 123, Cached: 100, Output: 7}) {
		t.Fatalf("got %+v", got)
	}
	complete(t, claude.at(s.url), got.Message, result("a", "one"), llm.Message{Role: llm.Result, CallID: "b", Text: "no", Failed: true}, user("and?"))
	wantIn(t, s.last(), `{"role":"assistant","content":[`+
		`{"type":"thinking","thinking":" Let me\n","signature":"S1"},{"type":"text","text":"Looking."},`+
		`{"type":"tool_use","id":"a","name":"f","input":{"d":1}},{"type":"redacted_thinking","data":"D"},`+
		`{"type":"thinking","thinking":"","signature":"S2"},{"type":"tool_use","id":"b","name":"f","input":{}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"one"},`+
		`{"type":"tool_result","tool_use_id":"b","content":"no","is_error":true},{"type":"text","text":"and?"}]}]}`)
}

func TestThinkingThatTheServerNoLongerAcceptsWedgesNothing(t *testing.T) {
	lapsed := reply{400, "{\"error\":{\"type\":\"invalid_request_error\",\"message\":\"Invalid `signature` in `thinking` block\"}}"}
	s := serve(t, ok(thoughtful), lapsed, ok(claude.say("Hi")))
	stored := complete(t, claude.at(s.url)).Message
	complete(t, claude.at(s.url), stored, result("a", "one"), result("b", "two"))
	if strings.Contains(s.last(), "thinking") || !strings.Contains(s.last(), "Looking.") {
		t.Errorf("sent %s", s.last())
	}
}

func TestOverloadHalfwayThroughArgumentsRepeatsTheRequest(t *testing.T) {
	t.Parallel()
	overloaded := "event: error\n" + events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)
	s := serve(t, ok(toolUse(0, "a", `{"d":`)+overloaded), ok(toolUse(0, "b", `{"d":1}`)), ok(toolUse(0, "c", `{"d":2}`)+stop("tool_use")))
	if got := describe(complete(t, claude.at(s.url)).Message.Calls); got != `f {"d":2}` {
		t.Errorf("got %s", got)
	}
}

func TestAStoppedAnswerMakesNoCall(t *testing.T) {
	for reason, want := range map[string]llm.Fault{"max_tokens": llm.Empty, "model_context_window_exceeded": llm.Empty, "refusal": llm.Rejected} {
		s := serve(t, ok(toolUse(0, "a", "{}")+stop(reason)))
		if wantFault(t, claude.at(s.url), want); len(s.requests()) != 1 {
			t.Errorf("%s was retried", reason)
		}
	}
}

func TestThePromptIsCached(t *testing.T) {
	s := serve(t, ok(claude.say("Hi")))
	request := llm.Request{System: "Be brief.", Tools: []llm.Tool{{Name: "f", Schema: json.RawMessage(`{"type": "object"}`)}}, Messages: hello.Messages}
	if _, err := claude.at(s.url).Complete(t.Context(), request, nil); err != nil {
		t.Fatal(err)
	}
	wantIn(t, s.last(), `"cache_control":{"type":"ephemeral"},"tools":[{"name":"f","input_schema":{"type":"object"}}]`,
		`"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}]`)
	if s.header.Get("X-Api-Key") != key || s.header.Get("Anthropic-Version") == "" {
		t.Errorf("headers: %v", s.header)
	}
}
