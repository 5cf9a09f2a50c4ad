package agent

import (
	"context"
	"errors"
	"time"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/db"
	"bridge/db/scrub"
	"bridge/llm"
	"bridge/llm/models"
)

// Cards implements [feature.Core].
func (a *Agent) Cards() *action.Cards { return a.cards }

// Run implements [feature.Core].
func (a *Agent) Run(ctx context.Context, env action.Env, id, input string) (db.Call, *db.Card, error) {
	// As in a chat, a secret is not stored, and the gate then refuses a change that held one.
	proposal := a.cards.Consider(ctx, env, id, a.Redactor.Text(input))
	if proposal.State == db.CallStateFailed {
		return proposal.Call, nil, nil
	}
	var card *db.Card
	err := a.DB.InTx(ctx, func(tx *db.Tx) (err error) {
		card, err = a.cards.Propose(ctx, tx, action.Origin{Env: env, Quiet: true}, []action.Proposal{proposal})
		return err
	})
	if err != nil {
		return db.Call{}, nil, err
	}
	return a.outcome(ctx, card.ID)
}

// Decide implements [feature.Core].
func (a *Agent) Decide(ctx context.Context, env action.Env, card db.Card, decision action.Decision) (db.Call, *db.Card, error) {
	var refusal string
	err := a.DB.InTx(ctx, func(tx *db.Tx) (err error) {
		refusal, err = a.cards.Decide(ctx, tx, action.Ref(card), action.Decider{Person: env.Person}, decision)
		return err
	})
	if err == nil && refusal != "" {
		err = action.Refusal(refusal)
	}
	if err != nil {
		return db.Call{}, nil, err
	}
	return a.outcome(ctx, card.ID)
}

// outcome waits for a card to be settled, and returns its first call, and the card if that waits.
func (a *Agent) outcome(ctx context.Context, id int64) (db.Call, *db.Card, error) {
	if err := a.Work.Done(ctx, action.Kind, id); err != nil {
		return db.Call{}, nil, err
	}
	card, cardErr := a.DB.GetCard(ctx, id)
	calls, err := a.DB.ListCardCalls(ctx, id)
	switch err = errors.Join(cardErr, err); {
	case err != nil:
		return db.Call{}, nil, err
	case card.State == db.CardStateWaiting:
		return calls[0], &card, nil
	}
	return calls[0], nil, nil
}

// Submit implements [feature.Core].
func (a *Agent) Submit(ctx context.Context, tx *db.Tx, chat, person int64, text string) error {
	in, err := tx.GetChat(ctx, chat)
	if err != nil {
		return err
	}
	m := channels.Message{Text: a.Redactor.Text(text), Group: !in.Private()}
	// Only during an exchange does it count as a reply to the chat's last message.
	if time.Since(in.ActiveAt) < time.Minute {
		m.Anchor = in.Anchor
	}
	return a.submit(ctx, tx, db.SubmitInboundParams{ChatID: chat, PersonID: person, Message: m, Command: channels.IsCommand(m.Text)})
}

// submit puts a message in line: in its chat's, unless it names a dialog.
func (a *Agent) submit(ctx context.Context, tx *db.Tx, m db.SubmitInboundParams) error {
	if m.Lane == "" {
		m.Lane = db.LaneDialog
	}
	if err := tx.SubmitInbound(ctx, m); err != nil {
		return err
	}
	if m.DialogID == nil {
		return a.wakeChat(ctx, tx, m.ChatID)
	}
	return a.Work.Interrupt(ctx, tx, dialogKind, *m.DialogID)
}

// MoveChat implements [feature.Core].
func (a *Agent) MoveChat(ctx context.Context, tx *db.Tx, chat, dialog int64) error {
	a.Work.Wake(ctx, tx, dialogKind, dialog)
	return errors.Join(tx.SetChatDialog(ctx, chat, dialog), tx.Await(ctx, db.AwaitParams{ID: chat}))
}

// Enter implements [feature.Core].
func (a *Agent) Enter(ctx context.Context, env action.Env, dialog int64) error {
	if err := a.MoveChat(ctx, env.Tx, env.Chat.ID, dialog); err != nil {
		return err
	}
	return a.Submit(ctx, env.Tx, env.Chat.ID, env.Person.ID, "/"+beginCommand)
}

// Scrub implements [feature.Core].
func (a *Agent) Scrub(ctx context.Context, tx *db.Tx, job scrub.Job) error {
	changed, err := scrub.Run(ctx, tx.Queries, job)
	for _, f := range a.features {
		if err == nil && f.Scrubbed != nil && len(changed) > 0 {
			err = f.Scrubbed(ctx, tx, changed)
		}
	}
	for _, dialog := range changed {
		a.changed(ctx, tx, dialog)
	}
	return err
}

// Ask implements [feature.Core].
func (a *Agent) Ask(ctx context.Context, env action.Env, role models.Role, system string, message llm.Message) (string, error) {
	profile, err := a.Models.Find(string(role))
	if err != nil {
		return "", err
	}
	profile = profile.CurrentForAnyText()
	message.Role, message.Text = llm.User, a.Redactor.Text(db.Clean(message.Text))
	_, response, err := profile.Complete(ctx, a.DB.Queries, llm.Request{System: system, Messages: []llm.Message{message}}, nil)
	models.Record(ctx, a.DB.Queries, profile.Usage(response.Usage, env.Dialog, env.Person.ID))
	return response.Message.Text, err
}

// IsLocal implements [feature.Core].
func (a *Agent) IsLocal(role models.Role) bool {
	profile, err := a.Models.Find(string(role))
	return err == nil && profile.Local
}

func (a *Agent) hasModel() bool { return len(a.Models.All()) > 0 }

// InterruptTurns implements [feature.Core].
func (a *Agent) InterruptTurns(ctx context.Context, tx *db.Tx) error {
	dialogs, err := tx.ListUnfinishedDialogs(ctx)
	for _, dialog := range dialogs {
		if err == nil {
			err = a.Work.Interrupt(ctx, tx, dialogKind, dialog)
		}
	}
	return err
}
