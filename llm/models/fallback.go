package models

import (
	"errors"
	"slices"
	"sync"
	"time"

	"bridge/llm"
)

// fallbackPeriod is how long a fallback answers before the profile that failed is tried again.
const fallbackPeriod = time.Minute

// Outage is the time from a profile's failure to its next answer. Only a profile that has a
// fallback has outages.
type Outage struct {
	// Cause is the first failure.
	Cause *llm.Error
	told  sync.Map
}

// Told reports whether a chat has heard of the outage.
func (o *Outage) Told(chat int64) bool {
	_, told := o.told.Load(chat)
	return told
}

// MarkTold notes that a chat has heard of the outage.
func (o *Outage) MarkTold(chat int64) { o.told.Store(chat, struct{}{}) }

// health is what this process knows of a profile's server.
type health struct {
	mu      sync.Mutex
	outage  *Outage
	retryAt time.Time
}

// Down reports whether an error from Complete means that the model cannot answer any request now, and not just this one.
func Down(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && slices.Contains([]llm.Fault{llm.Unreachable, llm.Overloaded, llm.Unauthorized, llm.NoCredit, llm.UnknownModel}, failure.Fault)
}

// Current returns the profile that answers for p now. That is p, with no outage, unless p has
// failed a short while ago and has a fallback. A fallback's own fallback is not followed.
func (p *Profile) Current() (*Profile, *Outage) {
	p.health.mu.Lock()
	defer p.health.mu.Unlock()
	if time.Now().Before(p.health.retryAt) {
		return p.set.profiles[p.Fallback], p.health.outage
	}
	return p, nil
}

// CurrentForAnyText is Acting for a request that may hold text which only a local model may see. It never returns a remote
// fallback for a local profile.
func (p *Profile) CurrentForAnyText() *Profile {
	if acting, _ := p.Current(); acting.Local || !p.Local {
		return acting
	}
	return p
}

// Failed lets the fallback take over, if there is one and err says that p is down.
func (p *Profile) Failed(err error) {
	if p.set.profiles[p.Fallback] == nil || !Down(err) {
		return
	}
	p.health.mu.Lock()
	defer p.health.mu.Unlock()
	if p.health.outage == nil {
		cause, _ := errors.AsType[*llm.Error](err)
		p.health.outage = &Outage{Cause: cause}
	}
	p.health.retryAt = time.Now().Add(fallbackPeriod)
}

// EndOutage sends requests to p again, and no longer to its fallback.
func (p *Profile) EndOutage() {
	p.health.mu.Lock()
	defer p.health.mu.Unlock()
	p.health.outage, p.health.retryAt = nil, time.Time{}
}

// InOutage reports whether p has not answered since its fallback took over.
func (p *Profile) InOutage() bool {
	p.health.mu.Lock()
	defer p.health.mu.Unlock()
	return p.health.outage != nil
}
