package agent

import (
	"context"

	"bridge/db"
	"bridge/llm"
	"bridge/llm/models"
)

// Every call that a server has taken counts against the budget, however it has ended.

// callModel makes one call of the dialog's model. Its usage is stored with the step, or else by
// recordUnsaved.
func (t *turnStep) callModel(ctx context.Context, req llm.Request, progress func(string)) (llm.Request, llm.Response, error) {
	sent, response, err := t.Profile.Complete(ctx, t.agent.DB.Queries, req, progress)
	if response.Usage != (llm.Usage{}) {
		t.spent = append(t.spent, t.Profile.Usage(response.Usage, t.env.Dialog, t.env.Person.ID))
	}
	return sent, response, err
}

// saveUsage has the step's usage stored with its turn.
func (t *turnStep) saveUsage(tx *db.Tx) {
	for _, usage := range t.spent {
		usage.TurnID = new(t.turn.ID)
		tx.Next.RecordUsage(usage)
	}
	tx.After(func(committed bool) {
		if committed {
			t.spent = nil
		}
	})
}

// recordUnsaved stores the usage of a step that has not been committed.
func (t *turnStep) recordUnsaved(ctx context.Context) {
	for _, usage := range t.spent {
		models.Record(ctx, t.agent.DB.Queries, usage)
	}
	t.spent = nil
}
