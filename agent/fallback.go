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
// The fallback then becomes the step's profile, so the history is fitted to its context and to
// what it may read, and the usage is its own.
func (t *turnStep) completeOrFallBack(ctx context.Context, req llm.Request) (llm.Response, error) {
	if t.fellBack {
		return t.complete(ctx, req)
	}
	usual := t.Profile
	fallback, outage := usual.Current()
	if outage == nil {
		response, err := t.tryUsual(ctx, req)
		if fallback, outage = usual.Current(); outage == nil || !models.Down(err) {
			return response, err
		}
		slog.Warn("the fallback takes over", "from", usual.Name, "to", fallback.Name, "fault", outage.Cause.Fault)
	}

	t.Profile, t.fellBack = fallback, true
	response, err := t.complete(ctx, req)
	if models.Down(err) {
		usual.EndOutage() // so that Retry starts with the usual model
		notice := t.env.Say.Sprintf("Both the model and its fallback %s fail.", markup.Code(fallback.Name))
		t.notices = append(t.notices, notice)
		return response, outage.Cause
	}
	if !errors.Is(err, models.ErrBudget) {
		t.tellOf(outage)
	}
	return response, err
}

// tryUsual asks the dialog's own model, and notes whether it is down.
func (t *turnStep) tryUsual(ctx context.Context, req llm.Request) (llm.Response, error) {
	if t.Profile.InOutage() {
		req.MaxRetries = new(0) // nobody is kept waiting for a model that is known to fail
	}
	response, err := t.complete(ctx, req)
	if err == nil {
		t.Profile.EndOutage()
	}
	t.Profile.Failed(err)
	return response, err
}

// tellOf has the step's commit tell the chat that the fallback answers, once for each outage.
func (t *turnStep) tellOf(outage *models.Outage) {
	chat, say := t.env.Chat.ID, t.env.Say
	if outage.Told(chat) {
		return
	}
	notice := modelFailure(say, outage.Cause, false) + " " +
		say.Sprintf("The fallback %s answers for now.", markup.Code(t.Profile.Name))
	if t.dialog.JobID == nil {
		t.notices = append(t.notices, notice)
	}
	t.atCommit(func(ctx context.Context, tx *db.Tx) error {
		outage.MarkTold(chat)
		if t.dialog.JobID == nil {
			return nil
		}
		// A job's steps have no reply to carry the notice.
		return t.agent.Chats.Post(ctx, tx, chat, channels.Reply{Markdown: notice, Interim: true})
	})
}
