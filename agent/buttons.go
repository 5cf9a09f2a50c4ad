package agent

import (
	"context"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/phrases"
)

// deciding makes a command of a decision. Its argument names the card.
func (a *Agent) deciding(decision action.Decision) func(context.Context, command.Request) (command.Response, error) {
	return func(ctx context.Context, req command.Request) (command.Response, error) {
		ref, _ := command.FirstWord(req.Args)
		if ref == "" {
			return a.decideUnnamed(ctx, req)
		}
		return command.Note(a.cards.Decide(ctx, req.Tx, ref, req.Decider(), decision))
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
	return command.Note(a.cards.Decide(ctx, req.Tx, action.Ref(card), req.Decider(), a.cards.CancelEdit))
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

// decideByWord is the step for a plain yes or no to the card that was just shown. It reports whether
// the message is one. A request to undo what has not run is a no.
func (s *dialogState) decideByWord(ctx context.Context, row db.ListWaitingRow) (decided bool, err error) {
	m, words := row.Inbound, row.Inbound.WordsAlone()
	// A word that comes just before a forward or an album is a comment on that.
	comments := len(s.waiting) > 1 && s.waiting[1].Inbound.Part && s.waiting[1].Person.ID == m.PersonID
	if m.Follows == 0 || comments || !phrases.MayDecide(words) {
		return false, nil
	}
	shown, err := s.agent.DB.FindShownCard(ctx, s.dialog.Dialog.ID, m.ID, m.Message.ReplyTo != "")
	if db.Missing(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	line := "/reject "
	if phrases.IsYes(words) && m.Prepared.Heard != "" && !shown.Undoable {
		line = "/spoken "
	} else if phrases.IsYes(words) {
		line = "/confirm "
	}
	return true, s.agent.runCommand(ctx, s.claim, sender(row), m, line+action.Ref(shown.Card))
}
