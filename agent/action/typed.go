package action

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"bridge/llm"
)

// Action is a Spec whose input is JSON.
type Action struct {
	Spec[string]
	// These are worked out at their first use, so that Bridge starts quickly.
	schema    func() *jsonschema.Schema
	tool      func() llm.Tool
	everyday  func() llm.Tool
	small     func() llm.Tool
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
// If our validator cannot use the schema, any object passes the gate.
func WithSchema[In any](spec Spec[In], declared json.RawMessage) *Action {
	schema := new(jsonschema.Schema)
	err := json.Unmarshal(declared, schema)
	schema.Schema, schema.Type, schema.Types = "", "object", nil
	if err == nil {
		_, err = schema.Resolve(nil)
	}
	if err != nil {
		schema = &jsonschema.Schema{Type: "object"}
	}
	a := untyped(spec, func() *jsonschema.Schema { return schema })
	a.tool = sync.OnceValue(func() llm.Tool {
		return llm.Tool{Name: a.ToolName, Description: spec.Description, Schema: llm.PlainSchema(declared)}
	})
	return a
}

func untyped[In any](spec Spec[In], schema func() *jsonschema.Schema) *Action {
	a := &Action{
		Spec: Spec[string]{
			ID: spec.ID, Title: spec.Title, Description: spec.Description,
			ToolName: cmp.Or(spec.ToolName, spec.ID), Everyday: spec.Everyday, Small: spec.Small,
			Capability: spec.Capability, Risk: spec.Risk, OwnRows: spec.OwnRows, Navigates: spec.Navigates,
			Why: spec.Why, Hazard: spec.Hazard, Preview: decoding(spec.Preview),
			Restore: func(ctx context.Context, env Env, input string, saved Saved) error {
				return decode(input, func(in In) error { return spec.Restore(ctx, env, in, saved) })
			},
		},
		schema:    schema,
		validator: sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema().Resolve(nil) }),
	}
	a.tool = sync.OnceValue(func() llm.Tool {
		return llm.Tool{Name: a.ToolName, Description: a.Description, Schema: llm.PlainSchema(Keep(schema()))}
	})
	a.everyday = sync.OnceValue(func() llm.Tool { return a.inForm(*a.Everyday) })
	a.small = sync.OnceValue(func() llm.Tool { return a.inForm(*a.Small) })
	if spec.Apply != nil {
		a.Apply = decoding(spec.Apply)
	}
	if spec.Resolve != nil {
		a.Resolve = decoding(func(ctx context.Context, env Env, in In) (string, error) {
			resolved, err := spec.Resolve(ctx, env, in)
			return string(Keep(resolved)), err
		})
	}
	return a
}

// inForm panics if the form names a field that the input lacks.
func (a *Action) inForm(form Form) llm.Tool {
	short := jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for field := range strings.FieldsSeq(form.Fields) {
		name, optional := strings.CutSuffix(field, "?")
		whole := a.schema().Properties[name]
		if whole == nil {
			panic("action " + a.ID + " has no field " + name)
		}
		// Only a list of choices is worth its bytes in every request.
		if short.Properties[name] = new(*whole); !strings.Contains(whole.Description, "|") {
			short.Properties[name].Description = ""
		}
		short.PropertyOrder = append(short.PropertyOrder, name)
		if !optional {
			short.Required = append(short.Required, name)
		}
	}
	return llm.Tool{
		Name: cmp.Or(form.Name, a.ToolName), Description: cmp.Or(form.Description, a.Description),
		Schema: llm.PlainSchema(Keep(&short)), Examples: form.Examples, TimeField: form.Time, TextField: form.Text,
	}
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
