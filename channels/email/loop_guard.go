package email

import (
	"sync"
	"time"
)

const (
	// freeRounds is how often a sender can answer a reply promptly before replies slow down.
	freeRounds = 30
	// humanPause is the pause after a reply after which the sender is taken to be a person, and the count starts again.
	humanPause = 10 * time.Minute
)

// loopGuard ends a loop with a robot that does not mark its mail as automatic. It counts rounds,
// in which a reply is followed by more mail, so a backlog of any length is one round. Past
// freeRounds, each round's reply waits twice as long as the last. None is dropped.
type loopGuard struct {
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
func (g *loopGuard) heard(sender string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch e, known := g.exchanges[sender]; {
	case !known || e.answered:
	case time.Since(e.replied) > humanPause:
		delete(g.exchanges, sender)
	default:
		g.exchanges[sender] = exchange{rounds: e.rounds + 1, replied: e.replied, answered: true}
	}
}

func (g *loopGuard) sent(recipient string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.exchanges == nil {
		g.exchanges = map[string]exchange{}
	}
	g.exchanges[recipient] = exchange{rounds: g.exchanges[recipient].rounds, replied: time.Now()}
}

// wait returns how long the next reply has to wait, which is positive only if it has to.
func (g *loopGuard) wait(recipient string) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	e := g.exchanges[recipient]
	if !e.answered || e.rounds < freeRounds {
		return 0
	}
	return time.Until(e.replied.Add(time.Minute << min(e.rounds-freeRounds, 20)))
}
