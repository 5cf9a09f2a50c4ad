package agent

import (
	"context"
	"errors"
	"log/slog"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/llm"
	"bridge/llm/models"
)

// completeOrFallBack is complete, by the dialog's model or, while that is down, by its fallback.
// The fallback then becomes the draft's profile, so the history is fitted to its context and to
// what it may read, and the usage is its own.
func (d *draft) completeOrFallBack(ctx context.Context, req llm.Request) (llm.Response, error) {
	if d.fellBack {
		return d.complete(ctx, req)
	}
	usual := d.profile
	fallback, outage := usual.Acting()
	if outage == nil {
		response, err := d.tryUsual(ctx, req)
		if fallback, outage = usual.Acting(); outage == nil || !models.Down(err) {
			return response, err
		}
		slog.Warn("the fallback takes over", "from", usual.Name, "to", fallback.Name, "fault", outage.Cause.Fault)
	}

	d.profile, d.fellBack = fallback, true
	response, err := d.complete(ctx, req)
	if models.Down(err) {
		usual.EndOutage() // so that Retry starts with the usual model
		notice := d.env.Say.Sprintf("Both the model and its fallback %s fail.", markup.Code(fallback.Name))
		d.notices = append(d.notices, notice)
		return response, outage.Cause
	}
	if !errors.Is(err, models.ErrBudget) {
		d.tellOf(outage)
	}
	return response, err
}

// tryUsual asks the dialog's own model, and notes whether it is down.
func (d *draft) tryUsual(ctx context.Context, req llm.Request) (llm.Response, error) {
	if d.profile.InOutage() {
		req.MaxRetries = new(0) // nobody is kept waiting for a model that is known to fail
	}
	response, err := d.complete(ctx, req)
	if err == nil {
		d.profile.EndOutage()
	}
	d.profile.Failed(err)
	return response, err
}

// tellOf has the step's commit tell the chat that the fallback answers, once for each outage.
func (d *draft) tellOf(outage *models.Outage) {
	chat, say := d.env.Chat.ID, d.env.Say
	if outage.Told(chat) {
		return
	}
	notice := modelFailure(say, outage.Cause, false) + " " +
		say.Sprintf("The fallback %s answers for now.", markup.Code(d.profile.Name))
	if d.dialog.JobID == nil {
		d.notices = append(d.notices, notice)
	}
	d.write(func(ctx context.Context, tx *db.Tx, _ int64) error {
		outage.MarkTold(chat)
		if d.dialog.JobID == nil {
			return nil
		}
		// A job's steps have no reply to carry the notice.
		return d.Chats.Post(ctx, tx, chat, channels.Reply{Markdown: notice, Interim: true})
	})
}
