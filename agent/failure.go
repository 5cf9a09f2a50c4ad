package agent

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
	"bridge/work"
)

// failToAnswer ends the turn with the reason why the model gave no answer. It returns any other error.
func (t *turnStep) failToAnswer(ctx context.Context, err error) error {
	say := t.env.Say
	switch failure, failed := errors.AsType[*llm.Error](err); {
	case errors.Is(err, models.ErrBudget):
		return t.fail(ctx, setUpFailure(say, err))
	case errors.Is(err, errFalseClaim):
		return t.fail(ctx, say.Sprintf("Not done: the model reported a change that it has not made. Only what has a receipt has changed."))
	case failed:
		slog.Warn("the model failed", "profile", t.Profile.Name, "fault", failure.Fault, "status", failure.Status)
		return t.fail(ctx, modelFailure(say, failure, t.env.Person.IsOwner && t.env.Chat.Private()))
	}
	return err
}

// modelFailure says in one sentence why there is no answer. With detail, that may quote the provider.
func modelFailure(say *text.Printer, failure *llm.Error, detail bool) string {
	switch failure.Fault {
	case llm.Unreachable:
		return say.Sprintf("I could not reach the model's server.")
	case llm.Overloaded:
		return say.Sprintf("The model's server is overloaded or failing right now.")
	case llm.Unauthorized:
		return say.Sprintf("The model's server refused the API key, so check `llm.api_key`.")
	case llm.NoCredit:
		if failure.Daily {
			return say.Sprintf("The model's quota for today is used up, so try again tomorrow, or change the plan.")
		}
		return say.Sprintf("The model's account has no credit or quota left.")
	case llm.UnknownModel:
		return say.Sprintf("The model's server does not have that model, so check `llm.model` and `llm.base_url`.")
	case llm.TooLong:
		if failure.PlanTokens > 0 {
			return say.Sprintf("The model's plan allows only %s tokens a minute, so send less, or change the plan.",
				say.Number(int64(failure.PlanTokens)))
		}
		return say.Sprintf("This is too long for the model's context, so send less at once, or send it as a file.")
	case llm.Empty:
		return say.Sprintf("The model gave no answer.")
	case llm.Endless:
		return say.Sprintf("The model's answer went on past the limit of 2 MiB, so I cut it off; retry, or change the model.")
	case llm.Garbled:
		return say.Sprintf("The model kept making tool calls that its server refused, so retry, or change the model.")
	}
	if detail && failure.Detail != "" {
		return say.Sprintf("The model's server refused the request: %s.", markup.Escape(strings.TrimRight(text.Line(failure.Detail, 200), ".")))
	}
	return say.Sprintf("The model's server refused the request.")
}

func internalFailure(say *text.Printer) string {
	return say.Sprintf("Something inside Bridge keeps failing on that message, so I have set it aside. The log has the cause.")
}

// setAside tells a sender that their message cannot be handled, so that it blocks no other.
func (a *Agent) setAside(ctx context.Context, claim *work.Claim, from db.Sender, m db.Inbound) error {
	reply := channels.Reply{Markdown: internalFailure(text.For(from.Person.Language)), Anchor: m.Message.Anchor, Streamed: true}
	if m.DialogID != nil {
		reply.Dialog = *m.DialogID
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.FinishInbound(ctx, []int64{m.ID}); err != nil {
			return err
		}
		if err := a.wakeChat(ctx, tx, from.Chat.ID); err != nil {
			return err
		}
		return a.Chats.Post(ctx, tx, from.Chat.ID, reply)
	})
}

// setUpFailure says why there is nobody to answer.
func setUpFailure(say *text.Printer, err error) string {
	switch {
	case errors.Is(err, models.ErrNone):
		return command.NoModel(say)
	case errors.Is(err, models.ErrBudget):
		return say.Sprintf("Today's budget for models is used up, so only commands work until tomorrow; see /usage.")
	}
	return say.Sprintf("I cannot answer: %s.", markup.Escape(text.Explain(say, err)))
}
