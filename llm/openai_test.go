package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/openai"
)

func deltas(each ...string) (body string) {
	for _, delta := range each {
		body += events(`{"choices":[{"delta":` + delta + `}]}`)
	}
	return body
}

func finish(reason string) string {
	return events(`{"choices":[{"delta":{},"finish_reason":"`+reason+`"}]}`, "[DONE]")
}

// piece is a delta with a fragment of a call. An index below zero is left out.
func piece(index int, id, name, arguments string) string {
	position := ""
	if index >= 0 {
		position = fmt.Sprintf(`"index":%d,`, index)
	}
	return fmt.Sprintf(`{"content":null,"tool_calls":[{%s"id":%q,"function":{"name":%q,"arguments":%s}}]}`, position, id, name, quote(arguments))
}

func TestCallsAreAssembledAsEachServerSendsThem(t *testing.T) {
	const one, two = `{"d":1}`, `{"d":2}`
	const intersection = "f " + one + "; f " + two
	for name, c := range map[string]struct {
		deltas []string
		want   string
	}{
		"interleaved by index":   {[]string{piece(0, "a", "f", ""), piece(1, "b", "f", `{"d"`), piece(0, "", "", one), piece(1, "", "", ":2}")}, intersection},
		"one index, two ids":     {[]string{piece(0, "a", "f", one), piece(0, "b", "f", two)}, intersection},
		"one id, two indexes":    {[]string{piece(0, "a", "f", one), piece(1, "a", "f", two)}, intersection},
		"no index and no id":     {[]string{piece(-1, "", "f", one), piece(-1, "", "f", two)}, intersection},
		"a stuck index, no name": {[]string{piece(0, "", "f", one), piece(0, "", "", two)}, intersection},
		"equal calls, two ids":   {[]string{piece(0, "a", "f", one), piece(0, "b", "f", one)}, "f " + one + "; f " + one},
		"a name in pieces":       {[]string{piece(0, "a", "read_", ""), piece(0, "", "file", one)}, "read_file " + one},
		"id and name repeated":   {[]string{piece(0, "a", "f", `{"d":`), piece(0, "a", "f", "1}")}, "f " + one},
		"the whole call again":   {[]string{piece(0, "a", "f", one), piece(0, "a", "f", one)}, "f " + one},
		"a placeholder first":    {[]string{piece(0, "a", "f", "{}"), piece(0, "", "", one)}, "f " + one},
		"a brace in a string":    {[]string{piece(0, "a", "f", `{"d":"{}`), piece(0, "", "", `{}"}`)}, `f {"d":"{}{}"}`},
		"no arguments":           {[]string{piece(0, "a", "f", "")}, "f {}"},
		"bad arguments":          {[]string{piece(0, "a", "f", `{"d":`)}, `f {"d":`},
		"arguments as an object": {[]string{`{"tool_calls":[{"function":{"name":"f","arguments":{"d":1}}}]}`}, "f " + one},
	} {
		t.Run(name, func(t *testing.T) {
			calls := complete(t, openAI.at(serve(t, ok(deltas(c.deltas...)+finish("stop"))).url)).Message.Calls
			if got := describe(calls); got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
			if calls[0].ID == "" || len(calls) == 2 && (calls[1].ID == "" || calls[1].ID == calls[0].ID) {
				t.Errorf("bad ids in %+v", calls)
			}
		})
	}
}

