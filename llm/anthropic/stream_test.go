package anthropic

import (
	"testing"

	"bridge/config"
	"bridge/llm/internal/wire"
	"bridge/llm/internal/wiretest"
)

func FuzzAnyReplyCanBeStoredAndSentBack(f *testing.F) {
	f.Add([]byte(`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"\u0000"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"f","input":{}}}
{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\u0000","text":"a"}}`))
	m := newModel(config.LLM{})
	wiretest.FuzzReplies(f, func() wire.Decoder { return &decoder{origin: m.origin} }, m.encode)
}
