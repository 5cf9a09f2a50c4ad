package action

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/llm"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// Registry holds every action, in a fixed order. It is filled before the engine starts.
type Registry struct {
	all          []*Action
	sources      []Source
	capabilities []Capability
	// members has each capability's actions, by its name.
	members map[string][]*Action
}

// Add registers actions. It panics if an id is taken.
func (r *Registry) Add(actions ...*Action) {
	if r.members == nil {
		r.members = map[string][]*Action{}
	}
	for _, a := range actions {
		if r.Has(a.ID) {
			panic("action " + a.ID + " is registered twice")
		}
		r.all, r.members[a.Capability.Name] = append(r.all, a), append(r.members[a.Capability.Name], a)
		r.addCapability(a.Capability)
	}
}

// Has reports whether an action, other than a source's, has the id.
func (r *Registry) Has(id string) bool {
	return slices.ContainsFunc(r.all, func(a *Action) bool { return a.ID == id })
}

// AddSources registers sources.
func (r *Registry) AddSources(sources ...Source) {
	r.sources = append(r.sources, sources...)
	for _, source := range sources {
		r.addCapability(source.Capability)
	}
}

func (r *Registry) addCapability(c Capability) {
	if _, known := r.Capability(c.Name); !known {
		r.capabilities = append(r.capabilities, c)
	}
}

// Capabilities lists them all.
func (r *Registry) Capabilities() []Capability { return r.capabilities }

// Capability finds one by its name.
func (r *Registry) Capability(name string) (Capability, bool) {
	if i := slices.IndexFunc(r.capabilities, func(c Capability) bool { return c.Name == name }); i >= 0 {
		return r.capabilities[i], true
	}
	return Capability{}, false
}

// Of lists a capability's actions.
func (r *Registry) Of(ctx context.Context, c Capability) ([]*Action, error) {
	if i := slices.IndexFunc(r.sources, func(s Source) bool { return s.Capability.Name == c.Name }); i >= 0 {
		return r.sources[i].Actions(ctx)
	}
	return slices.Clip(r.members[c.Name]), nil
}

// Offer returns what the model is shown in env: the tools that are always offered or have been
// loaded, and the capabilities that it may load.
func (r *Registry) Offer(ctx context.Context, env Env, loaded []string) (tools []llm.Tool, loadable []Capability) {
	for _, c := range r.capabilities {
		if !env.May(c) {
			continue
		}
		if c.Summary != "" {
			if loadable = append(loadable, c); !slices.Contains(loaded, c.Name) {
				continue
			}
		}
		// A source that is down costs only its own tools. Loading it again says why.
		actions, _ := r.Of(ctx, c)
		for _, a := range actions {
			tools = append(tools, a.tool())
		}
	}
	return tools, loadable
}

// gate stands before every action: known id, permission, valid input.
func (r *Registry) gate(ctx context.Context, env Env, id, input string) (*Action, error) {
	a, err := r.find(ctx, env, id)
	if err != nil {
		return nil, err
	}
	if err := env.Permits(a.Capability); err != nil {
		return nil, err
	}
	var document any // the validator takes nothing else
	if err := json.Unmarshal([]byte(input), &document); err != nil {
		return nil, text.Errorf("invalid input for %s: it is not JSON (%w); it must match %s", id, err, a.tool().Schema)
	}
	validator, err := a.validator()
	if err != nil {
		return nil, err
	}
	if err := validator.Validate(document); err != nil {
		return nil, text.Errorf("invalid input for %s: %.300s; it must match %s", id, err.Error(), a.tool().Schema)
	}
	// Encoding it again undoes any escapes that hide a mark.
	if plain, _ := json.Marshal(document); a.Risk > Read && redact.Marked(string(plain)) {
		return nil, text.Errorf("the input holds a redaction mark in place of a secret, and must not be stored or sent; change only the text around it")
	}
	return a, nil
}

func (r *Registry) find(ctx context.Context, env Env, id string) (*Action, error) {
	actions := r.all
	for _, source := range r.sources {
		if !strings.HasPrefix(id, source.Prefix) {
			continue
		}
		// Nothing is started for someone who may not use it.
		if err := env.Permits(source.Capability); err != nil {
			return nil, err
		}
		found, err := source.Actions(ctx)
		if err != nil {
			return nil, err
		}
		actions = slices.Concat(found, actions)
	}
	if i := slices.IndexFunc(actions, func(a *Action) bool { return a.ID == id }); i >= 0 {
		return actions[i], nil
	}
	if c, ok := r.Capability(id); ok && env.Turn != nil && c.Summary != "" {
		return nil, fmt.Errorf("%s is a capability, not an action; load it to get its actions", id)
	}
	if env.Turn != nil {
		return nil, fmt.Errorf("there is no action %.64q; use one of your tools, or load more", id)
	}
	return nil, text.Errorf("there is no action %.64q; /do lists them", id)
}
