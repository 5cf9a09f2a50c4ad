package action

import (
	"context"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// The topics of a card's copies and of its Edit prompts, each followed by the card's id.
const (
	cardTopic = "card:"
	editTopic = "edit:"
)

// Render returns a card as it stands.
func (c *Cards) Render(ctx context.Context, q *db.Queries, card db.Card) (channels.Reply, error) {
	v, err := c.view(ctx, q, card)
	if err != nil {
		return channels.Reply{}, err
	}
	return v.reply(), nil
}

func (c *Cards) view(ctx context.Context, q *db.Queries, card db.Card) (view, error) {
	asker, err := q.GetPerson(ctx, card.PersonID)
	if err != nil {
		return view{}, err
	}
	calls, err := q.ListCardCalls(ctx, card.ID)
	return view{say: text.For(asker.Language), card: card, calls: calls}, err
}

// Show posts one more copy of a card.
func (c *Cards) Show(ctx context.Context, tx *db.Tx, card db.Card, chat int64, anchor string) error {
	reply, err := c.Render(ctx, tx.Queries, card)
	if err != nil {
		return err
	}
	reply.Anchor = anchor
	return c.Outbox.Post(ctx, tx, chat, reply)
}

// cardEvent is what has just happened to a card.
type cardEvent struct {
	// undo says that it was an Undo. refusals has the reasons why calls were not undone.
	undo     bool
	refusals map[int64]error
}

// update saves a card and revises its copies. After a typed decision it posts a new copy too.
func (c *Cards) update(ctx context.Context, tx *db.Tx, card db.Card, event cardEvent) error {
	if err := save(ctx, tx, card); err != nil {
		return err
	}
	v, err := c.view(ctx, tx.Queries, card)
	if err != nil {
		return err
	}
	turnGoesOn, err := tx.CardPausesTurn(ctx, card.ID)
	if err != nil {
		return err
	}
	v.refusals = event.refusals
	in := func(chat int64, reply channels.Reply) channels.Reply {
		reply.Interim = turnGoesOn && card.State == db.CardStateApplied && card.ChatID == chat
		if card.ChatID == chat {
			reply.Anchor = card.Anchor
		}
		return reply
	}
	typedIn := func(chat int64) bool { return card.Typed && same(card.DecidedIn, chat) }
	// After a typed yes, the new copy is the only receipt in that chat.
	supersedes := card.State == db.CardStateApplied && !event.undo
	rendered := v.reply()
	err = c.Outbox.Revise(ctx, tx, rendered.Topic, func(chat int64) channels.Reply {
		reply := in(chat, rendered)
		if typedIn(chat) && supersedes {
			reply = in(chat, v.confirmed())
		}
		reply.Progress = typedIn(chat) ||
			card.State == db.CardStateEditing || card.State == db.CardStateReplaced || card.State == db.CardStateExpired
		return reply
	})
	if err != nil {
		return err
	}
	if err := c.retirePrompt(ctx, tx, v); err != nil || !card.Typed || card.DecidedIn == nil {
		return err
	}
	if supersedes && card.DecidedBy != nil {
		if err := tx.DetachCopies(ctx, rendered.Topic, *card.DecidedIn); err != nil {
			return err
		}
	}
	v.card.Answer = ""
	return c.announce(ctx, tx, card, in(*card.DecidedIn, v.reply()))
}

func same(id *int64, other int64) bool { return id != nil && *id == other }
