package agent

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels/markup"
	"bridge/db"
)

// firstWord splits off the first word of a command's arguments.
func firstWord(args string) (word, rest string) {
	if end := strings.IndexFunc(args, unicode.IsSpace); end >= 0 {
		return args[:end], strings.TrimSpace(args[end:])
	}
	return args, ""
}

// deciding makes a command of a decision. Its argument names the card.
func (a *Agent) deciding(decision action.Decision) func(context.Context, command.Request) (command.Response, error) {
	return func(ctx context.Context, req command.Request) (command.Response, error) {
		ref, _ := firstWord(req.Args)
		return command.Note(a.cards.Decide(ctx, req.Tx, ref, decider(req.Sender, req.Inbound), decision))
	}
}

func (a *Agent) editCommand(ctx context.Context, req command.Request) (command.Response, error) {
	_, correction := firstWord(req.Args)
	return a.deciding(func(ctx context.Context, tx *db.Tx, card db.Card, by action.Decider) (string, error) {
		switch {
		case a.Model == nil:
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
	return command.Note(a.cards.UndoLatest(ctx, req.Tx, req.Dialog.Dialog, decider(req.Sender, req.Inbound)))
}

// pendingShown is how many cards /pending shows: the newest.
const pendingShown = 10

func (a *Agent) pendingCommand(ctx context.Context, req command.Request) (command.Response, error) {
	cards, err := req.Tx.ListPendingCards(ctx, req.Chat.PersonID, req.Dialog.Dialog.WorkspaceID)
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
		return command.Markdown(req.Say.Sprintf("%d cards are waiting.", len(cards)) + " " + req.Say.Sprintf("Decide these to see the older ones."))
	}
	return command.Response{}, nil
}

// straighten undoes what a phone's keyboard does to the quotes of typed JSON.
var straighten = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)

func (a *Agent) doCommand(ctx context.Context, req command.Request) (command.Response, error) {
	env := a.env(ctx, req.Tx.Queries, req.Dialog, req.Person)
	id, input := firstWord(req.Args)
	if id == "" {
		lines := []string{req.Say.Sprintf("Use it like this: %s", markup.Code(`/do read_file {"path": "notes.md"}`)) + "\n"}
		for _, known := range a.Actions.Permitted(env) {
			lines = append(lines, markup.Code(known.ID)+" – "+markup.Escape(known.Description))
		}
		return command.Markdown(strings.Join(lines, "\n"))
	}
	if !strings.Contains(input, `"`) {
		input = straighten.Replace(input)
	}
	proposal := a.cards.Consider(ctx, env, id, cmp.Or(input, "{}"))
	if proposal.State == db.CallStateFailed {
		return command.Markdown(req.Say.Sprintf("I cannot do that: %s.", markup.Escape(proposal.Result)))
	}
	_, err := a.cards.Propose(ctx, req.Tx, action.Origin{Env: env, Chat: &req.Chat.ID, Anchor: req.Inbound.Message.Anchor}, []action.Proposal{proposal})
	return command.Response{}, err
}
