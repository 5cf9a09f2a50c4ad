package history

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/db"
	"bridge/internal/text"
)

// Reference is the input that names a dialog.
type Reference struct {
	Dialog int64 `json:"dialog,omitempty" jsonschema:"default: this one"`
}

// ParseReference reads a dialog's number. What is none names no dialog.
func ParseReference(number string) Reference {
	id, err := strconv.ParseInt(cmp.Or(strings.TrimPrefix(number, "#"), "0"), 10, 64)
	if err != nil {
		id = -1
	}
	return Reference{id}
}

// pick is ParseReference for a command, where #N is a dialog's own number and N its place in /dialogs.
func pick(ctx context.Context, env action.Env, number string) (Reference, error) {
	place, notPlace := strconv.ParseUint(number, 10, 16)
	if notPlace != nil {
		return ParseReference(number), nil //nolint:nilerr // it is read the other way
	}
	rows, _, err := page(ctx, env, uint16((place+pageSize-1)/pageSize))
	if i := int(place+pageSize-1) % pageSize; place > 0 && i < len(rows) {
		return Reference{rows[i].Dialog.ID}, err
	}
	return Reference{-1}, err
}

// Do is the response that takes an action on the dialog that a command names.
func Do(ctx context.Context, env action.Env, id, number string) (command.Response, error) {
	picked, err := pick(ctx, env, number)
	if err != nil {
		return command.Response{}, err
	}
	return command.Do(id, picked)
}

var errNoDialog = text.Errorf("there is no such dialog in this workspace; /dialogs lists them")

// Lookup returns a dialog of env's person or group in env's workspace, even a deleted one.
func (r Reference) Lookup(ctx context.Context, env action.Env) (db.Dialog, error) {
	d, err := env.DB.FindOwnDialog(ctx, db.FindOwnDialogParams{
		ID: cmp.Or(r.Dialog, env.Dialog.ID), WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID,
	})
	return d, action.IfMissing(err, errNoDialog)
}

func (r Reference) find(ctx context.Context, env action.Env) (db.Dialog, error) {
	d, err := r.Lookup(ctx, env)
	if d.DeletedAt != nil {
		return db.Dialog{}, errNoDialog
	}
	return d, err
}
