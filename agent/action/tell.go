package action

import (
	"context"
	"errors"
	"fmt"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

// Result is what the model is told of a call as it stands: one page at most.
func Result(call db.Call, pageBytes int) string {
	switch call.State {
	case db.CallStateWaiting:
		return "Waiting: the user has a card and has not decided. It has not run. " +
			"You will be told the outcome; do not propose it again unless asked."
	case db.CallStateStarted, db.CallStateUndoing:
		return "Still running. You will be told the outcome."
	case db.CallStateUndone:
		return "The user has undone it."
	case db.CallStateFailed:
		call.Result = "Error: " + call.Result
	}
	shown := page(call.Result, call.ID, 0, pageBytes)
	if call.Outside {
		return trust.Quote(call.Action, shown)
	}
	return shown
}

// News is what the model is told of a call whose outcome came after its result. It is empty if
// there is nothing worth telling.
func News(call db.Call, pageBytes int) string {
	changed := call.State != db.CallStateFailed && call.State != db.CallStateDeclined && call.Changes
	if call.MessageID == nil && !changed {
		return ""
	}
	if call.Outside { // its target may be, too
		call.Outside = false
		return fmt.Sprintf("[Update on %s] ", call.Action) + trust.Quote(call.Action, call.Preview.Target+"\n"+Result(call, pageBytes))
	}
	return fmt.Sprintf("[Update on %s %q] %s", call.Action, call.Preview.Target, Result(call, pageBytes))
}

// PageSlack is the room that a page leaves for the line that points to the next.
const PageSlack = 128

func page(whole string, id int64, offset, pageBytes int) string {
	if len(whole)-offset <= pageBytes {
		return whole[offset:]
	}
	shown := text.Clip(whole[offset:], pageBytes-PageSlack)
	next := offset + len(shown)
	return fmt.Sprintf("%s\n[%d more bytes: call read_more with {\"result\":%d,\"offset\":%d}]", shown, len(whole)-next, id, next)
}

type moreInput struct {
	Result int64 `json:"result"`
	Offset int   `json:"offset"`
}

// ReadMore returns the action that pages through a long result.
func ReadMore() *Action {
	return New(Spec[moreInput]{
		ID: "read_more", Title: "Read more", Description: "Continue a result that was cut short.",
		Everyday: &Form{Fields: "result offset"}, Capability: Basics,
		Apply: func(ctx context.Context, env Env, in moreInput) (Outcome, error) {
			call, err := env.DB.GetResult(ctx, in.Result, env.Dialog.ID)
			if err == nil && call.LocalOnly {
				err = env.Disclose(env.Say.Sprintf("an earlier result"))
			}
			if err != nil {
				return Outcome{}, IfMissing(err, errors.New("this dialog has no result with that number"))
			} else if in.Offset < 0 || in.Offset > len(call.Result) {
				return Outcome{}, fmt.Errorf("the offset must be from 0 to %d", len(call.Result))
			}
			return Outcome{Text: page(call.Result, in.Result, in.Offset, env.PageBytes), From: trust.OutsideIf(call.Outside)}, nil
		},
	})
}
