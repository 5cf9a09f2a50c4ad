package chat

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

// spokenCommand answers a spoken yes to a card that cannot be undone. Its topic names the card, so that a typed yes can follow.
func (c chat) spokenCommand(ctx context.Context, req command.Request) (command.Response, error) {
	note, err := c.Core.Cards().Decide(ctx, req.Tx, req.Args, req.Decider(), c.Core.Cards().CheckOpen)
	if note != "" || err != nil {
		return command.Note(note, err)
	}
	reply := channels.Reply{Markdown: req.Say.Sprintf("This cannot be undone, so tap Confirm or type “yes”."), Topic: "spoken:" + req.Args}
	return command.Response{Reply: reply}, req.DB.KeepCardLatest(ctx, req.Inbound.ID, action.ParseRef(req.Args).ID)
}

// pendingShown is how many cards /pending shows: the newest.
const pendingShown = 10

func (c chat) pendingCommand(ctx context.Context, req command.Request) (command.Response, error) {
	cards, err := req.Tx.ListPendingCards(ctx, req.Chat.PersonID, req.Chat.GroupID)
	if err != nil {
		return command.Response{}, err
	} else if len(cards) == 0 {
		return command.Markdown(req.Say.Sprintf("No cards are waiting."))
	}
	for _, card := range cards[max(len(cards)-pendingShown, 0):] {
		if err := c.Core.Cards().Show(ctx, req.Tx, card, req.Chat.ID, req.Inbound.Message.Anchor); err != nil {
			return command.Response{}, err
		}
	}
	if len(cards) > pendingShown {
		count := req.Say.Sprintf("%d {card is|cards are} waiting.", len(cards))
		return command.Markdown(count + " " + req.Say.Sprintf("Decide these to see the older ones."))
	}
	return command.Response{}, nil
}

// straighten undoes what a phone's keyboard does to the quotes of typed JSON.
var straighten = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)

func (c chat) doCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, input := command.FirstWord(req.Args)
	if !strings.Contains(input, `"`) {
		input = straighten.Replace(input)
	}
	capability, isCapability := c.Core.Cards().Capability(id)
	if id != "" && (!isCapability || input != "" || c.Core.Cards().Has(id)) {
		return command.Response{Do: &db.PreparedCall{Action: id, Input: cmp.Or(input, "{}")}}, nil
	}
	lines := []string{req.Say.Sprintf("Use it like this: %s", markup.Code(`/do read_file {"path": "notes.md"}`)) + "\n"}
	if isCapability && req.Permits(capability) == nil {
		actions, err := c.Core.Cards().Of(ctx, capability)
		if err != nil {
			return command.Markdown(req.Say.Sprintf("I cannot do that: %s.", markup.Escape(c.Redactor.Text(text.Explain(req.Say, err)))))
		}
		for _, known := range actions {
			lines = append(lines, markup.Code(known.Usage())+" "+markup.Escape(text.Line(known.Description, 200)))
		}
		return command.Markdown(strings.Join(lines, "\n"))
	}
	var buttons []channels.Button
	for _, known := range c.Core.Cards().Capabilities() {
		if req.May(known) && known != action.Basics {
			buttons = append(buttons, command.Button(known.Name, text.Clip("/do "+known.Name, 64), known.Name))
		}
	}
	return command.Markdown(lines[0]+"\n"+req.Say.Sprintf("Which actions shall I list?"), buttons...)
}
