// Package action is the only way in which Bridge changes anything: the registry of actions,
// the gate before them, and the cards on which people confirm, correct and undo them.
package action

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"bridge/agent/llm"
	"bridge/channels"
	"bridge/db"
)

// Risk decides what must happen before an action runs.
type Risk int

// The risks, in rising order.
const (
	Read        Risk = iota // runs
	Low                     // runs, with a receipt
	Medium                  // needs a card
	High                    // needs a card, every time
	Destructive             // as High, and loses something
)

func (r Risk) String() string { return [...]string{"read", "low", "medium", "high", "destructive"}[r] }

// Capability is a group of actions that is permitted, and loaded by the model, as one.
type Capability struct {
	Name string
	// Summary is its line in the prompt, in a few words. Without one, its actions are always
	// offered instead.
	Summary string
	// Owners marks a capability that is the owner's, in private, until it is granted.
	Owners bool
	// Fixed marks one that nobody can switch and nothing narrows.
	Fixed bool
	// Foreground marks one that a background job does not have.
	Foreground bool
	// Role is the model role that answers in a dialog that has loaded it, if that is assigned.
	Role string
}

// Preview is what an action would do, worked out from its exact input.
type Preview struct {
	db.Preview
	// Stamp is the state of the target. Nothing is applied if it has changed since the card.
	Stamp string
	// Before is what Restore needs. It is committed before the apply.
	Before []byte
	// Outside marks a Target that someone else wrote. The call is then outside text, however it ends.
	Outside bool
}

// Outcome is what an action did.
type Outcome struct {
	// Text goes to the model and onto the receipt.
	Text string
	// Outside marks a Text that someone else wrote.
	Outside bool
	// Stamp is the state in which the target was left.
	Stamp string
	// Files are sent to the chat.
	Files []channels.File
	// Then, if not nil, commits with the result. It may run more than once, and then commits once.
	Then func(context.Context, *db.Tx) error
}

// Outside marks an error that may quote someone else, as Outcome.Outside marks a result. It
// leaves nil as it is.
func Outside(err error) error {
	if err == nil {
		return nil
	}
	return outsideError{err}
}

type outsideError struct{ error }

func (e outsideError) Unwrap() error { return e.error }

// Saved is what was kept of an applied action for its undoing.
type Saved struct {
	Before []byte // from the Preview
	Stamp  string // from the Outcome
}

// Spec defines an action. The errors of its functions are shown to the person and the model,
// so they name the cause and the fix.
type Spec[In any] struct {
	ID string
	// Title heads its cards, and Description tells the model when to use it.
	Title, Description string
	Capability         Capability
	Risk               Risk
	// OwnRows marks an action that changes nothing but the database, through Env.Tx. It runs
	// exactly once. Any other change runs at most once.
	OwnRows bool
	// Navigates marks a Low action that only moves the chat, as to another workspace. Its receipt
	// is just its outcome, and a bare /undo passes over it.
	Navigates bool

	// Wary, if not nil, reports that this Read or Low call needs a card while outside text is
	// in the prompt, because it could carry data away or plant something for later.
	Wary func(context.Context, Env, In) (bool, error)
	// Preview changes nothing. A Read needs one only if it is Wary.
	Preview func(context.Context, Env, In) (Preview, error)
	Apply   func(context.Context, Env, In) (Outcome, error)
	// Restore takes an apply back, and refuses if the target has changed since. It is needed
	// where a preview says Undoable.
	Restore func(context.Context, Env, In, Saved) error
}

// Action is a Spec whose input is JSON.
type Action struct {
	Spec[string]
	schema *jsonschema.Resolved
	tool   llm.Tool
}

// New derives the input's JSON Schema from its type. It panics on a type that has none.
func New[In any](spec Spec[In]) *Action {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("action %s: %v", spec.ID, err))
	}
	a, err := WithSchema(spec, schema)
	if err != nil {
		panic(fmt.Sprintf("action %s: %v", spec.ID, err))
	}
	return a
}

// WithSchema is New for an action whose schema comes from elsewhere. In may be json.RawMessage.
func WithSchema[In any](spec Spec[In], schema *jsonschema.Schema) (a *Action, err error) {
	a = &Action{tool: llm.Tool{Name: spec.ID, Description: spec.Description}, Spec: Spec[string]{
		ID: spec.ID, Title: spec.Title, Description: spec.Description,
		Capability: spec.Capability, Risk: spec.Risk, OwnRows: spec.OwnRows, Navigates: spec.Navigates,
		Wary: decoding(spec.Wary), Preview: decoding(spec.Preview), Apply: decoding(spec.Apply),
		Restore: func(ctx context.Context, env Env, input string, saved Saved) error {
			_, err := decoding(func(ctx context.Context, env Env, in In) (struct{}, error) {
				return struct{}{}, spec.Restore(ctx, env, in, saved)
			})(ctx, env, input)
			return err
		},
	}}
	if a.tool.Schema, err = json.Marshal(schema); err != nil {
		return nil, err
	}
	a.schema, err = schema.Resolve(nil)
	return a, err
}

// Usage is the action's id and the fields of its input, with a ? on the optional ones.
func (a *Action) Usage() string {
	schema := a.schema.Schema()
	fields := schema.PropertyOrder
	if fields == nil {
		fields = slices.Sorted(maps.Keys(schema.Properties))
	}
	var shown []string
	for _, field := range fields {
		if !slices.Contains(schema.Required, field) {
			field += "?"
		}
		shown = append(shown, field)
	}
	return a.ID + " {" + strings.Join(shown, ", ") + "}"
}

// Always is the Wary of an action whose every call is.
func Always[In any](context.Context, Env, In) (bool, error) { return true, nil }

// Naming returns a Preview that shows only a target.
func Naming[In any](target func(In) string) func(context.Context, Env, In) (Preview, error) {
	return func(_ context.Context, _ Env, in In) (Preview, error) {
		return Preview{Preview: db.Preview{Target: target(in)}}, nil
	}
}

// Source is a capability whose actions are known only once it is asked, such as a server's.
type Source struct {
	Capability Capability
	// Prefix starts the id of each of its actions, and of no other.
	Prefix string
	// Actions is called whenever one is needed, so it keeps what it has found.
	Actions func(context.Context) ([]*Action, error)
}

// decoding gives fn its input from JSON, and turns its panic into an error. A missing fn
// returns the zero value.
func decoding[In, Out any](fn func(context.Context, Env, In) (Out, error)) func(context.Context, Env, string) (Out, error) {
	return func(ctx context.Context, env Env, input string) (out Out, err error) {
		var in In
		if err := json.Unmarshal([]byte(input), &in); err != nil || fn == nil {
			return out, err
		}
		err = Safely(func() (err error) {
			out, err = fn(ctx, env, in)
			return err
		})
		return out, err
	}
}
