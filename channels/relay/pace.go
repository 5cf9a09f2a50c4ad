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

// pace keeps one platform chat, with all of its threads, to its rate and to any wait that the
// platform has asked for.
type pace struct {
	limiter *rate.Limiter
	// noDrafts remembers that the chat has refused a draft.
	noDrafts atomic.Bool
	// failing is set while a reply waits for its next try. No preview may overtake that reply.
	failing atomic.Bool
	// delivery closes when the chat's latest delivery has ended.
	delivery atomic.Pointer[chan struct{}]

	mu       sync.Mutex
	heldTill time.Time
}

// maxPaces is how many chats' paces are kept before the rested ones are dropped.
const maxPaces = 4096

func (l *link) paceOf(chat db.Chat) *pace {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.paces[chat.Chat]; p != nil {
		return p
	}
	if len(l.paces) >= maxPaces {
		maps.DeleteFunc(l.paces, func(_ string, p *pace) bool { return p.held() <= 0 && rested(p.limiter) })
	}
	p := &pace{limiter: limiter(l.limits.Group)}
	if chat.Private() {
		p.limiter = limiter(l.limits.Private)
	}
	l.paces[chat.Chat] = p
	return p
}

func (p *pace) held() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.heldTill)
}

// heed holds the chat back if err asks for that, and reports whether it did.
func (p *pace) heed(err error) bool {
	throttled, ok := errors.AsType[*channels.Throttled](err)
	if ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heldTill = time.Now().Add(max(throttled.Wait, backoff.Delay(1)))
	}
	return ok
}

// wait returns when a send may start.
func (p *pace) wait(ctx context.Context, overall *rate.Limiter) error {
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

// spare takes a turn for a preview, but only from limiters that no answer is drawing on.
func (p *pace) spare(overall *rate.Limiter) bool {
	return !p.failing.Load() && p.held() <= 0 && rested(p.limiter) && rested(overall) && p.limiter.Allow() && overall.Allow()
}

// rested reports whether a limiter has more than half of its burst left.
func rested(l *rate.Limiter) bool {
	return l.Limit() == rate.Inf || l.Tokens() > float64(l.Burst())/2
}
