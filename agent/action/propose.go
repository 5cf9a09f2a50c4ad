package action

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"bridge/channels"
	"bridge/db"
	"bridge/db/work"
)

const (
	// Kind is the work of applying, undoing or expiring one card.
	Kind work.Kind = "card"

	cardLife = 7 * 24 * time.Hour
	editLife = 5 * time.Minute
	// RestoreLife is how long an applied action can be undone.
	RestoreLife = 30 * 24 * time.Hour
)

// Host is what cards need of the agent.
type Host interface {
	// Env returns the setting in which a person's actions run in a dialog.
	Env(ctx context.Context, q *db.Queries, dialog, person int64) (Env, error)
	// WakeDialog has a dialog take up a card's outcome.
	WakeDialog(ctx context.Context, tx *db.Tx, dialog int64)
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
	DB     *db.DB
	Work   *work.Engine
	Outbox Outbox
	Host   Host
}

// Proposal is a call that has been to the gate. It has failed, has run, or waits for its card.
type Proposal struct {
	db.Call
	risk Risk
}

// Consider takes a call through the gate, and previews it. It changes nothing.
func (c *Cards) Consider(ctx context.Context, env Env, id, input string) Proposal {
	p := Proposal{Call: db.Call{Action: id, Input: db.Clean(input), State: db.CallStateWaiting}}
	a, preview, err := c.preview(ctx, env, p.Call)
	if err != nil {
		fail(&p.Call, err)
		return p
	}
	p.risk, p.Preview, p.Stamp = a.Risk, preview.Preview, preview.Stamp
	return p
}

// RunIfRead runs a proposal at once if it only reads.
func (c *Cards) RunIfRead(ctx context.Context, env Env, p *Proposal) {
	if p.State == db.CallStateWaiting && p.risk == Read {
		outcome, err := c.byID[p.Action].Apply(ctx, env, p.Input)
		conclude(&p.Call, outcome, err)
	}
}

func (c *Cards) preview(ctx context.Context, env Env, call db.Call) (*Action, Preview, error) {
	a, err := c.gate(env, call.Action, call.Input)
	if err != nil {
		return nil, Preview{}, err
	}
	preview, err := a.Preview(ctx, env, call.Input)
	return a, preview, err
}

func conclude(call *db.Call, outcome Outcome, err error) {
	if err != nil {
		fail(call, err)
		return
	}
	call.State, call.Result, call.Outside, call.Stamp = db.CallStateDone, db.Clean(outcome.Text), outcome.Outside, outcome.Stamp
}

func fail(call *db.Call, err error) { call.State, call.Result = db.CallStateFailed, err.Error() }

// Origin says where proposals came from.
type Origin struct {
	Env Env
	// Message is the assistant's message that made the calls; nil if a person did.
	Message *int64
	// Chat is where the card is shown; nil if the caller shows it.
	Chat   *int64
	Anchor string
	// Corrects is the revision of the card that the proposals replace, or zero.
	Corrects int32
	// ReadOutside says that the turn has read outside text.
	ReadOutside bool
}

// Propose stores the calls of one step. Those that wait share one card, which is returned. A
// card that need not ask is confirmed from the start.
func (c *Cards) Propose(ctx context.Context, tx *db.Tx, from Origin, proposals []Proposal) (*db.Card, error) {
	var waiting []db.Call
	risk := Read
	for _, p := range proposals {
		if p.State == db.CallStateWaiting {
			waiting, risk = append(waiting, p.Call), max(risk, p.risk)
		}
	}
	var card *db.Card
	if len(waiting) > 0 {
		found, err := c.cardFor(ctx, tx, from, waiting, risk)
		if err != nil {
			return nil, err
		}
		card = &found
	}
	for _, p := range proposals {
		call := db.CreateCallParams{
			DialogID: from.Env.Dialog.ID, MessageID: from.Message, Action: p.Action, Input: p.Input,
			State: p.State, Told: p.State, Preview: p.Preview, Stamp: p.Stamp, Result: p.Result, Outside: p.Outside,
		}
		if p.State == db.CallStateWaiting {
			call.CardID = &card.ID
		}
		if err := tx.CreateCall(ctx, call); err != nil {
			return nil, err
		}
	}
	switch {
	case card == nil:
	case card.State == db.CardStateConfirmed:
		c.Work.Wake(ctx, tx, Kind, card.ID)
	case from.Chat != nil:
		return card, c.Show(ctx, tx, *card, *from.Chat, from.Anchor)
	}
	return card, nil
}

// cardFor returns the card that already waits for the same calls, or else a new one.
func (c *Cards) cardFor(ctx context.Context, tx *db.Tx, from Origin, calls []db.Call, risk Risk) (db.Card, error) {
	card, err := tx.LockTwinCard(ctx, from.Env.Dialog.ID, digest(calls), from.Env.Person.ID)
	if err == nil {
		card.ChatID, card.Anchor = from.Chat, from.Anchor
		if err := tx.DetachCalls(ctx, card.ID); err != nil {
			return card, err
		}
		return card, save(ctx, tx, card)
	} else if !db.Missing(err) {
		return card, err
	}
	fresh := db.CreateCardParams{
		DialogID: from.Env.Dialog.ID, PersonID: from.Env.Person.ID, ChatID: from.Chat, Anchor: from.Anchor,
		State: db.CardStateWaiting, Reason: db.CardReasonRisk, Revision: from.Corrects + 1,
		Token: newToken(), Digest: digest(calls), ExpiresAt: time.Now().Add(cardLife),
	}
	switch {
	case risk == Low && from.ReadOutside:
		fresh.Reason = db.CardReasonOutside
	case risk <= Low:
		// Its receipt is its first copy, as after a typed decision.
		fresh.State, fresh.DecidedIn, fresh.Typed = db.CardStateConfirmed, from.Chat, true
		return tx.CreateCard(ctx, fresh)
	}
	if card, err = tx.CreateCard(ctx, fresh); err != nil {
		return card, err
	}
	return card, c.Work.WakeAt(ctx, tx, Kind, card.ID, card.ExpiresAt)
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
		DecidedIn: card.DecidedIn, DecidedAt: card.DecidedAt, Typed: card.Typed, AppliedAt: card.AppliedAt,
	})
}

func saveCall(ctx context.Context, tx *db.Tx, call db.Call) error {
	return tx.UpdateCall(ctx, db.UpdateCallParams{
		ID: call.ID, State: call.State, Preview: call.Preview, Stamp: call.Stamp, Result: call.Result, Outside: call.Outside,
	})
}
