package action

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"bridge/agent/llm"
)

// Action is a Spec whose input is JSON.
type Action struct {
	Spec[string]
	// Each is worked out when it is first needed, so that the start costs nothing.
	schema    func() *jsonschema.Schema
	tool      func() llm.Tool
	validator func() (*jsonschema.Resolved, error)
}

// New derives the input's JSON Schema from its type. Its first use panics on a type that has none.
func New[In any](spec Spec[In]) *Action {
	return untyped(spec, sync.OnceValue(func() *jsonschema.Schema {
		schema, err := jsonschema.For[In](nil)
		if err != nil {
			panic(fmt.Sprintf("action %s: %v", spec.ID, err))
		}
		return schema
	}))
}

// WithSchema is New for an action whose schema comes from elsewhere. In may be json.RawMessage.
func WithSchema[In any](spec Spec[In], schema *jsonschema.Schema) (*Action, error) {
	a := untyped(spec, func() *jsonschema.Schema { return schema })
	_, err := a.validator()
	return a, err
}

func untyped[In any](spec Spec[In], schema func() *jsonschema.Schema) *Action {
	a := &Action{
		Spec: Spec[string]{
			ID: spec.ID, Title: spec.Title, Description: spec.Description,
			Capability: spec.Capability, Risk: spec.Risk, OwnRows: spec.OwnRows, Navigates: spec.Navigates,
			Wary: decoding(spec.Wary), Preview: decoding(spec.Preview),
			Restore: func(ctx context.Context, env Env, input string, saved Saved) error {
				return decode(input, func(in In) error { return spec.Restore(ctx, env, in, saved) })
			},
		},
		schema: schema,
		tool: sync.OnceValue(func() llm.Tool {
			encoded, _ := json.Marshal(schema()) // it came from a type, or from JSON
			return llm.Tool{Name: spec.ID, Description: spec.Description, Schema: llm.PlainSchema(encoded)}
		}),
		validator: sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema().Resolve(nil) }),
	}
	if spec.Apply != nil {
		a.Apply = decoding(spec.Apply)
	}
	return a
}

// decode gives fn its input from JSON, and turns its panic into an error.
func decode[In any](input string, fn func(In) error) error {
	var in In
	if err := json.Unmarshal([]byte(input), &in); err != nil {
		return err
	}
	return Safely(func() error { return fn(in) })
}

// decoding is decode for one of a Spec's functions. A missing one returns the zero value.
func decoding[In, Out any](fn func(context.Context, Env, In) (Out, error)) func(context.Context, Env, string) (Out, error) {
	return func(ctx context.Context, env Env, input string) (out Out, err error) {
		err = decode(input, func(in In) (err error) {
			if fn != nil {
				out, err = fn(ctx, env, in)
			}
			return err
		})
		return out, err
	}
}

// Usage is the action's id and the fields of its input, with a ? on the optional ones.
func (a *Action) Usage() string {
	schema := a.schema()
	fields := slices.Clone(schema.PropertyOrder)
	if fields == nil {
		fields = slices.Sorted(maps.Keys(schema.Properties))
	}
	for i, field := range fields {
		if !slices.Contains(schema.Required, field) {
			fields[i] += "?"
		}
	}
	return a.ID + " {" + strings.Join(fields, ", ") + "}"
}
