package email

import (
	"sync"
	"time"
)

const (
	// freeRounds is how often a sender can answer a reply promptly before replies slow down.
	freeRounds = 30
	// rest is the pause after a reply that shows a person, and starts the count again.
	rest = 10 * time.Minute
)

// brake ends a loop with a robot that does not mark its mail as automatic. It counts rounds,
// in which a reply is followed by more mail, so a backlog of any length is one round. Past
// freeRounds, each round's reply waits twice as long as the last. None is dropped.
type brake struct {
	mu        sync.Mutex
	exchanges map[string]exchange
}

type exchange struct {
	rounds  int
	replied time.Time
	// answered says that mail has come since the last reply.
	answered bool
}

// heard notes that one or more mails from a sender were waiting.
func (b *brake) heard(sender string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e, known := b.exchanges[sender]; {
	case !known || e.answered:
	case time.Since(e.replied) > rest:
		delete(b.exchanges, sender)
	default:
		b.exchanges[sender] = exchange{rounds: e.rounds + 1, replied: e.replied, answered: true}
	}
}

func (b *brake) sent(recipient string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.exchanges == nil {
		b.exchanges = map[string]exchange{}
	}
	b.exchanges[recipient] = exchange{rounds: b.exchanges[recipient].rounds, replied: time.Now()}
}

// wait returns how long the next reply has to wait, which is positive only if it has to.
func (b *brake) wait(recipient string) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.exchanges[recipient]
	if !e.answered || e.rounds < freeRounds {
		return 0
	}
	return time.Until(e.replied.Add(time.Minute << min(e.rounds-freeRounds, 20)))
}
