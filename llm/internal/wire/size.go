package wire

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"bridge/llm"
)

const (
	defaultContext = 32768
	sizeWait       = time.Second
	sizeTimeout    = 15 * time.Second
	sizeLifetime   = 10 * time.Minute
	sizeRetry      = 5 * time.Second
	// ceilingLifetime lets a raised limit be found, at the cost of one refusal.
	ceilingLifetime = 6 * time.Hour
	// leastCeiling bounds the guess after a refusal that names no limit.
	leastCeiling = 8192
)

// Size is what a server says of a model's context. Tokens is zero if it does not tell.
type Size struct {
	Tokens int
	// Guess says that the server can only tell once it has loaded the model.
	Guess bool
}

// ContextSize caches the size of a model's context.
type ContextSize struct {
	// Configured, if set, is the size, and the server is not asked.
	Configured int
	Ask        func(context.Context) (Size, error)

	mu       sync.Mutex
	known    Size
	expires  time.Time
	asking   chan struct{} // closed when the question under way is answered
	deadline time.Time     // callers wait for that answer until then
	// ceiling is the limit that refused requests have shown. It applies until ceilingEnds.
	ceiling     int
	ceilingEnds time.Time
}

// Tokens returns the size, or less if the server has lately refused a request for its length.
func (s *ContextSize) Tokens(ctx context.Context) int {
	tokens := s.reported(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.ceilingEnds) {
		return min(tokens, s.ceiling)
	}
	return tokens
}

// refused lowers the size to the limit that a failure names, or else below a request that was too long.
func (s *ContextSize) refused(f *failure, requestBytes int) {
	if f.limit == 0 && f.fault != llm.TooLong {
		return
	}
	// The agent counts three bytes to a token, so this is three quarters of the request.
	ceiling := cmp.Or(f.limit, max(requestBytes/4, leastCeiling))
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); !now.Before(s.ceilingEnds) || ceiling < s.ceiling {
		s.ceiling, s.ceilingEnds = ceiling, now.Add(ceilingLifetime)
	}
}

// reported returns the configured size, or the one that the server gave. It waits briefly if the server has not answered yet or
// has only guessed. Otherwise it returns at once, and renews an old answer in the background.
func (s *ContextSize) reported(ctx context.Context) int {
	if s.Configured > 0 {
		return s.Configured
	}
	s.mu.Lock()
	if now := time.Now(); s.asking == nil && !now.Before(s.expires) {
		if s.expires.IsZero() || s.known.Guess {
			s.deadline = now.Add(sizeWait)
		}
		s.asking = make(chan struct{})
		go s.renew(context.WithoutCancel(ctx))
	}
	asking, wait := s.asking, time.Until(s.deadline)
	s.mu.Unlock()

	if asking != nil && wait > 0 {
		select {
		case <-asking:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(max(s.known.Tokens, 0), defaultContext)
}

func (s *ContextSize) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sizeTimeout)
	defer cancel()
	size, err := s.Ask(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	lifetime := sizeLifetime
	switch {
	case Temporary(err):
		lifetime = sizeRetry
	case size.Guess && (s.known.Guess || s.known.Tokens == 0):
		s.known, lifetime = size, 0
	case size.Guess: // unloaded for now; the size that it had is the better guess
		lifetime = sizeRetry
	case size.Tokens > 0:
		s.known = size
	}
	s.expires, s.deadline = time.Now().Add(lifetime), time.Time{}
	close(s.asking)
	s.asking = nil
}

// Temporary reports whether an error from [Get] says that the server is down or busy.
func Temporary(err error) bool {
	failed, ok := errors.AsType[*llm.Error](err)
	return ok && (failed.Fault == llm.Unreachable || failed.Fault == llm.Overloaded)
}

// unloadedContext is the smallest context that Ollama and LM Studio give a model by default. With a higher guess they would
// silently drop the start of the prompt.
const unloadedContext = 4096

// LocalSize asks llama-server, Ollama and LM Studio, in their own APIs, for the context that a
// model runs with. That is often far less than it was trained for.
func (c *Client) LocalSize(ctx context.Context, root, model string) Size {
	type llamaProperties struct {
		Slot struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if props, _ := Get[llamaProperties](ctx, c, root+"/props?model="+url.QueryEscape(model)); props.Slot.Context > 0 {
		return Size{Tokens: props.Slot.Context}
	}
	if size := c.askOllama(ctx, root, model); size.Tokens > 0 {
		return size
	}
	return c.askLMStudio(ctx, root, model)
}

func (c *Client) askOllama(ctx context.Context, root, model string) Size {
	type running struct {
		Models []struct {
			Name          string `json:"name"`
			ContextLength int    `json:"context_length"`
		} `json:"models"`
	}
	loaded, err := Get[running](ctx, c, root+"/api/ps")
	// A cloud model is never loaded, and runs with its whole context.
	if err != nil || loaded.Models == nil || strings.HasSuffix(model, "cloud") {
		return Size{}
	}
	for _, entry := range loaded.Models {
		if strings.EqualFold(entry.Name, model) || strings.EqualFold(entry.Name, model+":latest") {
			return Size{Tokens: cmp.Or(entry.ContextLength, unloadedContext)}
		}
	}
	return Size{Tokens: unloadedContext, Guess: true}
}

func (c *Client) askLMStudio(ctx context.Context, root, model string) Size {
	type known struct {
		Data []struct {
			ID     string `json:"id"`
			State  string `json:"state"`
			Loaded int    `json:"loaded_context_length"`
		} `json:"data"`
	}
	list, _ := Get[known](ctx, c, root+"/api/v0/models")
	for _, entry := range list.Data {
		if entry.ID == model && entry.State != "" {
			return Size{Tokens: cmp.Or(entry.Loaded, unloadedContext), Guess: entry.Loaded == 0}
		}
	}
	return Size{}
}
