package action

import (
	"context"
	"slices"
)

// Registry holds every action, in a fixed order. It is filled before the engine starts.
type Registry struct {
	all          []*Action
	sources      []Source
	capabilities []Capability
	finders      []Finder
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

// Has reports whether an action, other than a source's, has the id or the name.
func (r *Registry) Has(id string) bool { return r.Action(id) != nil }

// Action returns the one with an id or a name, other than a source's, or nil.
func (r *Registry) Action(id string) *Action {
	if i := slices.IndexFunc(r.all, named(id)); i >= 0 {
		return r.all[i]
	}
	return nil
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
