package agent

import (
	"context"
	"slices"

	"bridge/agent/dialog"
	"bridge/agent/trust"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/choices"
	"bridge/llm"
)

func offersChoices(row db.ListMessageCallsRow) bool {
	return row.Call.Action == choices.Action && row.Call.State == db.CallStateDone
}

// finishWithChoices ends the turn with one message: what the model wrote beside its call, the question, and the buttons.
func (t *turnStep) finishWithChoices(ctx context.Context, asked []llm.Call, rows []db.ListMessageCallsRow) error {
	head, err := t.agent.DB.GetMessage(ctx, *t.dialog.Dialog.HeadID)
	if err != nil {
		return err
	}
	call := rows[slices.IndexFunc(rows, offersChoices)].Call
	reply, mark := choices.Parse(call.Input).Reply(call.ID, head.Text), trust.Of(false, call.LocalOnly)
	t.addResults(asked, rows)
	t.add(dialog.Entry{Role: db.RoleAssistant, Text: reply.Markdown, Mark: mark})
	t.finish(markup.Speech(reply.Markdown), mark)
	return t.commit(ctx, reply)
}
