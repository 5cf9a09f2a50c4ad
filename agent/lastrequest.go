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
// only private dialogs. The last history messages of req come from path.
func (t *turnStep) record(req llm.Request, path dialog.Path, history int, usage llm.Usage, err error) {
	account := lastrequest.Account{
		Assistant: t.Assistant.Name, Profile: t.Profile.Name, Model: t.Profile.Model,
		Loaded: t.dialog.Dialog.Loaded, Only: t.env.Turn.Only, Usage: usage,
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		account.Fault = failure.Fault
	} else if err != nil {
		return
	}
	if t.dialog.JobID != nil || t.dialog.Dialog.PersonID == nil {
		return
	}
	if path.Summary != nil {
		history--
	}
	t.atCommit(func(_ context.Context, tx *db.Tx) error {
		return lastrequest.Save(tx, t.dialog.Dialog.ID, req, path.Entries[len(path.Entries)-history:], account)
	})
}
