package agent

import (
	"context"
	"errors"

	"bridge/agent/dialog"
	"bridge/agent/lastrequest"
	"bridge/db"
	"bridge/llm"
)

// record has the step's commit note a request that went to the model, for the console, which shows
// only private dialogs. Its last messages, as many as history, are what was fitted of path.
func (d *draft) record(req llm.Request, path dialog.Path, history int, usage llm.Usage, err error) {
	account := lastrequest.Account{
		Assistant: d.assistant.Name, Profile: d.profile.Name, Model: d.profile.Model, Loaded: d.dialog.Dialog.Loaded, Only: d.env.Turn.Only, Usage: usage,
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		account.Fault = failure.Fault
	} else if err != nil {
		return
	}
	if d.dialog.JobID != nil || d.dialog.Dialog.PersonID == nil {
		return
	}
	if path.Summary != nil {
		history--
	}
	d.write(func(ctx context.Context, tx *db.Tx, _ int64) error {
		return lastrequest.Save(ctx, tx, d.dialog.Dialog.ID, req, path.Entries[len(path.Entries)-history:], account)
	})
}
