package action

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// These are Unicode's marks for a text that is set inside another.
const stressStart, stressEnd = "\u2068", "\u2069"

var unstress = strings.NewReplacer(stressStart, "", stressEnd, "")

// Stress sets the user's own words off in an [Outcome.Receipt], and cuts them to one short line.
func Stress(words string) string {
	return stressStart + text.Line(unstress.Replace(words), 200) + stressEnd
}

// Said returns what a call's receipt says, as plain text.
func Said(call db.Call) string {
	if call.Preview.Receipt == "" {
		return strings.TrimPrefix(call.Preview.Target+": "+call.Result, ": ")
	}
	return unstress.Replace(call.Preview.Receipt)
}

// stressed returns a receipt as Markdown.
func stressed(receipt string) string {
	var parts []string
	for receipt != "" {
		plain, rest, _ := strings.Cut(receipt, stressStart)
		words, rest, _ := strings.Cut(rest, stressEnd)
		parts, receipt = append(parts, plain, words), rest
	}
	return markup.Alternating(parts)
}

// announce answers a decision that was typed, or that nobody had to give, with a new copy of the card.
// If the turn goes on, the copy is held, to be sent with the answer.
func (c *Cards) announce(ctx context.Context, tx *db.Tx, card db.Card, reply channels.Reply) error {
	if reply.Interim {
		if held, err := tx.HoldReceipt(ctx, card.ID); held > 0 || err != nil {
			return err
		}
	}
	return c.Outbox.Post(ctx, tx, *card.DecidedIn, reply)
}

// Release posts the receipts that a dialog's turn has held back, except the last, which it returns with
// the answer, if that is not empty. Those that needed no decision become one, with one Undo.
func (c *Cards) Release(ctx context.Context, tx *db.Tx, dialog int64, answer string) (*channels.Reply, error) {
	held, err := tx.ReleaseReceipts(ctx, dialog)
	if err != nil || len(held) == 0 {
		return nil, err
	}
	slices.SortFunc(held, func(a, b db.Card) int { return int(a.ID - b.ID) })
	for i, card := range held[:len(held)-1] {
		if next := held[i+1]; card.DecidedBy == nil && next.DecidedBy == nil {
			err = join(ctx, tx, card.ID, next.ID)
		} else {
			err = c.postHeld(ctx, tx, card)
		}
		if err != nil {
			return nil, err
		}
	}
	last := held[len(held)-1]
	if last.Answer = answer; answer != "" {
		if err := tx.SetCardAnswer(ctx, last.ID, answer); err != nil {
			return nil, err
		}
	}
	reply, err := c.renderHeld(ctx, tx, last)
	return &reply, err
}

// PostHeld posts all the receipts that a dialog's turn has held back, ahead of whatever else the turn says.
func (c *Cards) PostHeld(ctx context.Context, tx *db.Tx, dialog, chat int64) error {
	receipt, err := c.Release(ctx, tx, dialog, "")
	if receipt == nil || err != nil {
		return err
	}
	return c.Outbox.Post(ctx, tx, chat, *receipt)
}

func join(ctx context.Context, tx *db.Tx, card, later int64) error {
	if err := tx.JoinCard(ctx, later, card); err != nil {
		return err
	}
	return tx.DeleteCard(ctx, card)
}

func (c *Cards) renderHeld(ctx context.Context, tx *db.Tx, card db.Card) (channels.Reply, error) {
	reply, err := c.Render(ctx, tx.Queries, card)
	reply.Anchor, reply.Dialog, reply.Interim = card.Anchor, card.DialogID, true
	return reply, err
}

func (c *Cards) postHeld(ctx context.Context, tx *db.Tx, card db.Card) error {
	reply, err := c.renderHeld(ctx, tx, card)
	if err != nil {
		return err
	}
	return c.Outbox.Post(ctx, tx, card.ChatID, reply)
}

func topicOf(card db.Card) string { return cardTopic + strconv.FormatInt(card.ID, 10) }
