// Package action is the only way in which Bridge changes anything: the registry of actions,
// the gate before them, and the cards on which people confirm, correct and undo them.
package action

import (
	"context"
	"encoding/json"

	"bridge/agent/trust"
	"bridge/channels"
	"bridge/db"
	"bridge/llm"
)

// Risk decides what must happen before an action runs.
type Risk int

// The risks, in rising order.
const (
	Read        Risk = iota // runs
	Low                     // adds, or changes Bridge's own small records: runs, with a receipt
	Medium                  // replaces or moves something of the user's: needs a card, or a standing grant
	High                    // reaches other people, runs code, or cannot be undone: needs a card, every time
	Destructive             // as High, and loses something
)

func (r Risk) String() string { return [...]string{"read", "low", "medium", "high", "destructive"}[r] }

// Capability is a group of actions that is permitted, and loaded by the model, as one.
type Capability struct {
	Name string
	// Summary is its line in the prompt, in a few words. It is empty if all its actions are
	// everyday ones, so that there is nothing to load.
	Summary string
	// From is the mark of each preview, result and error that states none. Left out, it is outside.
	From trust.Mark
	// Rank orders the tools of a small model, which favours those that come first. 1 is first, and 0 last.
	Rank int
	// Mentions is a pattern for the words, in any language, by which an answer names its changes.
	Mentions string
	// Owners marks a capability that only the owner has, in a private chat, until it is granted to others.
	Owners bool
	// Fixed marks one that cannot be switched off, and that an assistant's own list does not take away.
	Fixed bool
	// Foreground marks one that a background job does not have.
	Foreground bool
	// Role is the model role that answers in a dialog that has loaded it, if that is assigned.
	Role string
}

// Preview is what an action would do, worked out from its exact input.
type Preview struct {
	db.Preview
	// OnlyAdds makes an undoable call of a Medium action a Low one.
	OnlyAdds bool
	// Hazard, if it is set, replaces the action's.
	Hazard Hazard
	// Stamp identifies the state of the target, as a hash does. Nothing is applied if it has changed since the card.
	Stamp string
	// Leaves is the Outcome's Stamp, if that can be known beforehand. A call that a crash interrupts
	// can then be undone, and a later call of the card can build on it; see [db.Preview.Effect].
	Leaves string
	// Before is what Restore needs. It is committed before the apply.
	Before []byte
	// From says where the Target and the Detail came from. The call keeps this mark, however it ends.
	From trust.Mark
	// Apply does what the preview has worked out, for a Spec that has no Apply of its own. The gate
	// previews once more just before, in the transaction if there is one, and calls that preview's Apply.
	Apply func() (Outcome, error)
}

// Outcome is what an action did.
type Outcome struct {
	// Text goes to the model, the command line and the API.
	Text string
	// Receipt is one plain sentence that tells the person what has changed, with no id: "Added milk to
	// shopping.md." See [Stress]. Without one, the receipt has the title, the target and the Text.
	Receipt string
	// From says where the Text came from.
	From trust.Mark
	// Stamp is the state in which the target was left.
	Stamp string
	// Files are sent to the chat.
	Files []channels.File
	// Then, if not nil, runs in the transaction that stores the result. That may be retried, but commits once.
	Then func(context.Context, *db.Tx) error
}

// Partly marks the error of an Apply that has made some of its change, which can then be undone.
// It leaves nil as it is.
func Partly(err error) error {
	if err == nil {
		return nil
	}
	return partialError{err}
}

type partialError struct{ error }

func (e partialError) Unwrap() error { return e.error }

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
	// ToolName replaces ID for the model, if ID is a common word or a part of another. Some
	// servers take any offered name that they find in a call.
	ToolName string
	// Everyday, if not nil, has the action offered before its capability is loaded.
	Everyday *Form
	// Small, if not nil, is the form in which a small model is offered it. That has few tools,
	// named verb first, since it picks one by the first word.
	Small      *Form
	Capability Capability
	Risk       Risk
	// Why is the sentence by which a card explains a risk above Low, such as "This runs code."
	Why string
	// Hazard is what outside text could achieve through it.
	Hazard Hazard
	// OwnRows marks an action that changes nothing but the database, through Env.Tx. It runs
	// exactly once. Any other change runs at most once.
	OwnRows bool
	// Navigates marks a Low action that only moves the chat, as to another workspace. Its receipt
	// is just its outcome, and a bare /undo passes over it.
	Navigates bool

	// Resolve, if not nil, works out the names and times in an input. It runs once, and its result
	// is the input from then on, so that the card, the apply and the Undo mean the same thing. Its
	// error may be one from [Instead].
	Resolve func(context.Context, Env, In) (In, error)
	// Preview changes nothing. A Read needs one only if it has a Hazard.
	Preview func(context.Context, Env, In) (Preview, error)
	Apply   func(context.Context, Env, In) (Outcome, error)
	// Restore takes an apply back, and refuses if the target has changed since. It is needed
	// where a preview says Undoable. A crash has it run again, so it finishes what it finds half done.
	Restore func(context.Context, Env, In, Saved) error
}

// Form is a short form in which an action is offered.
type Form struct {
	// Name and Description are the action's own unless they are set.
	Name, Description string
	// Fields names the offered fields of the input, with a ? after each optional one.
	Fields   string
	Examples []llm.Example
	// Time and Text name the fields for which a small model can only copy a time, or words, from
	// the user. It would otherwise work times out wrongly, and translate.
	Time, Text string
	// OnceLoaded keeps a Small form back until its capability has been loaded.
	OnceLoaded bool
}

// Instead is the error by which a Resolve passes its call on to another action.
func Instead[In any](id string, input In) error { return &passedOn{id, string(Keep(input))} }

type passedOn struct{ id, input string }

func (p *passedOn) Error() string { return "the call belongs to " + p.id }

// Naming returns a Preview that shows only a target.
func Naming[In any](target func(In) string) func(context.Context, Env, In) (Preview, error) {
	return func(_ context.Context, _ Env, in In) (Preview, error) {
		return Preview{Preview: db.Preview{Target: target(in)}}, nil
	}
}

// Keep encodes a [Preview.Before] for [Restoring].
func Keep[T any](before T) []byte {
	encoded, _ := json.Marshal(before) // plain data always encodes
	return encoded
}

// Restoring returns a Restore that gets what [Keep] was given, and the outcome's stamp.
func Restoring[In, T any](
	restore func(ctx context.Context, env Env, before T, stamp string) error,
) func(context.Context, Env, In, Saved) error {
	return func(ctx context.Context, env Env, _ In, saved Saved) error {
		var before T
		if err := json.Unmarshal(saved.Before, &before); err != nil {
			return err
		}
		return restore(ctx, env, before, saved.Stamp)
	}
}

// Source is a capability whose actions must be asked for, such as those of an MCP server.
type Source struct {
	Capability Capability
	// Prefix starts the id of each of its actions, and of no other.
	Prefix string
	// Actions is called whenever one is needed, so it keeps what it has found.
	Actions func(context.Context) ([]*Action, error)
}
