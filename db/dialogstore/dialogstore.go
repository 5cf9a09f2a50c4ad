// Package dialogstore finds and describes the dialogs that a person or a group has in one workspace.
// Its functions take the current dialog, which says whose dialogs those are, and where.
package dialogstore

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"bridge/db"
	"bridge/internal/text"
)

// PageSize is how many dialogs a page of /dialogs lists.
const PageSize = 10

// ErrMissing is the error for a dialog that does not exist, or is someone else's.
var ErrMissing = text.Errorf("there is no such dialog in this workspace; /dialogs lists them")

// Reference is the input of an action that names a dialog.
type Reference struct {
	Dialog int64 `json:"dialog,omitempty" jsonschema:"default: this one"`
}

// Lookup returns the dialog, even a deleted one.
func (r Reference) Lookup(ctx context.Context, q *db.Queries, current db.Dialog) (db.Dialog, error) {
	d, err := q.FindOwnDialog(ctx, db.FindOwnDialogParams{
		ID: cmp.Or(r.Dialog, current.ID), WorkspaceID: current.WorkspaceID, PersonID: current.PersonID, GroupID: current.GroupID,
	})
	if db.Missing(err) {
		return d, ErrMissing
	}
	return d, err
}

// Pick reads a command's argument, where #N is a dialog's id and N is its place in /dialogs. An empty
// argument means the current dialog, and any other text gives a reference to none.
func Pick(ctx context.Context, q *db.Queries, current db.Dialog, argument string) (Reference, error) {
	none := Reference{-1}
	if place, err := strconv.ParseUint(argument, 10, 16); err == nil {
		rows, _, err := Page(ctx, q, current, uint16((place+PageSize-1)/PageSize))
		if i := int(place+PageSize-1) % PageSize; place > 0 && i < len(rows) {
			return Reference{rows[i].Dialog.ID}, err
		}
		return none, err
	}
	if id, err := strconv.ParseInt(cmp.Or(strings.TrimPrefix(argument, "#"), "0"), 10, 64); err == nil {
		return Reference{id}, nil
	}
	return none, nil
}

// Page returns a page of dialogs, counted from 1, and reports whether another follows.
func Page(ctx context.Context, q *db.Queries, current db.Dialog, number uint16) (rows []db.ListDialogsRow, more bool, err error) {
	rows, err = q.ListDialogs(ctx, db.ListDialogsParams{
		WorkspaceID: current.WorkspaceID, PersonID: current.PersonID, GroupID: current.GroupID,
		Skip: int32(max(number, 1)-1) * PageSize, Most: PageSize + 1,
	})
	return rows[:min(len(rows), PageSize)], len(rows) > PageSize, err
}

// Title returns a dialog's title, or a word that says that it has none.
func Title(say *text.Printer, title string) string { return cmp.Or(title, say.Sprintf("Untitled")) }

// Describe returns one line that describes an entry of a timeline.
func Describe(say *text.Printer, entry db.Timeline) string {
	var call db.Preview
	_ = json.Unmarshal(entry.Preview, &call) // a call that failed at the gate has none
	subject := strings.TrimSpace(text.Label(say, call.Title) + " " + text.Line(call.Target, 100))
	if detail := text.Line(entry.Text, 160); subject != "" && detail != "" {
		subject += " – " + detail
	} else {
		subject += detail
	}
	switch {
	case entry.Kind == "event":
		return "💡 " + subject
	case entry.Kind == "turn" && entry.State == "failed":
		return "💬 " + say.Sprintf("%s (failed)", subject)
	case entry.Kind == "turn" && entry.State == "stopped":
		return "💬 " + say.Sprintf("%s (stopped)", subject)
	case entry.Kind == "turn":
		return "💬 " + subject
	case entry.Kind == "decision":
		return "👆 " + inState(say, entry.State, subject)
	}
	return "⚙️ " + inState(say, entry.State, subject)
}

// inState describes the state of a decision or of a call.
func inState(say *text.Printer, state, subject string) string {
	formats := map[string]string{
		"confirmed": "confirmed: %s", "rejected": "rejected: %s", "undo": "undo: %s",
		"waiting": "waiting: %s", "done": "done: %s", "failed": "failed: %s", "declined": "declined: %s", "undone": "undone: %s",
	}
	return say.Sprintf(cmp.Or(formats[state], "unknown: %s"), subject)
}
