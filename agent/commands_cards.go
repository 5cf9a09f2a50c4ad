package agent

import (
	"cmp"
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

func deciderOf(req command.Request) action.Decider {
	return decider(db.Sender{Person: req.Person, Chat: req.Chat}, req.Inbound)
}

// deciding makes a command of a decision. Its argument names the card.
func (a *Agent) deciding(decision action.Decision) func(context.Context, command.Request) (command.Response, error) {
	return func(ctx context.Context, req command.Request) (command.Response, error) {
		ref, _ := command.FirstWord(req.Args)
		if ref == "" {
			return a.decideUnnamed(ctx, req)
		}
		return command.Note(a.cards.Decide(ctx, req.Tx, ref, deciderOf(req), decision))
	}
}

// decideUnnamed answers a button's command that was typed bare. It can cancel an edit, but
// decides no card that it does not name.
func (a *Agent) decideUnnamed(ctx context.Context, req command.Request) (command.Response, error) {
	id, err := action.CorrectedCard(ctx, req.DB, req.Inbound)
	if name, _, _ := channels.ParseCommand(req.Inbound.Message.Text); err != nil || id == 0 || name != "cancel" {
		return command.Note(req.Say.Sprintf("Use the card's buttons. /pending shows the cards that are waiting."), err)
	}
	card, err := req.DB.GetCard(ctx, id)
	if err != nil {
		return command.Response{}, err
	}
	return command.Note(a.cards.Decide(ctx, req.Tx, action.Ref(card), deciderOf(req), a.cards.CancelEdit))
}

func (a *Agent) editCommand(ctx context.Context, req command.Request) (command.Response, error) {
	_, correction := command.FirstWord(req.Args)
	return a.deciding(func(ctx context.Context, tx *db.Tx, card db.Card, by action.Decider) (string, error) {
		switch {
		case !a.hasModel():
			return req.Say.Sprintf("Editing needs a model. Reject this card and use /do again."), nil
		case correction == "":
			return a.cards.Edit(ctx, tx, card, by)
		}
		req.Inbound.Message.Text = correction
		return a.replace(ctx, tx, card, by, req.Inbound)
	})(ctx, req)
}

func (a *Agent) undoCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args != "" {
		return a.deciding(a.cards.Undo)(ctx, req)
	}
	return command.Note(a.cards.UndoLatest(ctx, req.Tx, deciderOf(req)))
}

// pendingShown is how many cards /pending shows: the newest.
const pendingShown = 10

func (a *Agent) pendingCommand(ctx context.Context, req command.Request) (command.Response, error) {
	cards, err := req.Tx.ListPendingCards(ctx, req.Chat.PersonID, req.Chat.GroupID)
	if err != nil {
		return command.Response{}, err
	} else if len(cards) == 0 {
		return command.Markdown(req.Say.Sprintf("No cards are waiting."))
	}
	for _, card := range cards[max(len(cards)-pendingShown, 0):] {
		if err := a.cards.Show(ctx, req.Tx, card, req.Chat.ID, req.Inbound.Message.Anchor); err != nil {
			return command.Response{}, err
		}
	}
	if len(cards) > pendingShown {
		return command.Markdown(req.Say.Sprintf("%d {card is|cards are} waiting.", len(cards)) + " " + req.Say.Sprintf("Decide these to see the older ones."))
	}
	return command.Response{}, nil
}

// straighten undoes what a phone's keyboard does to the quotes of typed JSON.
var straighten = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)

func (a *Agent) doCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, input := command.FirstWord(req.Args)
	if !strings.Contains(input, `"`) {
		input = straighten.Replace(input)
	}
	capability, isCapability := a.cards.Capability(id)
	if id != "" && (!isCapability || input != "" || a.cards.Has(id)) {
		return command.Response{Do: &db.PreparedCall{Action: id, Input: cmp.Or(input, "{}")}}, nil
	}
	lines := []string{req.Say.Sprintf("Use it like this: %s", markup.Code(`/do read_file {"path": "notes.md"}`)) + "\n"}
	if isCapability && req.Permits(capability) == nil {
		actions, err := a.cards.Of(ctx, capability)
		if err != nil {
			return command.Markdown(req.Say.Sprintf("I cannot do that: %s.", markup.Escape(a.Redactor.Text(text.Explain(req.Say, err)))))
		}
		for _, known := range actions {
			lines = append(lines, markup.Code(known.Usage())+" "+markup.Escape(text.Line(known.Description, 200)))
		}
		return command.Markdown(strings.Join(lines, "\n"))
	}
	var buttons []channels.Button
	for _, c := range a.cards.Capabilities() {
		if req.Permits(c) == nil && c != action.Basics && len(buttons) < command.MaxButtons {
			buttons = append(buttons, channels.Button{Label: c.Name, Command: text.Clip("/do "+c.Name, 64), Words: []string{c.Name}})
		}
	}
	return command.Markdown(lines[0]+"\n"+req.Say.Sprintf("Which actions shall I list?"), buttons...)
}
