package relay

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/backoff"
)

func limiter(r channels.Rate) *rate.Limiter { return rate.NewLimiter(rate.Every(r.Every), r.Burst) }

// chatRate keeps one platform chat, with all of its threads, to its rate and to any wait that the
// platform has asked for.
type chatRate struct {
	limiter *rate.Limiter
	// noDrafts remembers that the chat has refused a draft.
	noDrafts atomic.Bool
	// failing is set while a reply waits for its next try. No preview may overtake that reply.
	failing atomic.Bool
	// lastDelivery closes when the chat's latest delivery has ended.
	lastDelivery atomic.Pointer[chan struct{}]

	mu       sync.Mutex
	heldTill time.Time
}

// maxRates is how many chats' rates are kept before those of quiet chats are dropped.
const maxRates = 4096

func (e *endpoint) rateOf(chat db.Chat) *chatRate {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.rates[chat.Chat]; p != nil {
		return p
	}
	if len(e.rates) >= maxRates {
		maps.DeleteFunc(e.rates, func(_ string, p *chatRate) bool { return p.held() <= 0 && hasRoom(p.limiter) })
	}
	p := &chatRate{limiter: limiter(e.limits.Group)}
	if chat.Private() {
		p.limiter = limiter(e.limits.Private)
	}
	e.rates[chat.Chat] = p
	return p
}

func (p *chatRate) held() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.heldTill)
}

// holdIfThrottled holds the chat back if err asks for that, and reports whether it did.
func (p *chatRate) holdIfThrottled(err error) bool {
	throttled, ok := errors.AsType[*channels.Throttled](err)
	if ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heldTill = time.Now().Add(max(throttled.Wait, backoff.Delay(1)))
	}
	return ok
}

// wait returns when a send may start.
func (p *chatRate) wait(ctx context.Context, overall *rate.Limiter) error {
	for held := p.held(); held > 0; held = p.held() {
		if err := backoff.Sleep(ctx, held); err != nil {
			return err
		}
	}
	if err := p.limiter.Wait(ctx); err != nil {
		return err
	}
	return overall.Wait(ctx)
}

// allowPreview reports whether a preview may make a call now, and counts that call. Answers come first.
func (p *chatRate) allowPreview(overall *rate.Limiter) bool {
	return !p.failing.Load() && p.held() <= 0 && hasRoom(p.limiter) && hasRoom(overall) && p.limiter.Allow() && overall.Allow()
}

// hasRoom reports whether a limiter has more than half of its burst left.
func hasRoom(l *rate.Limiter) bool {
	return l.Limit() == rate.Inf || l.Tokens() > float64(l.Burst())/2
}
