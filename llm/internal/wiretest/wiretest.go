// Package wiretest holds the fuzz test that every provider must pass.
package wiretest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"bridge/llm"
	"bridge/llm/internal/wire"
)

// FuzzReplies checks that whatever a decoder makes of events, one to a line, can be stored in
// PostgreSQL and sent back.
func FuzzReplies(f *testing.F, newDecoder func() wire.Decoder, encode func(llm.Request, wire.Form) ([]byte, error)) {
	f.Fuzz(func(t *testing.T, events []byte) {
		decoder := newDecoder()
		for event := range bytes.FieldsFuncSeq(events, func(r rune) bool { return r == '\n' }) {
			_, _ = decoder.Event(event)
		}
		response, err := decoder.Response()
		if err != nil {
			t.Skip("the events hold no reply")
		}
		m := response.Message
		fields := []string{m.Text, string(m.Extra)}
		for _, call := range m.Calls {
			fields = append(fields, call.ID, call.Name, call.Input, string(call.Extra))
		}
		stored := strings.Join(fields, "")
		if stored == "" || !utf8.ValidString(stored) || strings.Contains(stored, "\x00") || m.Extra != nil && !json.Valid(m.Extra) {
			t.Fatalf("cannot store %+v", m)
		}
		if body, err := encode(llm.Request{Messages: []llm.Message{m}}, wire.Form{}); err != nil || !utf8.Valid(body) {
			t.Fatalf("cannot send %q: %v", body, err)
		}
	})
}
