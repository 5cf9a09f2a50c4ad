package telegram

import (
	"encoding/json"
	"testing"

	"github.com/go-telegram/bot/models"
)

func FuzzForwardedTextIsNeverTheSenders(f *testing.F) {
	f.Add(`{"from":{"id":2},"chat":{"type":"private"},"text":"@b 😀","entities":[{"type":"mention","offset":0,"length":4}]}`)
	f.Add(`{"from":{"id":2},"chat":{"type":"private"},"caption":"a","forward_origin":{"type":"user"},"photo":[{}]}`)
	f.Add(`{"from":{"id":2},"reply_to_message":{"from":{"id":1}},"rich_message":{"blocks":[{"type":"paragraph","text":["a",{"type":"url"}]}]}}`)
	f.Fuzz(func(t *testing.T, data string) {
		var m models.Message
		if json.Unmarshal([]byte(data), &m) != nil {
			return
		}
		r := reader{bot: "1", username: "b"}
		for _, got := range r.message(&m) {
			if m.ForwardOrigin != nil && got.Text != "" {
				t.Errorf("got %+v", got)
			}
		}
	})
}
