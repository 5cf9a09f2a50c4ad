package web

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"strconv"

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
	var announced string
	// Whatever ends the stream, the browser connects again, and its session is checked again.
	_ = c.Chats.Follow(ctx, v.env.Chat, after, httpchat.Follower{
		Draft: func(draft string) error { return emit("draft", string(markdown(draft))) },
		Reply: func(db.HTTPReply) error {
			announced = ""
			return emit("change", "")
		},
		Idle: func() (bool, error) {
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

// download serves a file that Bridge has sent, in a way that no browser runs it.
func download(v *visit) error {
	id, _ := strconv.ParseInt(v.PathValue("id"), 10, 64)
	reply, err := v.env.DB.GetHTTPReply(v.Context(), id, v.env.Chat.ID)
	if err != nil {
		return err
	} else if len(reply.Files) == 0 {
		return db.ErrMissing
	}
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": reply.Files[0].Name}))
	return v.env.DB.CopyFile(v.Context(), v.w, reply.Files[0])
}
