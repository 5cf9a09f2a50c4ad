package discord

import (
	"maps"
	"sync"
)

// lanes runs jobs in order within a lane, and lanes side by side. There is a lane for the
// messages of each server and of each direct channel, and for the interactions of each person.
type lanes struct {
	mu      sync.Mutex
	all     map[snowflake]*lane
	running sync.WaitGroup
}

type lane struct {
	// done closes when the last job so far has run.
	done chan struct{}

	// The rest is for the lane's jobs. caughtUp is the latest connection whose catch-up is done,
	// and found holds what that accepted, which may yet arrive live as well.
	caughtUp *connection
	found    map[snowflake]bool
}

// add never blocks. The channel that it returns closes once the job has run.
func (l *lanes) add(owner snowflake, job func(*lane)) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all[owner] == nil {
		l.all[owner] = &lane{}
	}
	it := l.all[owner]
	previous, done := it.done, make(chan struct{})
	it.done = done
	l.running.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		job(it)
	})
	return done
}

// table is a map that lanes share. The zero value is ready.
type table[K, V comparable] struct {
	mu     sync.Mutex
	values map[K]V
}

func (t *table[K, V]) get(key K) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.values[key]
}

func (t *table[K, V]) set(key K, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[K]V{}
	}
	t.values[key] = value
}

func (t *table[K, V]) snapshot() map[K]V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.values)
}
