package web

import (
	"encoding/json"
	"fmt"
	"net/http"

	"bridge/console/httpchat"
	"bridge/db"
)

// events streams drafts, and says when a page is worth fetching again. All of it is read from the
// database, so it does not matter which instance does the work.
func (c *console) events(v *visit) error {
	ctx := v.Context()
	after, err := c.DB.LastHTTPReply(ctx)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no") // for nginx
	emit := func(event, data string) error {
		quoted, _ := json.Marshal(data)
		fmt.Fprintf(v.w, "event: %s\ndata: %s\n\n", event, quoted)
		return http.NewResponseController(v.w).Flush()
	}
	fmt.Fprint(v.w, "retry: 500\n\n")
	var announced string
	// Whatever ends the stream, the browser connects again, and its session is checked again.
	_ = c.Chats.Follow(ctx, v.env.Chat, after, httpchat.Follower{
		Draft: func(draft string) error { return emit("draft", string(markdown(draft))) },
		Reply: func(db.HTTPReply) error {
			announced = ""
			return emit("change", "")
		},
		Idle: func() (bool, error) {
			if !c.Current() {
				return false, nil // The next stream begins with a change, under the new settings.
			}
			version, err := c.DB.ConsoleVersion(ctx, v.env.Chat.ID, v.session)
			if err != nil || version == announced {
				return true, err
			}
			announced = version
			return true, emit("change", "")
		},
	})
	return nil
}
