package agent

import (
	"context"
	"errors"
	"log/slog"

	"bridge/agent/dialog"
	"bridge/agent/llm"
	"bridge/agent/prompt"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
)

// ask is the step that calls the model, and commits its answer or its calls.
func (s *scene) ask(ctx context.Context, d *draft) (more bool, err error) {
	env := s.env(ctx, s.DB.Queries, s.dialog, d.Person)
	if err := d.takeNews(ctx, env.PageBytes); err != nil {
		return false, err
	}
	d.take(s.line, 2*prompt.Tokens(env.PageBytes))
	system, err := prompt.System(env.Folder)
	switch {
	case s.Model == nil:
		return true, d.fail(ctx, noModel(d.say))
	case err != nil:
		return true, d.fail(ctx, d.say.Sprintf("I cannot read my instructions: %s.", markup.Escape(err.Error())))
	case int(d.current.Steps) >= s.Limits.Steps:
		return true, d.fail(ctx, d.say.Sprintf("I stopped at the limit of %d steps in one turn; Retry lets me go on.", s.Limits.Steps))
	}

	response, err := d.complete(ctx, llm.Request{System: system, Tools: s.Actions.Tools(env)})
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case ctx.Err() == nil && errors.Is(err, context.Canceled):
		return true, nil // interrupted: the next step finds out why
	case failed:
		slog.Warn("the model failed", "dialog", s.dialog.Dialog.ID, "fault", failure.Fault, "status", failure.Status)
		return true, d.fail(ctx, modelFailure(d.say, failure, d.Person.IsOwner && d.Chat.Private()))
	case err != nil:
		return false, err
	}
	return len(response.Message.Calls) > 0 || len(s.line) > len(d.taken), d.commit(ctx, d.answer(response))
}

// complete sends the request with as much history as fits. The estimate of tokens can be too
// low, so a request that is refused as too long is tried with less.
func (d *draft) complete(ctx context.Context, req llm.Request) (response llm.Response, err error) {
	show, stopPreview := d.Chats.Preview(ctx, d.Chat, d.current.Anchor)
	defer stopPreview()
	stoppable, release := d.claim.Interruptible(ctx)
	defer release()

	budget := historyBudget(d.Model.ContextTokens(ctx), req)
	for range 3 {
		if req.Messages, err = dialog.Window(ctx, d.DB.Queries, d.dialog, d.entries, d.current.Position, budget); err != nil {
			return response, err
		}
		response, err = d.Model.Complete(stoppable, req, show)
		if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Fault != llm.TooLong {
			break
		}
		budget = min(budget, d.dialog.Length) / 2
	}
	return response, err
}

// historyBudget is the context, less the fixed part of a request and room for the answer.
func historyBudget(contextTokens int, req llm.Request) int64 {
	fixed := len(req.System)
	for _, tool := range req.Tools {
		fixed += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return int64(contextTokens-min(contextTokens/4, 8192)) - prompt.Tokens(fixed)
}

// answer adds the model's response to the turn, and returns what the chat is told of it.
func (d *draft) answer(response llm.Response) channels.Reply {
	m, turn := response.Message, &d.current
	d.add(dialog.Entry{Role: db.RoleAssistant, Text: m.Text, Calls: m.Calls, Extra: m.Extra})
	turn.Steps++
	turn.Model = d.Model.Name()
	turn.InputTokens += response.Usage.Input
	turn.CachedTokens += response.Usage.Cached
	turn.OutputTokens += response.Usage.Output

	if len(m.Calls) == 0 {
		turn.State = db.TurnStateDone
		if d.speaks() {
			turn.ToSpeak = markup.Speech(m.Text)
		}
	}
	if response.Truncated {
		m.Text += "\n\n" + d.say.Sprintf("(The answer was cut off at the model's length limit.)")
	}
	return channels.Reply{Markdown: m.Text, Interim: len(m.Calls) > 0 || turn.ToSpeak != ""}
}
