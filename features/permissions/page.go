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
}

func (p service) loadSettings(_ context.Context, env action.Env, _ url.Values) (all []shownCapability, _ error) {
	for _, c := range p.registry.Capabilities() {
		if !c.Fixed {
			c.Summary = text.Label(env.Say, c.Summary)
			all = append(all, shownCapability{c, env.Permits(c)})
		}
	}
	return all, nil
}
