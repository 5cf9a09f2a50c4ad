package openai

import (
	"testing"

	"bridge/config"
	"bridge/llm/internal/wire"
	"bridge/llm/internal/wiretest"
)

func FuzzAnyReplyCanBeStoredAndSentBack(f *testing.F) {
	f.Add([]byte(`{"choices":[{"delta":{"content":"a\u0000","reasoning_details":[null,{"type":"reasoning.text","text":"a"}]}}]}
{"choices":[{"delta":{"extra_content":"` + "\xff" + `","tool_calls":[{"index":0,"function":{"name":"f","arguments":"\u0000"}}]}}]}`))
	m := newModel(config.LLM{})
	wiretest.FuzzReplies(f, func() wire.Decoder { return &decoder{origin: m.origin} }, m.encode)
}

func FuzzAnyResponseCanBeStoredAndSentBack(f *testing.F) {
	f.Add([]byte(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r","encrypted_content":"\u0000"}}
{"type":"response.output_text.delta","delta":"a\u0000"}
{"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"text":"a\u0000"}]}}
{"type":"response.output_item.done","item":{"type":"function_call","name":"f","arguments":"{"}}
{"type":"response.completed"}`))
	m := newModel(config.LLM{})
	wiretest.FuzzReplies(f, func() wire.Decoder { return &responsesDecoder{origin: m.responsesOrigin} }, m.encodeResponses)
}
