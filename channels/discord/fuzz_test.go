package discord

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"bridge/channels"
)

func FuzzCustomIDKeepsItsCommand(f *testing.F) {
	f.Add("/edit 1:2", "What: 🙂?")
	f.Add("/"+strings.Repeat("я", 31), strings.Repeat("🙂", 60))
	f.Fuzz(func(t *testing.T, command, question string) {
		parseCustomID(command)
		if command == "" || len(command) > 64 || !utf8.ValidString(command) || !utf8.ValidString(question) {
			return
		}
		id := customID(maxButtons-1, command, question)
		gotCommand, gotQuestion, ok := parseCustomID(id)
		if !ok || gotCommand != command || (gotQuestion == "") != (question == "") || len(utf16.Encode([]rune(id))) > maxCustomID || !utf8.ValidString(id) {
			t.Fatalf("%q gives %q and %q", id, gotCommand, gotQuestion)
		}
	})
}

func FuzzOthersWordsAreNeverOwn(f *testing.F) {
	f.Add(`{"id":"5","author":{"id":"2"},"content":"<@1> <@&99999999999999999999>","referenced_message":{"author":{"id":"3"},"content":"x"}}`)
	f.Add(`{"author":{"id":"2"},"message_snapshots":[{"message":{"content":"x","attachments":[{"id":"4"}]}}],"components":[{"type":20}]}`)
	f.Add(`{"type":5,"data":{"custom_id":"0:2:/e","components":[{"type":18}]},"member":null}`)
	f.Fuzz(func(t *testing.T, event string) {
		if i, err := decode[interaction]([]byte(event), nil); err == nil {
			_, typed := i.interpret()
			i.convert(typed)
		}
		m, err := decode[message]([]byte(event), nil)
		if err != nil {
			return
		}
		const self = 1
		ours := m.RepliesTo != nil && slices.Contains([]snowflake{self, m.Author.ID}, m.RepliesTo.Author.ID)
		for _, quote := range (reader{self: self, group: true}).convert(m, channels.Address{}).Quotes {
			if quote.Own && (!ours || quote.Kind != channels.Quoted) {
				t.Fatalf("%+v passes for the sender's own", quote)
			}
		}
	})
}
