package chat

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

// undoCommand undoes the card that it names, or the receipt that it replies to, or else the latest change.
func (c chat) undoCommand(ctx context.Context, req command.Request) (command.Response, error) {
	cards := c.Core.Cards()
	ref, _ := command.FirstWord(req.Args)
	if ref == "" && action.IsCardTopic(req.Inbound.Topic) {
		id, err := action.CorrectedCard(ctx, req.DB, req.Inbound)
		if err != nil {
			return command.Response{}, err
		}
		card, err := req.DB.GetCard(ctx, id)
		if err != nil && !db.Missing(err) {
			return command.Response{}, err
		}
		ref = action.Ref(card)
	}
	if ref != "" {
		return command.Note(cards.Decide(ctx, req.Tx, ref, req.Decider(), cards.Undo))
	}
	return command.Note(cards.UndoLatest(ctx, req.Tx, req.Decider()))
}

// mistakenCommand takes back what a question made of a message that was not its answer, and gives the message to the model.
func (c chat) mistakenCommand(ctx context.Context, req command.Request) (command.Response, error) {
	cards := c.Core.Cards()
	var words string
	takeBack := func(ctx context.Context, tx *db.Tx, card db.Card, by action.Decider) (string, error) {
		calls, err := tx.ListCardCalls(ctx, card.ID)
		if err != nil || len(calls) == 0 || calls[0].Preview.Answer == "" || card.PersonID != by.Person.ID {
			return req.Say.Sprintf("That card was not made from an answer of yours."), err
		}
		if card.DialogID != req.Dialog.ID {
			return req.Say.Sprintf("That was said in another dialog, so I will not take it up here. The other buttons still work."), nil
		}
		decide := cards.Undo
		if action.Waits(card.State) {
			decide = cards.Reject
		}
		if note, err := decide(ctx, tx, card, by); note != "" || err != nil {
			return note, err
		}
		// The words are handed on once, even if the Undo later fails.
		words = calls[0].Preview.Answer
		return "", tx.ForgetAnswer(ctx, calls[0].ID)
	}
	if note, err := cards.Decide(ctx, req.Tx, req.Args, req.Decider(), takeBack); note != "" || err != nil {
		return command.Note(note, err)
	}
	return command.Response{Ask: &command.Ask{Text: words}}, nil
}

// previewUndo finds the change that /undo would take back.
func (c chat) previewUndo(ctx context.Context, env action.Env, _ struct{}) (preview action.Preview, err error) {
	card, err := env.DB.LockLatestChange(ctx, env.Person.ID, env.Chat.GroupID)
	if err != nil {
		return preview, action.IfMissing(err, text.Errorf("there is nothing to undo"))
	}
	calls, err := env.DB.ListCardCalls(ctx, card.ID)
	if err != nil {
		return preview, err
	}
	var changes []string
	for _, call := range calls {
		if action.CanUndo(call) {
			changes = append(changes, strings.TrimSpace(text.Label(env.Say, call.Preview.Title)+" "+call.Preview.Target))
			preview.From = preview.From.With(action.MarkOf(call)).With(trust.OutsideIf(card.Tainted))
		}
	}
	if changes == nil {
		return preview, text.Errorf("the latest change cannot be undone")
	}
	preview.Target, preview.Stamp = strings.Join(changes, "; "), strconv.FormatInt(card.ID, 10)
	preview.Apply = func() (action.Outcome, error) {
		return action.Outcome{Text: env.Say.Sprintf("Undone:") + " " + preview.Target, From: preview.From}, c.undo(ctx, env, card)
	}
	return preview, nil
}

// undo waits for the outcome, so that the model is told what has really happened.
func (c chat) undo(ctx context.Context, env action.Env, card db.Card) error {
	if _, _, err := c.Core.Decide(ctx, env, card, c.Core.Cards().Undo); err != nil {
		return err
	}
	calls, err := env.DB.ListCardCalls(ctx, card.ID)
	if err == nil && slices.ContainsFunc(calls, action.CanUndo) {
		return text.Errorf("not all of it could be undone; its receipt says why")
	}
	return err
}
