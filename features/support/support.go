// Package support lets the assistant read Bridge's own manual, status and settings, and propose
// a change of one setting. It also greets a newcomer.
package support

import (
	"context"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
)

var capability = action.Capability{Name: "support", Summary: "Bridge's own manual and status", From: trust.Own}

// New returns the feature.
func New(services feature.Services, settings Settings) feature.Feature {
	status := action.New(action.Spec[struct{}]{
		ID: "bridge_status", Title: "Read the status", Description: "Bridge's model, channels and waiting work.",
		Capability: capability, Risk: action.Read,
		Apply: func(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
			text, err := services.Core.Status(ctx, env)
			// The owner's status names strangers, as they call themselves.
			return action.Outcome{Text: text, From: trust.OutsideIf(env.Person.IsOwner)}, err
		},
	})
	return feature.Feature{
		Actions:  []*action.Action{readManual(), status, settings.read(), settings.change()},
		Commands: []command.Command{manualCommand(), settings.command()},
	}
}
