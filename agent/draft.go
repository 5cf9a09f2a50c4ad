package agent

import (
	"sync"

	"bridge/internal/phrases"
)

// draft is the text of a preview, such as an answer that is being streamed. What can be shown of it is worked out
// only when somebody looks, since most pieces are never shown by themselves.
type draft struct {
	mu       sync.Mutex
	streamed string
	shown    string
}

func (d *draft) set(streamed string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.streamed = streamed
}

// showable returns the text so far. A claim waits until it is known to be true, so it leaves what was shown before.
func (d *draft) showable() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text := phrases.Draft(d.streamed); text != "" && phrases.Claims(text) == nil {
		d.shown = text
	}
	d.streamed = ""
	return d.shown
}
