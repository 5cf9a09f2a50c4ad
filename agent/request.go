package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
)

var errCompacted = text.Errorf("the history has been summarised")

// complete is completeWithHistory with a preview, until the turn is stopped.
func (t *turnStep) complete(ctx context.Context, req llm.Request) (llm.Response, error) {
	var answer draft
	stopPreview := t.preview(ctx, &answer)
	defer stopPreview()
	stoppable, release := t.claim.Interruptible(ctx)
	defer release()
	var show func(string)
	if t.dialog.JobID == nil && t.Assistant.Streams() {
		show = answer.set
	}
	response, err := t.completeWithHistory(stoppable, req, show)
	*t.unfinished = dialog.Entry{}
	if stoppable.Err() != nil {
		shown := t.agent.Redactor.Known(strings.TrimSpace(answer.showable()))
		*t.unfinished = dialog.Entry{Role: db.RoleAssistant, Text: shown, Mark: t.answerMark}
	}
	return response, err
}

// completeWithHistory sends the request with as much history as fits, unless it summarises that first. The
// estimate of tokens can be too low, so a request that is refused as too long is tried with less.
func (t *turnStep) completeWithHistory(ctx context.Context, req llm.Request, show func(string)) (response llm.Response, err error) {
	budget, start := historyBudget(t.Profile.Context(ctx), req), t.turn.Position
	path, err := dialog.Load(ctx, t.agent.DB.Queries, t.dialog, start, budget)
	if err != nil {
		return response, err
	}
	// An answer that stays in the window may repeat outside text that has left it.
	earlier := trust.OutsideIf(path.Mark().IsOutside())
	t.recall(ctx, req, path.Last(t.Assistant.ContextMessages, start))
	path = path.With(t.entries, t.dialog.Length).Last(t.Assistant.ContextMessages, start)
	t.latest = path.Latest()
	local := t.mayReadFiles(t.Profile)
	t.answerMark = trust.Of(false, local && path.Mark().IsPrivate())
	lead, others := req.Messages, false
	if !t.env.Chat.Private() {
		// To the asker, what others in a group have written is outside text.
		if others, err = t.agent.DB.OthersHaveSpoken(ctx, t.dialog.Dialog.ID, t.env.Person.ID); err != nil {
			return response, err
		}
	}
	for range 3 {
		if path.Tokens() > budget {
			opening := llm.Request{System: req.System, Tools: req.Tools, Messages: lead}
			if compacted, err := t.compact(ctx, opening, path, budget); err != nil {
				return response, err
			} else if compacted {
				return response, errCompacted
			}
		}
		history, mark := path.Fit(budget, start, local)
		req.Messages = slices.Concat(lead, history)
		t.env.Turn.InView = mark.With(earlier).With(trust.OutsideIf(others))
		t.turn.SawOutside = t.env.Turn.InView.IsOutside()
		var sent llm.Request
		sent, response, err = t.completeReviewed(ctx, req, show)
		t.record(sent, path, len(history), response.Usage, err)
		if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Fault != llm.TooLong {
			break
		}
		budget = min(budget, path.Tokens()) / 2
	}
	return response, err
}

// mayReadFiles reports whether a model may be sent what came from a received file.
func (t *turnStep) mayReadFiles(model *models.Profile) bool {
	return model.Local || slices.Contains(t.env.Policy.Grants, action.ConsentGrant)
}

// historyBudget is the context, less the fixed part of a request and room for the answer.
func historyBudget(contextTokens int, req llm.Request) int64 {
	return max(int64(contextTokens-min(contextTokens/4, 8192))-prompt.Tokens(fixedBytes(req)), int64(contextTokens/8))
}

func fixedBytes(req llm.Request) int {
	fixed := len(req.System)
	for _, tool := range req.Tools {
		fixed += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, m := range req.Messages {
		fixed += len(m.Text)
	}
	return fixed
}
