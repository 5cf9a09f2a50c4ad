package llm_test

import (
	"reflect"
	"strings"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/model"
	"bridge/llm"
	"bridge/llm/openai"
)

// atResponses returns a model that has been sent to the Responses API by its server.
func atResponses(t *testing.T) (*model.Server, llm.Model) {
	server := model.NewProvider(t, model.OpenAI)
	m := openai.New(config.LLM{BaseURL: server.URL, Model: model.OpenAI.Model})
	req := llm.Request{Tools: []llm.Tool{{Name: "f", Schema: llm.PlainSchema(nil)}}, Messages: hello.Messages}
	if _, err := m.Complete(t.Context(), req, nil); err != nil {
		t.Fatalf("%#v", err)
	}
	return server, m
}

func lastRequest(server *model.Server) model.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

var onlyResponses = reply{404, `{"error":{"message":"This model is only supported in v1/responses and not in v1/chat/completions."}}`}

func itemDone(item string) string {
	return events(`{"type":"response.output_item.done","item":` + item + `}`)
}

func textDelta(text string) string {
	return events(`{"type":"response.output_text.delta","delta":` + quote(text) + `}`)
}

func messageDone(id, phase, text string) string {
	return textDelta(text) + itemDone(`{"type":"message","id":"`+id+`","role":"assistant","phase":"`+phase+
		`","content":[{"type":"output_text","text":`+quote(text)+`}]}`)
}

var completed = events(`{"type":"response.completed","response":{"usage":` +
	`{"input_tokens":10,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}`)

func TestAResponsesItemsGoBackInOrderUnlessItsTextHasChanged(t *testing.T) {
	s := serve(t, onlyResponses, ok(itemDone(`{"type":"reasoning","id":"r","summary":[],"encrypted_content":"E"}`)+
		messageDone("m", "commentary", "Looking.")+messageDone("n", "commentary", "Wait.")+
		itemDone(`{"type":"function_call","id":"fc","call_id":"a","name":"f","arguments":"{}"}`)+completed))
	m := openAI.at(s.url)
	got := complete(t, m)
	if got.Message.Text != "Looking.\n\nWait." || describe(got.Message.Calls) != "f {}" || got.Usage != (llm.Usage{Input: 10, Cached: 4, Output: 2}) {
		t.Fatalf("got %+v", got)
	}
	complete(t, m, got.Message, result("a", "done"))
	wantIn(t, s.last(), `{"type":"reasoning","id":"r","summary":[],"encrypted_content":"E"},`+
		`{"type":"message","id":"m","role":"assistant","phase":"commentary","content":[{"type":"output_text","annotations":[],"text":"Looking."}]},`,
		`"Wait."}]},{"type":"function_call","id":"fc","call_id":"a","name":"f","arguments":"{}"},`+
			`{"type":"function_call_output","call_id":"a","output":"done"}]}`)

	got.Message.Text = "[redacted]"
	if complete(t, m, got.Message, result("a", "done")); strings.Contains(s.last(), "Looking") || strings.Contains(s.last(), `"id"`) {
		t.Errorf("sent %s", s.last())
	}
}

func TestResponsesThatFailOrStopEarly(t *testing.T) {
	incomplete := func(reason string) string {
		return events(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"` + reason + `"}}}`)
	}
	for body, want := range map[string]llm.Fault{
		events(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"No"}}}`): llm.TooLong,
		events(`{"type":"error","error":{"type":"insufficient_quota","message":"No"}}`):                             llm.NoCredit,
		events(`{"type":"error","code":"invalid_prompt","message":"No"}`):                                           llm.Rejected,
		textDelta("So") + incomplete("content_filter"):                                                              llm.Rejected,
		itemDone(`{"type":"function_call","name":"f","arguments":"{"}`) + incomplete("max_output_tokens"):           llm.Empty,
	} {
		wantFault(t, openAI.at(serve(t, onlyResponses, ok(body)).url), want)
	}
	got := complete(t, openAI.at(serve(t, onlyResponses, ok(textDelta("So")+incomplete("max_output_tokens"))).url))
	if !got.Truncated || got.Message.Text != "So" {
		t.Errorf("got %+v", got)
	}
}

func TestAModelThatDoesNotReasonIsNotAskedForItsReasoning(t *testing.T) {
	refusal := reply{400, `{"error":{"message":"Encrypted content is not supported with this model.","param":"include"}}`}
	s := serve(t, onlyResponses, refusal, ok(textDelta("Hi")+completed))
	if complete(t, openAI.at(s.url)); strings.Contains(s.last(), "include") {
		t.Errorf("sent %s", s.last())
	}
}

func TestReasoningThatOpenAICannotDecryptCostsOneRequest(t *testing.T) {
	server, m := atResponses(t)
	stored := complete(t, m).Message
	stored.Extra = []byte(strings.Replace(string(stored.Extra), "sealed", "sealed-with-another-key", 1))
	for range 2 {
		complete(t, m, stored, user("and?"))
	}
	if refusals := server.Refusals(); len(refusals) != 2 || !strings.Contains(refusals[1], "could not be verified") {
		t.Errorf("the server refused with %q", refusals)
	}
}

func TestImagesGoToTheResponsesAPI(t *testing.T) {
	server, m := atResponses(t)
	complete(t, m, llm.Message{Role: llm.User, Text: "look", Images: []llm.Image{{MIME: "image/png", Data: []byte("abc")}}})
	if got := lastRequest(server).Last().Images; !reflect.DeepEqual(got, []model.Image{{MIME: "image/png", Data: []byte("abc")}}) {
		t.Errorf("got %+v", got)
	}
}
