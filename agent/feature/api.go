package feature

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/action"
	"bridge/db"
)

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
