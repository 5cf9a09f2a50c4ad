// Package action is the only way in which Bridge changes anything: the registry of actions,
// the gate before them, and the cards on which people confirm, correct and undo them.
package action

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"bridge/agent/workspace"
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

// Capability is a group of actions that is permitted, and offered to the model, as one.
type Capability struct {
	Name string
	// Owners marks a capability that only the owner has, and only in private.
	Owners bool
	// Offered marks one whose actions are always described to the model.
	Offered bool
}

// Env is whom and where an action runs for.
type Env struct {
	// DB is the transaction that commits with the result, when an OwnRows action is applied.
	DB     *db.Queries
	Person db.Person
	// Revoked marks a person who has been shut out since they asked.
	Revoked bool
	Dialog  db.Dialog
	Folder  workspace.Folder
	// PageBytes is how much of a result the model is shown at once.
	PageBytes int
}

// Preview is what an action would do, worked out from its exact input.
type Preview struct {
	db.Preview
	// Stamp is the state of the target. Nothing is applied if it has changed since the card.
	Stamp string
	// Before is what Restore needs. It is committed before the apply.
	Before []byte
}

// Outcome is what an action did.
type Outcome struct {
	// Text goes to the model and onto the receipt.
	Text string
	// Outside marks a Text that someone else wrote.
	Outside bool
	// Stamp is the state in which the target was left.
	Stamp string
}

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
	// OwnRows marks an action that changes nothing but the database, through Env.DB. It runs
	// exactly once. Any other change runs at most once.
	OwnRows bool

	// Preview changes nothing. A Read has none.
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
}

// New derives the input's JSON Schema from its type. It panics on a type that has none.
func New[In any](spec Spec[In]) *Action {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("action %s: %v", spec.ID, err))
	}
	a := &Action{Spec: Spec[string]{
		ID: spec.ID, Title: spec.Title, Description: spec.Description,
		Capability: spec.Capability, Risk: spec.Risk, OwnRows: spec.OwnRows,
		Preview: decoding(spec.Preview), Apply: decoding(spec.Apply),
	}}
	if a.schema, err = schema.Resolve(nil); err != nil {
		panic(fmt.Sprintf("action %s: %v", spec.ID, err))
	}
	a.Restore = func(ctx context.Context, env Env, input string, saved Saved) error {
		_, err := decoding(func(ctx context.Context, env Env, in In) (struct{}, error) {
			return struct{}{}, spec.Restore(ctx, env, in, saved)
		})(ctx, env, input)
		return err
	}
	return a
}

// decoding gives fn its input from JSON, and turns its panic into an error. A missing fn
// returns the zero value.
func decoding[In, Out any](fn func(context.Context, Env, In) (Out, error)) func(context.Context, Env, string) (Out, error) {
	return func(ctx context.Context, env Env, input string) (out Out, err error) {
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("the action crashed: %v", p)
			}
		}()
		var in In
		if err := json.Unmarshal([]byte(input), &in); err != nil || fn == nil {
			return out, err
		}
		return fn(ctx, env, in)
	}
}
