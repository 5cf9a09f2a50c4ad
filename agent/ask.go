package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
)

// ask is the step that calls the model, and commits its answer or its calls.
func (d *draft) ask(ctx context.Context) (more bool, err error) {
	defer d.recordUnsaved(ctx)
	trouble, err := d.setUp(ctx)
	var req llm.Request
	if err == nil && trouble == nil {
		req, err = d.instruct(ctx)
	}
	if err := cmp.Or(err, d.takeNews(ctx)); err != nil {
		return false, err
	}
	d.take(d.line, 2*prompt.Tokens(d.env.PageBytes))
	steps := min(d.Limits.Steps, cmp.Or(d.assistant.MaxSteps, d.Limits.Steps))
	switch missing := d.assistant.Missing(scopeOf(d.env)); {
	case trouble != nil:
		return true, d.fail(ctx, setUpFailure(d.env.Say, trouble))
	case missing != nil:
		return true, d.askVariable(ctx, *missing)
	case int(d.current.Steps) >= steps:
		return true, d.fail(ctx, d.env.Say.Sprintf("I stopped at the limit of %d steps in one turn; Retry lets me go on.", steps))
	case len(d.firstCalls) > 0:
		d.add(dialog.Entry{Role: db.RoleAssistant, Calls: d.firstCalls})
		return true, d.commit(ctx, channels.Reply{})
	}

	d.noteRelated(ctx)
	response, err := d.completeDespiteRefusal(ctx, req)
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case errors.Is(err, errCompacted) || ctx.Err() == nil && errors.Is(err, context.Canceled):
		return true, nil // the next step finds a summary, or why it was interrupted
	case errors.Is(err, models.ErrBudget):
		return true, d.fail(ctx, setUpFailure(d.env.Say, err))
	case errors.Is(err, errFalseClaim):
		return true, d.fail(ctx, d.env.Say.Sprintf("Not done: the model reported a change that it has not made. Only what has a receipt has changed."))
	case failed:
		slog.Warn("the model failed", "profile", d.profile.Name, "fault", failure.Fault, "status", failure.Status)
		return true, d.fail(ctx, modelFailure(d.env.Say, failure, d.env.Person.IsOwner && d.env.Chat.Private()))
	case err != nil:
		return false, err
	}
	d.final = len(response.Message.Calls) == 0 && len(d.line) == len(d.taken) && len(d.line) < lineLength
	return !d.final, d.commit(ctx, d.answer(response))
}

var errCompacted = text.Errorf("the history has been summarised")

// complete is completeUnseen with a preview, until the turn is stopped.
func (d *draft) complete(ctx context.Context, req llm.Request) (llm.Response, error) {
	show, stopPreview := d.preview(ctx)
	defer stopPreview()
	stoppable, release := d.claim.Interruptible(ctx)
	defer release()
	return d.completeUnseen(stoppable, req, show)
}

// completeUnseen sends the request with as much history as fits, unless it summarises that first. The
// estimate of tokens can be too low, so a request that is refused as too long is tried with less.
func (d *draft) completeUnseen(ctx context.Context, req llm.Request, show func(string)) (response llm.Response, err error) {
	budget, start := historyBudget(d.profile.Context(ctx), req), d.current.Position
	path, err := dialog.Load(ctx, d.DB.Queries, d.dialog, start, budget)
	if err != nil {
		return response, err
	}
	path = path.With(d.entries, d.dialog.Length).Last(d.assistant.ContextMessages, start)
	d.latest = path.Latest()
	local := d.mayReadFiles(d.profile)
	d.answerMark = trust.Of(false, local && path.Mark().IsPrivate())
	lead, others := req.Messages, false
	if !d.env.Chat.Private() {
		// To the asker, what others in a group have written is outside text.
		if others, err = d.DB.OthersHaveSpoken(ctx, d.dialog.Dialog.ID, d.env.Person.ID); err != nil {
			return response, err
		}
	}
	for range 3 {
		if path.Tokens() > budget {
			if compacted, err := d.compact(ctx, llm.Request{System: req.System, Tools: req.Tools, Messages: lead}, path, budget); err != nil || compacted {
				return response, cmp.Or(err, errCompacted)
			}
		}
		history, mark := path.Fit(budget, start, local)
		req.Messages = slices.Concat(lead, history)
		d.env.Turn.InView = mark.With(trust.OutsideIf(others))
		d.current.SawOutside = d.env.Turn.InView.IsOutside()
		var sent llm.Request
		sent, response, err = d.respond(ctx, req, show)
		d.record(sent, path, len(history), response.Usage, err)
		if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Fault != llm.TooLong {
			break
		}
		budget = min(budget, path.Tokens()) / 2
	}
	return response, err
}

// mayReadFiles reports whether a model may be sent what came from a received file.
func (d *draft) mayReadFiles(model *models.Profile) bool {
	return model.Local || slices.Contains(d.env.Policy.Grants, action.ConsentGrant)
}

// historyBudget is the context, less the fixed part of a request and room for the answer.
func historyBudget(contextTokens int, req llm.Request) int64 {
	fixed := len(req.System)
	for _, tool := range req.Tools {
		fixed += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, m := range req.Messages {
		fixed += len(m.Text)
	}
	return max(int64(contextTokens-min(contextTokens/4, 8192))-prompt.Tokens(fixed), int64(contextTokens/8))
}

// answer adds the model's response to the turn, and returns what the chat is told of it.
func (d *draft) answer(response llm.Response) channels.Reply {
	m, turn := response.Message, &d.current
	m.Text = d.Redactor.Known(m.Text)
	d.add(dialog.Entry{Role: db.RoleAssistant, Text: m.Text, Calls: m.Calls, Extra: m.Extra, Mark: d.answerMark})
	turn.Steps++
	if response.Truncated {
		d.notices = append(d.notices, d.env.Say.Sprintf("This answer was cut off at the model's length limit."))
	}
	if len(m.Calls) == 0 {
		d.finish(markup.Speech(m.Text), d.answerMark)
	}
	return channels.Reply{Markdown: m.Text}
}

// finish ends the turn. speech is what is read aloud, if the asker wants that. mark is its mark.
func (d *draft) finish(speech string, mark trust.Mark) {
	d.current.State = db.TurnStateDone
	switch {
	case !d.speaks():
	case mark.IsPrivate() && !d.SpeakerIsLocal && !slices.Contains(d.env.Policy.Grants, action.ConsentGrant):
		d.notices = append(d.notices, d.env.Say.Sprintf("This draws on a received file, so it is not sent to the speech server."))
	default:
		d.current.ToSpeak = speech
	}
	if d.current.ToSpeak != "" || d.needsTitle(d.dialog, d.profile) {
		d.write(func(ctx context.Context, tx *db.Tx, turn int64) error {
			d.Work.Wake(ctx, tx, followKind, turn)
			return nil
		})
	}
}