func TestTextAndUsageAreReadAsEachServerSendsThem(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":10,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}`
	text := deltas(`{"role":"assistant","content":null,"reasoning":"hm"}`, `{"content":"Hi"}`)
	for name, body := range map[string]string{
		"usage with no choices": text + events(`{"choices":[],`+usage+`}`, "[DONE]"),
		"timings and no DONE":   text + events(`{"choices":[{"delta":{},"finish_reason":"stop"}],"timings":{"cache_n":4,"prompt_n":6,"predicted_n":2}}`),
		"comments and CRLF":     strings.ReplaceAll(": PROCESSING\n\n"+text+"data:{\ndata:"+usage+"}\n\n"+finish("stop"), "\n", "\r\n"),
		"content in parts":      deltas(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hi"}]}`) + events(`{`+usage+`}`, "[DONE]"),
		"no streaming":          `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],` + usage + `}`,
	} {
		got := complete(t, openAI.at(serve(t, ok(body)).url))
		if got.Message.Text != "Hi" || got.Message.Role != llm.Assistant || got.Usage != (llm.Usage{Input: 10, Cached: 4, Output: 2}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACallOnABrokenStreamIsDroppedAndTheRequestRepeated(t *testing.T) {
	t.Parallel()
	partial := deltas(piece(0, "a", "delete", `{"path":"a"}`))
	s := serve(t, ok(partial), ok(partial+events(`{"error":{"code":502,"message":"gone"}}`, "[DONE]")), ok(openAI.say("Hi")))
	if got := complete(t, openAI.at(s.url)).Message; got.Text != "Hi" || got.Calls != nil || s.last() != s.requests()[0] {
		t.Errorf("got %+v after %q", got, s.requests())
	}
}

func TestTheOutputLimitKeepsTextAndDropsCalls(t *testing.T) {
	call := deltas(piece(0, "a", "f", "{}"))
	got := complete(t, openAI.at(serve(t, ok(deltas(`{"content":"So"}`)+call+finish("length"))).url))
	if !got.Truncated || got.Message.Text != "So" || got.Message.Calls != nil {
		t.Errorf("got %+v", got)
	}
	wantFault(t, openAI.at(serve(t, ok(call+finish("length"))).url), llm.Empty)
	wantFault(t, openAI.at(serve(t, ok(call+finish("content_filter"))).url), llm.Rejected)
}

func TestExtrasGoBackOnlyToTheModelThatWroteThem(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"sig"}}`
	s := serve(t, ok(deltas(
		`{"reasoning_content":"Let ","reasoning_details":[{"type":"reasoning.text","text":"Let ","index":0,"signature":"","novel":[1]}]}`,
		`{"reasoning_content":"me\u0000","reasoning_details":[{"type":"reasoning.text","text":"me","index":0}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D","index":0}]}`,
		`{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"},`+signature+`}]}`,
	)+finish("stop")))
	stored := complete(t, openAI.at(s.url)).Message
	if strings.Contains(strings.ReplaceAll(string(stored.Extra), `\\`, ""), `\u0000`) {
		t.Errorf("jsonb would refuse %s", stored.Extra)
	}

	complete(t, openAI.at(s.url), stored, result("a", "done"))
	wantIn(t, s.last(), signature, `"reasoning_content":"Let me\u0000"`,
		`[{"index":0,"novel":[1],"signature":"S","text":"Let me","type":"reasoning.text"},{"data":"D","index":0,"type":"reasoning.encrypted"}]`)

	complete(t, openai.New(config.LLM{BaseURL: s.url, Model: "other"}), stored, result("a", "done"))
	if strings.Contains(s.last(), "reasoning") || strings.Contains(s.last(), "signature") {
		t.Errorf("another model got %s", s.last())
	}
	complete(t, openai.New(config.LLM{BaseURL: s.url, Model: "gemini-3-flash"}), stored, result("a", "done"))
	wantIn(t, s.last(), `"thought_signature":"skip_thought_signature_validator"`)
}

func TestAServerThatDemandsAlternationGetsAPlainHistory(t *testing.T) {
	s := serve(t, reply{400, `{"message":"Unexpected role 'user' after role 'tool'"}`}, ok(openAI.say("Hi")))
	failed := llm.Message{Role: llm.Result, CallID: "a", Text: "no such file", Failed: true}
	model := openAI.at(s.url)
	for range 2 {
		complete(t, model, llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "f", Input: "{}"}}}, failed, user("and?"))
	}
	wantIn(t, s.requests()[0], `"tool_call_id":"a","content":"Error: no such file"},{"role":"user"`)
	wantIn(t, s.last(), `file"},{"role":"assistant","content":"Noted."},{"role":"user"`)
}

func TestReasoningIsTurnedOffWhereAModelNeedsTheResponsesAPIAndTheGatewayLacksIt(t *testing.T) {
	advice := reply{400, `{"error":{"message":"To use function tools, use /v1/responses or set reasoning_effort to 'none'."}}`}
	s := serve(t, advice, reply{404, ""}, ok(openAI.say("Hi")))
	model := openAI.at(s.url)
	for range 2 {
		if _, err := model.Complete(t.Context(), llm.Request{Tools: []llm.Tool{{Name: "f"}}, Messages: hello.Messages}, nil); err != nil {
			t.Fatal(err)
		}
		wantIn(t, s.last(), `"reasoning_effort":"none"`)
	}
	if sent := s.requests(); len(sent) != 4 || strings.Contains(sent[0], "reasoning_effort") || !strings.Contains(sent[1], `"input":`) {
		t.Errorf("sent %q", sent)
	}
}

func TestCacheMarksGoOnlyToClaudeAndOnlyWhileTheyAreTaken(t *testing.T) {
	s := serve(t, ok(openAI.say("Hi")), reply{400, `{"error":{"message":"Unknown parameter: 'cache_control'"}}`}, ok(openAI.say("Hi")))
	complete(t, openAI.at(s.url))
	claude := openai.New(config.LLM{BaseURL: s.url, Model: "anthropic/claude-sonnet-5"})
	complete(t, claude)
	complete(t, claude)
	for i, body := range s.requests() {
		if strings.Contains(body, "cache_control") != (i == 1) {
			t.Errorf("request %d is %s", i, body)
		}
	}
}
