package action

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"bridge/agent/trust"
	"bridge/llm"
)

// Basics is the capability that the model always has.
var Basics = Capability{Name: "basics", Fixed: true, From: trust.Own}

const (
	// LoadTool is the tool that loads a capability.
	LoadTool = "load_tools"
	// callByName reaches the tools that a request has no room for.
	callByName = "call_by_name"
)

// Offer returns what the model is shown in env: the everyday tools, all those of the loaded
// capabilities, and the capabilities that it may load.
func (r *Registry) Offer(ctx context.Context, env Env, loaded []string) (tools []llm.Tool, loadable []Capability) {
	if env.Small() {
		return r.offerSmall(ctx, env, loaded)
	}
	var further []llm.Tool
	for _, c := range r.capabilities {
		if !env.May(c) {
			continue
		}
		if c.Summary != "" {
			loadable = append(loadable, c)
		}
		actions, isLoaded := r.members[c.Name], slices.Contains(loaded, c.Name)
		if isLoaded {
			// A source that is down costs only its own tools. Loading it again says why.
			actions, _ = r.Of(ctx, c)
		}
		for _, a := range actions {
			switch {
			case a.Everyday != nil && isLoaded:
				tools = append(tools, a.tool())
			case a.Everyday != nil:
				tools = append(tools, a.everyday())
			case isLoaded && a.ID != callByName:
				further = append(further, a.tool())
			}
		}
	}
	tools = append(tools, further...)
	if len(tools) > llm.MaxTools {
		tools = append(tools[:llm.MaxTools-1], r.all[slices.IndexFunc(r.all, named(callByName))].tool())
	}
	return tools, loadable
}

// Describe returns one action's description and input, for a model that has not been offered it.
func (r *Registry) Describe(ctx context.Context, env Env, name string) (string, error) {
	a, err := r.find(ctx, env, name)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s: %s Input: %s", a.ToolName, a.Description, a.tool().Schema), env.Permits(a.Capability)
}

type byNameInput struct {
	Name  string `json:"name"`
	Input string `json:"input" jsonschema:"a JSON object"`
}

// CallByName returns the action that passes a call on to any other.
func CallByName() *Action {
	return New(Spec[byNameInput]{
		ID: callByName, Title: "Call tool", Capability: Basics,
		Description: "Call a loaded tool that is not in this list. " + LoadTool + " with its name shows its input.",
		Resolve: func(_ context.Context, _ Env, in byNameInput) (byNameInput, error) {
			if !json.Valid([]byte(in.Input)) {
				return in, fmt.Errorf("the input is not JSON")
			}
			return in, Instead(in.Name, json.RawMessage(in.Input))
		},
	})
}
