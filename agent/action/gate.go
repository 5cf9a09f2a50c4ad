package action

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bridge/internal/match"
	"bridge/internal/redact"
	"bridge/internal/text"
)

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
		cause := strings.ReplaceAll(err.Error(), "<invalid reflect.Value>", "null")
		return nil, text.Errorf("invalid input for %s: %.300s; it must match %s", id, cause, a.tool().Schema)
	}
	// Encoding it again undoes any escapes that hide a mark.
	if plain, _ := json.Marshal(document); a.Risk > Read && redact.Marked(string(plain)) {
		return nil, text.Errorf("the input holds a redaction mark in place of a secret, and must not be stored or sent; " +
			"change only the text around it")
	}
	return a, nil
}

// Knows reports whether a name is that of an action, or could be that of a source's.
func (r *Registry) Knows(name string) bool {
	return r.Has(name) || slices.ContainsFunc(r.sources, func(s Source) bool { return strings.HasPrefix(name, s.Prefix) })
}

func named(name string) func(*Action) bool {
	return func(a *Action) bool {
		return a.ID == name || a.ToolName == name || a.Small != nil && name != "" && a.Small.Name == name
	}
}

func (r *Registry) find(ctx context.Context, env Env, id string) (*Action, error) {
	if env.Turn != nil {
		id = strings.TrimPrefix(id, "functions.") // as OpenAI's models see their tools
	}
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
	if i := slices.IndexFunc(actions, named(id)); i >= 0 {
		return actions[i], nil
	}
	if env.Turn == nil {
		return nil, text.Errorf("there is no action %.64q; /do lists them", id)
	}
	if c, ok := r.Capability(id); ok && c.Summary != "" {
		return nil, fmt.Errorf("%s is a capability, not an action; give it to %s to get its actions", id, LoadTool)
	}
	var everyday, others []*Action
	for _, a := range actions {
		if env.May(a.Capability) && a.Everyday != nil {
			everyday = append(everyday, a)
		} else if env.May(a.Capability) {
			others = append(others, a)
		}
	}
	toolName := func(a *Action) string { return a.ToolName }
	picked, choices := match.Pick(id, append(everyday, others...), toolName)
	if picked != nil {
		choices = []*Action{*picked}
	}
	return nil, fmt.Errorf("there is no action %.64q; the nearest are %s", id, match.Quoted(choices[:min(len(choices), 4)], toolName))
}
