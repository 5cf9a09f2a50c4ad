package action

import (
	"context"
	"crypto/subtle"
	"fmt"
	"strconv"
	"strings"
	"time"

	"bridge/db"
	"bridge/internal/text"
)

// Decider is someone who is deciding a card, and where.
type Decider struct {
	Person db.Person
	// Chat is nil on the command line.
	Chat   *db.Chat
	Anchor string
	// Inbound is the id of the stored message that decides.
	Inbound int64
	// Typed says that they are not looking at the card, so its outcome needs a new message.
	Typed bool
}

// DeciderOf returns the person who decides by sending a message.
func DeciderOf(person db.Person, chat db.Chat, m db.Inbound) Decider {
	typed := !m.Message.Pressed || m.Message.Worded
	return Decider{Person: person, Chat: &chat, Anchor: m.Message.Anchor, Typed: typed, Inbound: m.ID}
}

func (d Decider) say() *text.Printer { return text.For(d.Person.Language) }

func (d Decider) may(card db.Card) bool { return d.Person.IsOwner || d.Person.ID == card.PersonID }

// Ref names one revision of a card in a button's command. It cannot be guessed.
func Ref(card db.Card) string { return fmt.Sprintf("%d.%s", card.ID, card.Token) }

// ParseRef returns a card with only the id and the token that a ref names.
func ParseRef(ref string) db.Card {
	number, token, _ := strings.Cut(ref, ".")
	id, _ := strconv.ParseInt(number, 10, 64) // no card has the id 0
	return db.Card{ID: id, Token: token}
}

// Refusal is a decision's note, as an error.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Decision acts on a locked card, and returns a short note if the decider should get one.
type Decision func(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (note string, err error)

// Decide locks the card that ref names, and runs the decision on it. It returns a note instead if the
// decider has no right to the card, or ref is from an older revision.
func (c *Cards) Decide(ctx context.Context, tx *db.Tx, ref string, by Decider, decision Decision) (note string, err error) {
	named := ParseRef(ref)
	card, err := tx.LockCard(ctx, named.ID)
	switch {
	case db.Missing(err):
		return by.say().Sprintf("There is no such card. /pending shows the ones that are waiting."), nil
	case err != nil:
		return "", err
	case !by.may(card):
		return by.say().Sprintf("Only the person who asked, or the owner, can decide this."), nil
	case subtle.ConstantTimeCompare([]byte(named.Token), []byte(card.Token)) != 1:
		return by.say().Sprintf("These buttons are from an earlier version of the card. /pending shows what is waiting."), nil
	}
	if by.Chat != nil && !by.Chat.Private() {
		// The outcome must not be posted where others read.
		if dialog, err := tx.GetDialog(ctx, card.DialogID); err != nil || !same(dialog.Dialog.GroupID, *by.Chat.GroupID) {
			return by.say().Sprintf("That card is private. Decide it in a private chat."), err
		}
	}
	if Waits(card.State) && time.Now().After(card.ExpiresAt) {
		card.State = db.CardStateExpired
		return standing(by.say(), card), c.decline(ctx, tx, card)
	}
	return decision(ctx, tx, card, by)
}

// Waits reports whether a card in a state is still to be decided.
func Waits(state db.CardState) bool {
	return state == db.CardStateWaiting || state == db.CardStateEditing
}

// record notes on a card who has decided it, and how.
func (d Decider) record(card *db.Card, state db.CardState) {
	card.State, card.Typed = state, d.Typed
	card.DecidedBy, card.DecidedAt, card.DecidedIn = &d.Person.ID, new(time.Now()), nil
	if d.Chat != nil {
		card.DecidedIn, card.DecidedWith = &d.Chat.ID, d.Inbound
	}
}

// CheckOpen is the Decision that changes nothing, and only refuses a card that is closed.
func (*Cards) CheckOpen(_ context.Context, _ *db.Tx, card db.Card, by Decider) (string, error) {
	if !Waits(card.State) {
		return standing(by.say(), card), nil
	}
	return "", nil
}

// Confirm is the Decision that has a card applied.
func (c *Cards) Confirm(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if card.State != db.CardStateWaiting {
		return standing(by.say(), card), nil
	}
	by.record(&card, db.CardStateConfirmed)
	c.Work.Wake(ctx, tx, Kind, card.ID)
	return "", save(ctx, tx, card)
}

// ConfirmAlways is Confirm that also gives the standing grants that the card offers.
func (c *Cards) ConfirmAlways(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if card.State != db.CardStateWaiting {
		return standing(by.say(), card), nil
	}
	calls, err := tx.ListCardCalls(ctx, card.ID)
	if err != nil {
		return "", err
	}
	dialog, err := tx.GetDialog(ctx, card.DialogID)
	if err != nil {
		return "", err
	}
	for _, id := range grantable(card, calls) {
		if err := tx.AddGrant(ctx, card.PersonID, dialog.Workspace.ID, id); err != nil {
			return "", err
		}
	}
	return c.Confirm(ctx, tx, card, by)
}

// Reject is the Decision that ends a card with nothing applied. That ends its turn too, unless
// it only withholds a file.
func (c *Cards) Reject(ctx context.Context, tx *db.Tx, card db.Card, by Decider) (string, error) {
	if !Waits(card.State) {
		return standing(by.say(), card), nil
	}
	calls, err := tx.ListCardCalls(ctx, card.ID)
	if err != nil {
		return "", err
	}
	by.record(&card, db.CardStateRejected)
	if onlyConsent(card, calls) {
		card.State, card.AppliedAt = db.CardStateApplied, card.DecidedAt
	}
	return "", c.decline(ctx, tx, card)
}

// decline closes a card that has been rejected, replaced or left to expire.
func (c *Cards) decline(ctx context.Context, tx *db.Tx, card db.Card) error {
	result := "Not run: the user rejected it."
	switch card.State {
	case db.CardStateApplied:
		result = "Withheld: the user did not allow this file to be shown to you. Go on without it, and say so."
	case db.CardStateReplaced:
		result, card.Typed = "Not run: the user wants it changed.", false
	case db.CardStateExpired:
		result, card.Typed = "Not run: nobody confirmed it in time.", false
	}
	if err := tx.DeclineCalls(ctx, result, card.ID); err != nil {
		return err
	}
	c.Host.CardChanged(ctx, tx, card.DialogID)
	return c.update(ctx, tx, card, cardEvent{})
}
