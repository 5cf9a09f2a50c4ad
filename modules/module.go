// Package modules is the contract for Bridge's vertical modules, which are in its subfolders. A
// module imports no other, and the core knows none by name. One that is switched off is never
// made, so it has no work, route, command or action, and its rows stay as they are.
package modules

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/internal/backoff"
	"bridge/work"
)

// Module is a feature with more to offer. Every field but ID is optional.
type Module struct {
	ID string
	feature.Feature
	// Routes registers the module's operations, under /api.
	Routes func(API)
	// Pages are its pages in the web console.
	Pages []Page
	// Today returns the module's lines of the day's brief, as Markdown under its own bold
	// heading, or "" if it has none or env may not see them. day is midnight in env's zone. It
	// calls no model, and names a source that is down instead of failing.
	Today func(ctx context.Context, env action.Env, day time.Time) (string, error)
	// Hints returns what deserves attention now, by rule. It is called every few minutes for
	// each person who has hints on.
	Hints func(ctx context.Context, env action.Env, now time.Time) ([]Hint, error)
}

// API is the HTTP API. Its callers have been authenticated.
type API struct {
	huma.API
	// Env returns the caller's setting, from a request's context.
	Env func(context.Context) (action.Env, error)
	// Do takes an action through the gate for the caller, and returns it once it is done. Its
	// error is the HTTP answer for a failure, or for a card that now waits for a decision.
	Do func(ctx context.Context, id, input string) (db.Call, error)
}

// Permitted is Env for a caller who needs a capability.
func (api API) Permitted(ctx context.Context, c action.Capability) (action.Env, error) {
	env, err := api.Env(ctx)
	if err == nil && !env.May(c) {
		err = huma.Error403Forbidden(env.Permits(c).Error())
	}
	return env, err
}

// Hint is something that a person may want to act on.
type Hint struct {
	// Key is the same for the same occasion, which is hinted at only once.
	Key      string
	Priority Priority
	// Text is one plain sentence. Outside says that it quotes someone else.
	Text    string
	Outside bool
	// Accept, if not nil, is proposed through the gate when the hint is accepted. Offer is that
	// button's label.
	Accept *db.PreparedCall
	Offer  string
}

// Priority is how much a hint matters.
type Priority int

// The priorities, in rising order.
const (
	Minor Priority = iota + 1
	Normal
	Urgent
)

// Sleep has standing work wait for a time, or until it is interrupted.
func Sleep(ctx context.Context, claim *work.Claim, wait time.Duration) {
	sleeping, wake := claim.Interruptible(ctx)
	defer wake()
	_ = backoff.Sleep(sleeping, wait) // being woken early is no failure
}
