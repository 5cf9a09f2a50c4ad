package work

import (
	"context"
	"sync"
	"time"
)

// When a process dies, any of its claims may be the cause. Each claim counts the death, and a commit clears
// the count. Suspected claims then run one at a time, so that a further death counts for only one of them.
const (
	suspectAfter = 3
	fatalAfter   = suspectAfter + 3
	// longestIsolation keeps a slow suspect from holding up the other suspects for long.
	longestIsolation = 30 * time.Second
)

// Suspected reports whether the work is suspected of killing its instances. The handler should then
// take the smallest step that it can, and is run again afterwards.
func (c *Claim) Suspected() bool { return c.endIsolation != nil }

// awaitIsolation has a suspect wait until no other suspect runs. If it reports false, the claim is left to the sweep.
func (c *Claim) awaitIsolation(ctx context.Context) bool {
	if c.deaths < suspectAfter {
		return true
	}
	select {
	case c.engine.isolation <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	c.endIsolation = sync.OnceFunc(func() { <-c.engine.isolation })
	time.AfterFunc(longestIsolation, c.endIsolation)
	deaths, err := c.engine.db.CountDeathInAdvance(ctx, string(c.kind), c.Key, c.fence)
	if err == nil {
		c.deaths = deaths
	}
	return err == nil
}

func (c *Claim) clearSuspicion() {
	if c.Suspected() {
		c.endIsolation()
	}
	c.deaths = 0
	c.endIsolation = nil
}

// noteSurvival runs when a claim ends in a process that is still alive. Its count of deaths is cleared
// later, because to other instances a shutdown or a lost connection looks like one more death.
func (c *Claim) noteSurvival() {
	if c.deaths > 0 {
		c.engine.addSurvivor(job{c.kind, c.Key})
	}
	c.clearSuspicion()
}

func (e *Engine) addSurvivor(j job) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.survivors = append(e.survivors, j)
}

// clearSurvivors clears the survivors' counts of deaths. What the database does not take is kept for the next call.
func (e *Engine) clearSurvivors() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	e.mu.Lock()
	survivors := e.survivors
	e.survivors = nil
	e.mu.Unlock()
	for _, j := range survivors {
		if e.db.ClearFailures(ctx, string(j.Work), j.Key) != nil {
			e.addSurvivor(j)
		}
	}
}
