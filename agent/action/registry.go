package action

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bridge/agent/llm"
)

// Registry holds every action, in a fixed order.
type Registry struct {
	all   []*Action
	byID  map[string]*Action
	tools map[string]llm.Tool
}

// NewRegistry panics if two actions share an id.
func NewRegistry(actions ...*Action) *Registry {
	r := &Registry{all: actions, byID: map[string]*Action{}, tools: map[string]llm.Tool{}}
	for _, a := range actions {
		schema, err := json.Marshal(a.schema.Schema())
		if err != nil || r.byID[a.ID] != nil {
			panic(fmt.Sprintf("action %s is registered twice, or has no schema: %v", a.ID, err))
		}
		r.byID[a.ID], r.tools[a.ID] = a, llm.Tool{Name: a.ID, Description: a.Description, Schema: schema}
	}
	return r
}

// Permitted lists the actions that may be used in env.
func (r *Registry) Permitted(env Env) []*Action {
	var permitted []*Action
	for _, a := range r.all {
		if permits(env, a) == nil {
			permitted = append(permitted, a)
		}
	}
	return permitted
}

// Tools describes the actions that the model is offered in env.
func (r *Registry) Tools(env Env) []llm.Tool {
	var tools []llm.Tool
	for _, a := range r.Permitted(env) {
		if a.Capability.Offered {
			tools = append(tools, r.tools[a.ID])
		}
	}
	return tools
}

// gate stands before every action: known id, valid input, permission.
func (r *Registry) gate(env Env, id, input string) (*Action, error) {
	a := r.byID[id]
	if a == nil {
		var ids []string
		for _, known := range r.Permitted(env) {
			ids = append(ids, known.ID)
		}
		return nil, fmt.Errorf("there is no action %.64q; the actions are %s", id, strings.Join(ids, ", "))
	}
	if err := a.validate(input); err != nil {
		return nil, fmt.Errorf("invalid input for %s: %.300s; it must match %s", id, err, r.tools[id].Schema)
	}
	return a, permits(env, a)
}

func (a *Action) validate(input string) error {
	var document any // the validator takes nothing else
	if err := json.Unmarshal([]byte(input), &document); err != nil {
		return fmt.Errorf("it is not JSON (%w)", err)
	}
	return a.schema.Validate(document)
}

func permits(env Env, a *Action) error {
	if env.Revoked {
		return errors.New("the person who asked for it is no longer let in")
	}
	if a.Capability.Owners && (!env.Person.IsOwner || env.Dialog.PersonID == nil) {
		return errors.New(a.ID + " is for the owner alone, in a private chat")
	}
	return nil
}

// reads lists the ids of the actions that change nothing.
func (r *Registry) reads() []string {
	ids := []string{}
	for _, a := range r.all {
		if a.Risk == Read {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// about returns an action for display, even one that a stored card names and this Bridge lacks.
func (r *Registry) about(id string) *Action {
	if a := r.byID[id]; a != nil {
		return a
	}
	return &Action{Spec: Spec[string]{ID: id, Title: id, Risk: High}}
}
