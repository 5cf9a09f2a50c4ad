package permissions

import (
	"context"
	_ "embed"
	"net/url"

	"bridge/agent/action"
	"bridge/internal/text"
)

//go:embed settings.html
var settingsTemplate string

type shownCapability struct {
	action.Capability
	// Why says why it is off.
	Why error
	// Locked says that this person cannot switch it.
	Locked bool
}

func (p service) loadSettings(ctx context.Context, env action.Env, _ url.Values) (all []shownCapability, _ error) {
	for _, c := range p.registry.Capabilities() {
		if !c.Fixed {
			c.Summary = text.Label(env.Say, c.Summary)
			shown := shownCapability{Capability: c, Why: env.Permits(c)}
			_, locked := subjectFor(ctx, env, switchInput{Capability: c.Name})
			if shown.Why != nil {
				if withheld := p.checkNotWithheld(ctx, env, c.Name); withheld != nil {
					shown.Why, locked = withheld, withheld
				}
			}
			shown.Locked = locked != nil
			all = append(all, shown)
		}
	}
	return all, nil
}
