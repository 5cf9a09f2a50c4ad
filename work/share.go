package work

import (
	"context"
	"sync"
)

// Shares keeps one party, such as a person, from taking every slot of a kind of work.
type Shares struct {
	// Most is how many of one party's claims run at once on this instance.
	Most    int
	parties sync.Map // int64 to chan struct{}
}

// Take counts a claim against a party until release, which is never nil. If the party has none to
// spare, the claim gives up its slot while it waits. That fails if ctx ends or the work
// is interrupted. After any wait, the handler must read its state again.
func (s *Shares) Take(ctx context.Context, claim *Claim, party int64) (release func(), waited bool, err error) {
	known, _ := s.parties.LoadOrStore(party, make(chan struct{}, max(s.Most, 1)))
	share := known.(chan struct{})
	release = func() { <-share }
	select {
	case share <- struct{}{}:
		return release, false, nil
	default:
	}
	defer claim.yieldSlot()()
	ctx, unwatch := claim.Interruptible(ctx)
	defer unwatch()
	select {
	case share <- struct{}{}:
		return release, true, nil
	case <-ctx.Done():
		return func() {}, true, ctx.Err()
	}
}

// yieldSlot frees the claim's slot, until resume has waited for another.
func (c *Claim) yieldSlot() (resume func()) {
	slots := c.engine.services[c.kind].slots
	<-slots
	return func() { slots <- struct{}{} }
}
