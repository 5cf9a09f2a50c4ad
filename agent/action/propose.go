package action

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/secrets"
	"bridge/work"
)

const (
	// Kind is the work of applying, undoing or expiring one card.
	Kind work.Kind = "card"

	// CardLife is how long a card waits.
	CardLife = 7 * 24 * time.Hour
	editLife = 5 * time.Minute
	// RestoreLife is how long an applied action can be undone.
	RestoreLife = 30 * 24 * time.Hour
)

// Host is the part of the agent that cards use.
type Host interface {
	// Env returns the setting in which a person's actions run, in a dialog and a chat.
	Env(ctx context.Context, q *db.Queries, dialog, chat, person int64) (Env, error)
	// CardChanged has a dialog take up what has become of a card of its own.
	CardChanged(ctx context.Context, tx *db.Tx, dialog int64)
	// ForModel returns env as it is for the calls of the model that answers in its dialog.
	ForModel(ctx context.Context, env Env) Env
}

// Outbox queues replies, which are sent once their transaction commits.
type Outbox interface {
	Post(ctx context.Context, tx *db.Tx, chat int64, reply channels.Reply) error
	// Revise replaces every copy of a topic with what revision returns for the copy's chat.
	Revise(ctx context.Context, tx *db.Tx, topic string, revision func(chat int64) channels.Reply) error
}

// Cards takes calls from proposal to receipt.
type Cards struct {
	*Registry
	DB       *db.DB
	Work     *work.Engine
	Outbox   Outbox
	Host     Host
	Box      *secrets.Box
	Redactor *redact.Redactor
	// AskEveryChange gives every change a card.
	AskEveryChange bool
}

// Origin says where proposals came from.
type Origin struct {
	Env Env
	// Message is the assistant's message that made the calls; nil if a person did.
	Message *int64
	Anchor  string
	// Quiet says that the caller shows the card and its outcome, and no chat does.
	Quiet bool
	// Corrects is the revision of the card that the proposals replace, or zero.
	Corrects int32
	// BeforeCard, if not nil, posts what must come before a card that asks.
	BeforeCard func() error
}

// Propose stores the calls of one step. Those that wait share one card, which is returned. A
// card that need not ask is confirmed from the start.
func (c *Cards) Propose(ctx context.Context, tx *db.Tx, from Origin, proposals []Proposal) (card *db.Card, err error) {
	waiting := slices.DeleteFunc(slices.Clone(proposals), func(p Proposal) bool { return p.State != db.CallStateWaiting })
	if len(waiting) > 0 {
		if card, err = c.cardFor(ctx, tx, from, waiting); err != nil {
			return nil, err
		}
	}
	for _, p := range proposals {
		call := db.CreateCallParams{
			DialogID: from.Env.Dialog.ID, MessageID: from.Message, Action: p.Action, Input: p.Input, Changes: p.Changes,
			State: p.State, Told: p.State, Preview: p.Preview, Stamp: p.Stamp, Result: p.Result, Outside: p.Outside, LocalOnly: p.LocalOnly,
		}
		if p.State == db.CallStateWaiting {
			call.CardID = &card.ID
		}
		if err := errors.Join(tx.CreateCall(ctx, call), c.followUp(ctx, tx, from.Env.Chat.ID, call.DialogID, p.outcome)); err != nil {
			return nil, err
		}
	}
	switch {
	case card == nil:
	case card.State == db.CardStateConfirmed:
		c.Work.Wake(ctx, tx, Kind, card.ID)
	case !from.Quiet:
		if from.BeforeCard != nil {
			if err := from.BeforeCard(); err != nil {
				return nil, err
			}
		}
		reply, err := c.Render(ctx, tx.Queries, *card)
		if err != nil {
			return nil, err
		}
		reply.Anchor, reply.Dialog = from.Anchor, card.DialogID
		return card, c.Outbox.Post(ctx, tx, card.ChatID, reply)
	}
	return card, nil
}

