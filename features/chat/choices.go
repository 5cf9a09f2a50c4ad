package chat

import (
	"context"
	"strconv"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/choices"
	"bridge/internal/text"
)

// resolveChoices keeps secrets off the buttons.
func (c chat) resolveChoices(_ context.Context, env action.Env, in choices.Offer) (choices.Offer, error) {
	if env.Turn == nil {
		return in, text.Errorf("only a model can offer choices")
	}
	in.Question = c.Redactor.Known(in.Question)
	for i, label := range in.Choices {
		in.Choices[i] = c.Redactor.Known(label)
	}
	return in, in.Check()
}

// offerChoices only gives the call its mark. The turn shows the choices as it ends.
func offerChoices(_ context.Context, env action.Env, _ choices.Offer) (action.Outcome, error) {
	return action.Outcome{Text: "The user's next message may be the answer.", From: trust.OutsideIf(env.InView().IsOutside())}, nil
}

// chooseCommand takes "CALL NUMBER", and hands that choice to the model.
func chooseCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, number := command.FirstWord(req.Args)
	call, err := req.DB.FindOpenChoices(ctx, command.Number(id), req.Dialog.ID, choices.Action)
	if err != nil && !db.Missing(err) {
		return command.Response{}, err
	}
	labels, n := choices.Parse(call.Input).Choices, int(command.Number(number))
	if n < 1 || n > len(labels) {
		return command.Note(req.Say.Sprintf("That question is no longer open. Write what you would like."), nil)
	}
	ask := command.Ask{Text: "#" + strconv.Itoa(n)}
	switch label := labels[n-1]; {
	case call.LocalOnly: // The label is in the history, for a model that may read it.
	case call.Outside:
		ask.Quotes = []channels.Quote{{Kind: "the choice that the user pressed", Text: label}}
	default:
		ask.Text = label
	}
	return command.Response{Ask: &ask}, nil
}
