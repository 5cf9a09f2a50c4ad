package openai

import (
	"testing"

	"bridge/agent/llm/internal/wire"
	"bridge/agent/llm/internal/wiretest"
	"bridge/config"
)

func FuzzAnyReplyCanBeStoredAndSentBack(f *testing.F) {
	f.Add([]byte(`{"choices":[{"delta":{"content":"a\u0000","reasoning_details":[null,{"type":"reasoning.text","text":"a"}]}}]}
{"choices":[{"delta":{"extra_content":"` + "\xff" + `","tool_calls":[{"index":0,"function":{"name":"f","arguments":"\u0000"}}]}}]}`))
	m := newModel(config.LLM{})
	wiretest.FuzzReplies(f, func() wire.Decoder { return &decoder{origin: m.origin} }, m.encode)
}
