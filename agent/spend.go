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
func (d *draft) callModel(ctx context.Context, req llm.Request, progress func(string)) (llm.Request, llm.Response, error) {
	sent, response, err := d.profile.Complete(ctx, d.DB.Queries, req, progress)
	if response.Usage != (llm.Usage{}) {
		d.spent = append(d.spent, d.profile.Usage(response.Usage, d.env.Dialog, d.env.Person.ID))
	}
	return sent, response, err
}

// saveUsage has the step's usage stored with its turn.
func (d *draft) saveUsage(ctx context.Context, tx *db.Tx, turn int64) {
	for _, usage := range d.spent {
		usage.TurnID = &turn
		tx.Later(func(q *db.Queries) error { return q.RecordUsage(ctx, usage) })
	}
	tx.After(func(committed bool) {
		if committed {
			d.spent = nil
		}
	})
}

// recordUnsaved stores the usage of a step that has not been committed.
func (d *draft) recordUnsaved(ctx context.Context) {
	for _, usage := range d.spent {
		models.Record(ctx, d.DB.Queries, usage)
	}
	d.spent = nil
}
