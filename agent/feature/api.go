package feature

import (
	"context"
	"slices"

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

// Installed returns the action with the given id, for a feature that has another's action do its work.
// It panics if there is none, which is a fault in the wiring.
func Installed(core Core, id string) *action.Action {
	for _, f := range core.Features() {
		if i := slices.IndexFunc(f.Actions, func(a *action.Action) bool { return a.ID == id }); i >= 0 {
			return f.Actions[i]
		}
	}
	panic("action " + id + " is not installed")
}