// followUp does what an outcome asks for beside its result. dialog is that of its files, or zero for the chat's.
func (c *Cards) followUp(ctx context.Context, tx *db.Tx, chat, dialog int64, outcome Outcome) error {
	if outcome.Then != nil {
		if err := outcome.Then(ctx, tx); err != nil {
			return err
		}
	}
	if len(outcome.Files) == 0 {
		return nil
	}
	return c.Outbox.Post(ctx, tx, chat, channels.Reply{Files: outcome.Files, Dialog: dialog, Interim: true})
}

// cardFor returns the card that already waits for the same calls, or else a new one.
func (c *Cards) cardFor(ctx context.Context, tx *db.Tx, from Origin, waiting []Proposal) (*db.Card, error) {
	env, asks := from.Env, false
	calls := make([]db.Call, len(waiting))
	for i, p := range waiting {
		calls[i], asks = p.Call, asks || p.asks
	}
	if from.Message != nil {
		retired, err := c.retireCorrected(ctx, tx, env, calls)
		if err != nil {
			return nil, err
		}
		from.Corrects = max(from.Corrects, retired)
	}
	fresh := db.CreateCardParams{
		DialogID: env.Dialog.ID, PersonID: env.Person.ID, ChatID: env.Chat.ID, Anchor: from.Anchor, Quiet: from.Quiet,
		State: db.CardStateWaiting, Reason: db.CardReasonRisk, Revision: from.Corrects + 1, Tainted: env.InView().IsOutside(),
		Token: newToken(), Digest: digest(calls), ExpiresAt: time.Now().Add(CardLife),
	}
	if !asks {
		fresh.State = db.CardStateConfirmed
		if !from.Quiet {
			// No card has been shown, so the receipt must be posted, as after a typed decision.
			fresh.DecidedIn, fresh.Typed = &env.Chat.ID, true
		}
		card, err := tx.CreateCard(ctx, fresh)
		return &card, err
	}
	card, err := tx.LockTwinCard(ctx, env.Dialog.ID, fresh.Digest, env.Person.ID)
	switch {
	case err == nil && !from.Quiet:
		card.ChatID, card.Anchor = env.Chat.ID, from.Anchor
		return &card, errors.Join(tx.DetachCalls(ctx, card.ID), save(ctx, tx, card))
	case err != nil && !db.Missing(err):
		return nil, err
	}
	if card, err = tx.CreateCard(ctx, fresh); err != nil {
		return nil, err
	}
	return &card, c.Work.WakeAt(ctx, tx, Kind, card.ID, card.ExpiresAt)
}

func newToken() string { return rand.Text()[:16] }

// digest is the same for two sets of calls that would do the same to the same targets.
func digest(calls []db.Call) []byte {
	sum := sha256.New()
	for _, call := range calls {
		// Encoding the fields again puts them in one order and spacing.
		var fields map[string]json.RawMessage
		if call.State == db.CallStateWaiting && json.Unmarshal([]byte(call.Input), &fields) == nil {
			fmt.Fprintf(sum, "%q %q ", call.Action, call.Stamp)
			_ = json.NewEncoder(sum).Encode(fields) // they were just decoded
		}
	}
	return sum.Sum(nil)
}

func save(ctx context.Context, tx *db.Tx, card db.Card) error {
	return tx.UpdateCard(ctx, db.UpdateCardParams{
		ID: card.ID, ChatID: card.ChatID, Anchor: card.Anchor, State: card.State, Reason: card.Reason,
		Revision: card.Revision, Token: card.Token, Digest: card.Digest, DecidedBy: card.DecidedBy,
		DecidedIn: card.DecidedIn, DecidedAt: card.DecidedAt, Typed: card.Typed, AppliedAt: card.AppliedAt, DecidedWith: card.DecidedWith,
	})
}

func saveCall(ctx context.Context, tx *db.Tx, call db.Call) error {
	return tx.UpdateCall(ctx, db.UpdateCallParams{
		ID: call.ID, State: call.State, Preview: call.Preview, Stamp: call.Stamp, Result: call.Result,
		Outside: call.Outside, LocalOnly: call.LocalOnly,
	})
}
