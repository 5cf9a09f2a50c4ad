package action

import (
	"context"
	"slices"
	"time"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// Env says for whom, and where, an action or a command runs.
type Env struct {
	// Tx is the transaction that commits with the result, if there is one: for a command that is
	// not Detached, and while an OwnRows action is applied or restored. DB then uses it too.
	Tx *db.Tx
	DB *db.Queries

	Person db.Person
	// Chat is where the request came from. A dialog's Person or Group says who may read it.
	Chat      db.Chat
	Dialog    db.Dialog
	Workspace db.Workspace
	Folder    workdir.Folder
	Policy    db.GetPolicyRow
	// Job is the background job that the dialog runs, if it runs one.
	Job *int64

	Say *text.Printer
	// Zone is the person's, else the setting timezone, else this machine's; see NeedZone.
	Zone      *time.Location
	ZoneKnown bool
	// PageBytes is how much of a result the model is shown at once.
	PageBytes int

	// Turn describes the model that made the call. It is nil if a person did.
	Turn *Turn

	// Resumed says that an earlier attempt at this Restore was cut short.
	Resumed bool

	call *disclosure
	// checked is the Stamp of the preview that the gate has just accepted.
	checked string
}

// Unchanged lets an Apply make sure that it has found its target as the gate did.
func (env Env) Unchanged(stamp string) error {
	if env.checked != "" && stamp != env.checked {
		return errChanged
	}
	return nil
}

// Turn is what the gate knows of the model that makes a call.
type Turn struct {
	// Only narrows the capabilities, unless it is nil.
	Only []string
	// InView is the mark of all that is in the prompt.
	InView trust.Mark
	// Local says that the model runs on the user's own machines.
	Local bool
	// Small says that it has only a few billion parameters, and is apt to invent what it was not told.
	Small bool
	// HoldsPrivate says that the prompt holds private text, and that some configured model may not read it.
	HoldsPrivate bool
}

// In returns the Env with its queries in a transaction.
func (env Env) In(tx *db.Tx) Env {
	env.Tx, env.DB = tx, tx.Queries
	return env
}

// Small reports whether the call was made by a small model.
func (env Env) Small() bool { return env.Turn != nil && env.Turn.Small }

// May reports whether a capability can be used.
func (env Env) May(c Capability) bool { return env.obstacle(c) == nil }

// Permits says why a capability cannot be used, or returns nil.
func (env Env) Permits(c Capability) error {
	if why := env.obstacle(c); why != nil {
		return why(c.Name)
	}
	return nil
}

// obstacle returns a function that words the refusal, or nil. Every turn checks every capability, and
// most need no wording.
func (env Env) obstacle(c Capability) func(name string) error {
	ownersPrivately := env.Person.IsOwner && env.Dialog.PersonID != nil
	switch {
	case !env.Policy.LetIn:
		return func(string) error { return text.Errorf("the person who asked no longer has access here") }
	case c.Foreground && env.Job != nil:
		return func(name string) error { return text.Errorf("a background job cannot use %s", name) }
	case c.Owners && !ownersPrivately && (c.Fixed || !slices.Contains(env.Policy.Given, c.Name)):
		return func(name string) error {
			return text.Errorf("%s is for the owner alone, in a private chat, unless the owner grants it", name)
		}
	case c.Fixed:
		return nil
	case slices.Contains(env.Policy.Denied, c.Name):
		return func(name string) error { return text.Errorf("%s is switched off here; see /permissions", name) }
	case env.Turn != nil && env.Turn.Only != nil && !slices.Contains(env.Turn.Only, c.Name):
		return func(name string) error {
			return text.Errorf("%s is not among the capabilities of this assistant or this request", name)
		}
	}
	return nil
}

// ErrNoZone is the error of NeedZone. A command that returns it has the person asked, and is
// then run again.
var ErrNoZone = text.Errorf("the user's time zone is not known; ask for it, then call set_timezone {\"zone\": IANA name}, or use /timezone")

// NeedZone fails if Zone is only a guess.
func (env Env) NeedZone() error {
	if !env.ZoneKnown {
		return ErrNoZone
	}
	return nil
}

// Asked returns the message that the model is answering. It is empty if a person made the call.
func (env Env) Asked(ctx context.Context) (db.LastWrittenRow, error) {
	if env.Turn == nil || env.Dialog.HeadID == nil {
		return db.LastWrittenRow{}, nil
	}
	return env.DB.LastWritten(ctx, *env.Dialog.HeadID)
}

// Typed reports whether the asker has written the text in this dialog.
func (env Env) Typed(ctx context.Context, text string) (bool, error) {
	return env.DB.WasTyped(ctx, env.Dialog.ID, env.Person.ID, text)
}

// Returned reports whether a result of an action in this dialog has held the text.
func (env Env) Returned(ctx context.Context, id, text string) (bool, error) {
	return env.DB.WasReturned(ctx, env.Dialog.ID, id, text)
}

// Variables returns the values that the dialog and the workspace give to an assistant's variables.
func (env Env) Variables() assistant.Scope {
	return assistant.Scope{Dialog: env.Dialog.Variables, Workspace: env.Workspace.Variables}
}
