package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/console/httpchat"
	"bridge/db"
)

// Card is a card or its receipt.
type Card struct {
	Ref       string       `json:"ref" doc:"Names this revision. It changes when the preview does."`
	State     db.CardState `json:"state" enum:"waiting,editing,confirmed,applied,undoing,rejected,replaced,expired"`
	Dialog    int64        `json:"dialog"`
	ExpiresAt time.Time    `json:"expires_at"`
	Calls     []CardCall   `json:"calls" nullable:"false"`
}

// CardCall is one action on a card.
type CardCall struct {
	Action    string       `json:"action"`
	Target    string       `json:"target,omitempty"`
	Risk      string       `json:"risk" enum:"read,low,medium,high,destructive"`
	Preview   string       `json:"preview,omitempty"`
	Discloses string       `json:"discloses,omitempty" doc:"Received files that it shows to a remote model."`
	Carries   bool         `json:"carries,omitempty" doc:"A local model wrote it with a received file in view, and a remote model can read what it saves."` //nolint:lll // A tag cannot be split.
	Undoable  bool         `json:"undoable"`
	Status    db.CallState `json:"status" enum:"waiting,started,done,failed,unknown,declined,undoing,undone"`
	Result    string       `json:"result,omitempty"`
}

// CardList is the owner's cards that wait.
type CardList struct {
	Cards []Card `json:"cards" nullable:"false"`
}

func (a *api) addCards() {
	get(a, "/api/cards", "list-cards", "List the cards that wait", a.listCards)
	huma.Register(a, huma.Operation{
		OperationID: "decide-card", Method: http.MethodPost,
		Path: "/api/cards/{ref}/decision", Summary: "Decide a card, and wait for the outcome",
	}, a.decide)
	huma.Register(a, huma.Operation{
		OperationID: "run-action", Method: http.MethodPost, Path: "/api/actions/{id}", Summary: "Take an action through the gate",
		Description:  "The body is the action's input. The answer is 200 with a receipt, or 202 with a card that waits for a decision.",
		MaxBodyBytes: int64(a.Limits.FileMiB) << 20,
	}, a.runAction)
}

func (a *api) card(ctx context.Context, id int64) (Card, error) {
	row, err := a.DB.GetCard(ctx, id)
	if err != nil {
		return Card{}, err
	}
	calls, err := a.DB.ListCardCalls(ctx, id)
	card := Card{Ref: action.Ref(row), State: row.State, Dialog: row.DialogID, ExpiresAt: row.ExpiresAt}
	for _, call := range calls {
		p := call.Preview
		card.Calls = append(card.Calls, CardCall{
			Action: call.Action, Target: p.Target, Risk: action.Risk(p.Risk).String(), Preview: p.Detail,
			Discloses: p.Discloses, Carries: p.SavesPrivate, Undoable: p.Undoable, Status: call.State, Result: call.Result,
		})
	}
	return card, err
}

func (a *api) listCards(ctx context.Context, _ *struct{}) (*answer[CardList], error) {
	owner, err := a.DB.GetOwner(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := a.DB.ListPendingCards(ctx, &owner.ID, nil)
	list := CardList{Cards: make([]Card, len(rows))}
	for i := 0; i < len(rows) && err == nil; i++ {
		list.Cards[i], err = a.card(ctx, rows[i].ID)
	}
	return &answer[CardList]{list}, err
}

type decisionInput struct {
	Ref  string `path:"ref"`
	Body struct {
		Decision string `json:"decision" enum:"confirm,always,reject,undo,edit"`
		Text     string `json:"text,omitempty" doc:"What should change, for edit. The model's new card is then in /api/cards."`
	}
}

func (a *api) decide(ctx context.Context, in *decisionInput) (*answer[Card], error) {
	env, err := a.env(ctx)
	if err != nil {
		return nil, err
	}
	named := action.ParseRef(in.Ref)
	if in.Body.Decision == "edit" {
		err = a.correct(ctx, env, in)
	} else {
		err = httpchat.Decide(ctx, a.Core, env, named, in.Body.Decision)
	}
	if refusal, ok := errors.AsType[action.Refusal](err); ok {
		return nil, huma.Error409Conflict(string(refusal))
	} else if err != nil {
		return nil, err
	}
	card, err := a.card(ctx, named.ID)
	return &answer[Card]{card}, err
}

// correct sends the correction as a press of Edit would, and waits for the model's new proposal.
func (a *api) correct(ctx context.Context, env action.Env, in *decisionInput) error {
	if strings.TrimSpace(in.Body.Text) == "" {
		return huma.Error422UnprocessableEntity("edit needs text that says what should change")
	} else if _, _, err := a.Core.Decide(ctx, env, action.ParseRef(in.Ref), a.Core.Cards().CheckOpen); err != nil {
		return err
	}
	chat, err := a.accept(ctx, channels.Message{Address: address(""), Text: "/edit " + in.Ref + " " + in.Body.Text, Pressed: true})
	if err != nil {
		return err
	}
	return a.Chats.Follow(ctx, chat, math.MaxInt64, httpchat.Follower{})
}

type actionInput struct {
	ID   string `path:"id"`
	Body *json.RawMessage
}

type actionOutput struct {
	Status int
	Body   Card
}

func (a *api) runAction(ctx context.Context, in *actionInput) (*actionOutput, error) {
	call, waiting, err := a.run(ctx, in.ID, string(*cmp.Or(in.Body, new(json.RawMessage("{}")))))
	if err != nil {
		return nil, err
	}
	out := &actionOutput{Status: http.StatusOK}
	if waiting != nil {
		out.Status = http.StatusAccepted
	}
	out.Body, err = a.card(ctx, *call.CardID)
	return out, err
}

func (a *api) run(ctx context.Context, id, input string) (db.Call, *db.Card, error) {
	env, err := a.env(ctx)
	if err != nil {
		return db.Call{}, nil, err
	}
	call, waiting, err := a.Core.Run(ctx, env, id, input)
	if err == nil && waiting == nil && call.State != db.CallStateDone {
		err = huma.Error422UnprocessableEntity(call.Result)
	}
	return call, waiting, err
}

// do is run for a module's route, whose answer has no place for a card.
func (a *api) do(ctx context.Context, id, input string) (db.Call, error) {
	call, waiting, err := a.run(ctx, id, input)
	if waiting != nil {
		err = huma.NewError(http.StatusPreconditionRequired, "this needs a decision: POST /api/cards/"+action.Ref(*waiting)+"/decision")
	}
	return call, err
}
