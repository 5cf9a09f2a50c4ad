// Package lastrequest keeps each dialog's latest request to a model, so that it can be shown exactly.
// The history is not copied. Only its length is kept, and the texts that differed from the stored ones.
package lastrequest

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"bridge/agent/dialog"
	"bridge/db"
	"bridge/llm"
)

// Account is what is known of a request beside its content.
type Account struct {
	Assistant, Profile, Model string
	// Loaded and Only are the capabilities that were loaded, and those that the turn was narrowed to.
	Loaded, Only []string
	Usage        llm.Usage
	// Fault is empty if the model answered.
	Fault llm.Fault
	// Stored counts the stored messages in the request, and Changed has the texts of those that
	// were withheld or redacted, by their place in the request.
	Stored  int
	Changed map[int]string
}

// Request is a request as it was sent.
type Request struct {
	llm.Request
	Account
	SentAt time.Time
	// Earlier says that the path has messages before those that were sent.
	Earlier bool
}

// Save notes a request whose last messages stand for entries. It belongs in the transaction that
// has stored those, and the answer if there is one.
func Save(tx *db.Tx, dialogID int64, req llm.Request, entries []dialog.Entry, account Account) error {
	lead := len(req.Messages) - len(entries)
	account.Stored, account.Changed = len(entries), map[int]string{}
	for i, e := range entries {
		if text := req.Messages[lead+i].Text; text != e.Message().Text {
			account.Changed[lead+i] = text
		}
	}
	req.Messages = req.Messages[:lead]
	opening, err := json.Marshal(req)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(account)
	if err != nil {
		return err
	}
	tx.AtCommit.SaveSentRequest(string(opening), encoded, dialogID)
	return nil
}

// Load returns a dialog's latest request, or [db.ErrMissing].
func Load(ctx context.Context, q *db.Queries, dialogID int64) (r Request, err error) {
	row, err := q.GetSentRequest(ctx, dialogID)
	if err != nil {
		return r, err
	}
	if err := errors.Join(json.Unmarshal([]byte(row.Opening), &r.Request), json.Unmarshal(row.Account, &r.Account)); err != nil {
		return r, err
	}
	r.SentAt = row.SentAt
	size := r.Stored
	if r.Fault == "" {
		size++ // the head is the answer
	}
	path, err := q.PageMessages(ctx, row.HeadID, dialogID, int32(size))
	if err != nil {
		return r, err
	} else if len(path) < size {
		return r, db.ErrMissing
	}
	r.Earlier = path[0].ParentID != nil
	for _, m := range path[:r.Stored] {
		entry := dialog.Entry{
			Role: m.Role, Preface: m.Preface, Text: m.Text, Postscript: m.Postscript,
			Extra: m.Extra, CallID: m.CallID, Failed: m.Failed,
		}
		if entry.Calls, err = dialog.Calls(m.Calls); err != nil {
			return r, err
		}
		text, changed := r.Changed[len(r.Messages)]
		if text == dialog.Withheld {
			entry = entry.Withhold()
		}
		message := entry.Message()
		if changed {
			message.Text = text
		}
		r.Messages = append(r.Messages, message)
	}
	return r, nil
}
