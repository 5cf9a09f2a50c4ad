package discord

import (
	"sync"

	"bridge/channels"
)

// health reports the gateway's state, except that a bot is not connected while messages wait
// behind a read that keeps failing.
type health struct {
	in channels.Inbox

	mu      sync.Mutex
	gateway channels.Health
	stalled int
}

func (h *health) set(state channels.State, detail string) {
	h.change(func() { h.gateway = channels.Health{State: state, Detail: detail} })
}

// stall counts a read as failing until the returned function is called.
func (h *health) stall() (over func()) {
	h.change(func() { h.stalled++ })
	return func() { h.change(func() { h.stalled-- }) }
}

func (h *health) change(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
	now := h.gateway
	if now.State == channels.Connected && h.stalled > 0 {
		now = channels.Health{State: channels.Retrying, Detail: "some messages are waiting, because Discord fails to give a chat's history; the log has the cause"}
	}
	h.in.Report(now)
}
