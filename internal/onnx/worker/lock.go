package worker

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// priorityLock is a lock that goes to the waiter with the shortest job.
type priorityLock struct {
	mu      sync.Mutex
	taken   bool
	waiting []*waiter
}

type waiter struct {
	length  time.Duration
	granted chan struct{}
}

func (t *priorityLock) acquire(ctx context.Context, length time.Duration) error {
	t.mu.Lock()
	if !t.taken {
		t.taken = true
		t.mu.Unlock()
		return nil
	}
	w := &waiter{length, make(chan struct{})}
	at := sort.Search(len(t.waiting), func(i int) bool { return t.waiting[i].length > length })
	t.waiting = slices.Insert(t.waiting, at, w)
	t.mu.Unlock()

	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.Index(t.waiting, w); at >= 0 {
		t.waiting = slices.Delete(t.waiting, at, at+1)
	} else { // It was granted meanwhile.
		t.pass()
	}
	return ctx.Err()
}

func (t *priorityLock) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pass()
}

func (t *priorityLock) pass() {
	t.taken = len(t.waiting) > 0
	if t.taken {
		close(t.waiting[0].granted)
		t.waiting = t.waiting[1:]
	}
}
