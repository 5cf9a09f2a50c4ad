package work

import (
	"context"
	"sync"
	"time"
)

// When a process dies, any of its claims may be the cause. Each counts the death, and a commit
// clears the count. Suspects then run one at a time, so that only the one on trial is blamed.
const (
	suspectAfter = 3
	fatalAfter   = suspectAfter + 3
	// longestTrial keeps a slow suspect from holding up the others for long.
	longestTrial = 30 * time.Second
)

// OnTrial reports whether the work is suspected of killing its instances. The handler should then
// take the smallest step that it can, and is run again afterwards.
func (c *Claim) OnTrial() bool { return c.endTrial != nil }

// awaitTrial returns once the claim may run, or reports that it should be left to the sweep.
func (c *Claim) awaitTrial(ctx context.Context) bool {
	if c.deaths < suspectAfter {
		return true
	}
	select {
	case c.engine.trial <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	c.endTrial = sync.OnceFunc(func() { <-c.engine.trial })
	time.AfterFunc(longestTrial, c.endTrial)
	deaths, err := c.engine.db.BeginTrial(ctx, string(c.kind), c.Key, c.fence)
	if err == nil {
		c.deaths = deaths
	}
	return err == nil
}

func (c *Claim) acquit() {
	if c.OnTrial() {
		c.endTrial()
	}
	c.deaths, c.endTrial = 0, nil
}

// survive notes a claim whose run has ended with a count, though the process is still alive. To
// the others, a shutdown or a lost connection looks like a death.
func (c *Claim) survive() {
	if c.deaths > 0 {
		c.engine.spare(job{c.kind, c.Key})
	}
	c.acquit()
}

// clearSurvivors clears their counts, as far as the database can be reached.
func (e *Engine) clearSurvivors() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	e.mu.Lock()
	survivors := e.survivors
	e.survivors = nil
	e.mu.Unlock()
	for _, j := range survivors {
		if e.db.ClearDeaths(ctx, string(j.Work), j.Key) != nil {
			e.spare(j)
		}
	}
}

func (e *Engine) spare(j job) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.survivors = append(e.survivors, j)
}
