package fake

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Monitor guards a fake's state, and lets tests wait for it to change. The zero value is ready.
type Monitor struct {
	mu      sync.Mutex
	changed chan struct{}
}

// Do runs change under the lock, and wakes those who wait.
func (m *Monitor) Do(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Until checks done under the lock after each change. It reports false if cancel comes first.
func (m *Monitor) Until(cancel <-chan struct{}, done func() bool) bool {
	for {
		m.mu.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		ok, changed := done(), m.changed
		m.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-cancel:
			return false
		}
	}
}

// Await is Until for a test, which fails after [Patience] with the text that what returns.
// That too runs under the lock.
func (m *Monitor) Await(t testing.TB, done func() bool, what func() string) {
	t.Helper()
	late := make(chan struct{})
	defer time.AfterFunc(Patience, func() { close(late) }).Stop()
	if !m.Until(late, done) {
		var missing string
		m.Do(func() { missing = what() })
		t.Fatalf("timed out waiting for %s", missing)
	}
}

// AwaitMessage returns the last of the listed messages that matches, waiting for one if need be.
func (m *Monitor) AwaitMessage(t testing.TB, list func() []Message, match func(Message) bool) (found Message) {
	t.Helper()
	m.Await(t, func() bool {
		for _, found = range slices.Backward(list()) {
			if match(found) {
				return true
			}
		}
		return false
	}, func() string {
		var shown strings.Builder
		for _, message := range list() {
			fmt.Fprintf(&shown, "\n%.500q, buttons %v, %d files", message.Text, message.Buttons, len(message.Files))
		}
		return "a matching message; so far there are:" + shown.String()
	})
	return found
}
