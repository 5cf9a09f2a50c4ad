package discord

import (
	"maps"
	"sync"
)

// queues runs jobs in order within a queue, and queues side by side. There is a queue for the
// messages of each server and of each direct channel, and for the interactions of each person.
type queues struct {
	mu      sync.Mutex
	all     map[snowflake]*queue
	running sync.WaitGroup
}

type queue struct {
	// done closes when the last job so far has run.
	done chan struct{}

	// Only the queue's jobs use these. caughtUp is the latest connection whose catch-up is done, and
	// found holds the messages that it accepted, which the gateway may still deliver too.
	caughtUp *connection
	found    map[snowflake]bool
}

// add appends a job to an owner's queue, and never blocks. The channel that it returns closes once the job has run.
func (q *queues) add(owner snowflake, job func(*queue)) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.all[owner] == nil {
		q.all[owner] = &queue{}
	}
	target := q.all[owner]
	previous, done := target.done, make(chan struct{})
	target.done = done
	q.running.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		job(target)
	})
	return done
}

// sharedMap is a map that queues share. The zero value is ready.
type sharedMap[K, V comparable] struct {
	mu     sync.Mutex
	values map[K]V
}

func (t *sharedMap[K, V]) get(key K) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.values[key]
}

func (t *sharedMap[K, V]) set(key K, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[K]V{}
	}
	t.values[key] = value
}

func (t *sharedMap[K, V]) snapshot() map[K]V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.values)
}
