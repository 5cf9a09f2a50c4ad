package action

import (
	"context"
	"strconv"
	"strings"

	"bridge/channels"
	"bridge/db"
)

// Edit is the Decision that retires a card's buttons and asks for a correction.
func (c *Cards) Edit(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if card.State != db.CardStateWaiting {
		return standing(by.say(), card), nil
	}
	by.record(&card, db.CardStateEditing)
	card.Token, card.Typed = newToken(), false
	if err := c.update(ctx, tx, card, cardEvent{}); err != nil {
		return "", err
	}
	if err := c.Work.WakeAt(ctx, tx, Kind, card.ID, card.DecidedAt.Add(editLife)); err != nil {
		return "", err
	}
	return "", c.Outbox.Post(ctx, tx, by.Chat.ID, channels.Reply{
		Markdown: by.say().Sprintf("What should change? Reply with text or a voice note."),
		Buttons:  []channels.Button{{Label: by.say().Sprintf("Cancel"), Command: "/cancel " + Ref(card), Words: by.say().Words("cancel")}},
		Topic:    editTopic + strconv.FormatInt(card.ID, 10),
		Anchor:   by.Anchor,
	})
}

// CancelEdit is the Decision that lets a card wait again, with new buttons.
func (c *Cards) CancelEdit(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if card.State != db.CardStateEditing {
		return standing(by.say(), card), nil
	}
	by.record(&card, db.CardStateWaiting)
	return "", c.update(ctx, tx, card, cardEvent{})
}

// IsCardTopic reports whether a reply's topic is that of a card or a receipt.
func IsCardTopic(topic string) bool { return strings.HasPrefix(topic, cardTopic) }

// CorrectedCard returns the id of the card that a message would correct, or zero. That is the card
// that it replies to, or else the one that its sender has just begun to edit.
func CorrectedCard(ctx context.Context, q *db.Queries, m db.Inbound) (int64, error) {
	for _, prefix := range []string{cardTopic, editTopic} {
		if number, ok := strings.CutPrefix(m.Topic, prefix); ok {
			return strconv.ParseInt(number, 10, 64)
		}
	}
	id, err := q.FindEditedCard(ctx, db.FindEditedCardParams{
		PersonID: m.PersonID, ChatID: m.ChatID, After: m.ReceivedAt.Add(-editLife), InboundID: m.ID,
	})
	if db.Missing(err) {
		return 0, nil
	}
	return id, err
}

// Replace closes a locked card for a correction, and describes what it proposed. It returns
// nil and a note if the card is not open to by.
func (c *Cards) Replace(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (*db.Correction, string, error) {
	if !Waits(card.State) || !by.may(card) {
		return nil, standing(by.say(), card), nil
	}
	calls, err := tx.ListCardCalls(ctx, card.ID)
	if err != nil {
		return nil, "", err
	}
	correction := &db.Correction{Revision: card.Revision}
	var proposed []string
	for _, call := range calls {
		// The model's own calls are in its history already, and any model may read a correction.
		if call.LocalOnly {
			call.Input = ""
		} else if call.MessageID != nil {
			call.Input = call.Preview.Target
		}
		proposed = append(proposed, call.Action+" "+call.Input)
	}
	by.record(&card, db.CardStateReplaced)
	correction.Calls = c.Redactor.Text(strings.Join(proposed, "; "))
	return correction, "", c.decline(ctx, tx, card)
}

// retirePrompt takes the Cancel button off a card's Edit prompts once the editing is over.
func (c *Cards) retirePrompt(ctx context.Context, tx *db.Tx, v view) error {
	closing := v.say.Sprintf("Nothing was corrected.")
	switch v.card.State {
	case db.CardStateReplaced:
		closing = v.say.Sprintf("Correction taken.")
	case db.CardStateEditing, db.CardStateApplied:
		return nil
	}
	return c.Outbox.Revise(ctx, tx, editTopic+strconv.FormatInt(v.card.ID, 10), func(int64) channels.Reply {
		return channels.Reply{Markdown: closing, Progress: true}
	})
}
