package llm_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"bridge/agent/llm"
)

func FuzzAnyReplyCanBeStoredAndSentBack(f *testing.F) {
	f.Add(thoughtful)
	f.Add(openAI.say("a\x00", "<think>"))
	f.Add(deltas(piece(0, "", "f", "\x00"), `{"reasoning_details":[null,{"type":"reasoning.text","text":"a"}],"extra_content":"`+"\xff"+`"}`) + finish("stop"))
	var stream atomic.Pointer[string]
	address := listen(f, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, *stream.Load()) })
	f.Fuzz(func(t *testing.T, body string) {
		stream.Store(&body)
		for _, p := range []provider{openAI, claude} {
			// The deadline cuts short the retries of a stream that is no reply.
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			response, err := p.at(address).Complete(ctx, hello, nil)
			cancel()
			if err != nil {
				continue
			}
			m := response.Message
			history, stored := []llm.Message{m}, m.Text+string(m.Extra)
			for _, call := range m.Calls {
				history, stored = append(history, result(call.ID, "done")), stored+call.ID+call.Name+call.Input+string(call.Extra)
			}
			if stored == "" || !utf8.ValidString(stored) || strings.Contains(stored, "\x00") || m.Extra != nil && !json.Valid(m.Extra) {
				t.Fatalf("%s returned %+v", p.name, m)
			}
			complete(t, p.at(address), history...)
		}
	})
}
