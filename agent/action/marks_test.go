package action

import (
	"context"
	"errors"
	"testing"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/text"
)

func TestTheGateMarksWhatAnActionLeavesUnmarked(t *testing.T) {
	failure := errors.New("the server said no")
	for name, c := range map[string]struct {
		capability, stated trust.Mark
		err                error
		local              bool
		want               trust.Mark
		asks               bool
	}{
		"a result with no mark":        {want: trust.Outside},
		"an error with no mark":        {err: failure, want: trust.Outside},
		"an error in our own words":    {err: trust.Own.Wrap(failure), want: trust.Own},
		"the capability's mark":        {capability: trust.Own, want: trust.Own},
		"a quote in an own capability": {capability: trust.Own, stated: trust.Outside, want: trust.Outside},
		"private, to a local model":    {stated: trust.Private, local: true, want: trust.Outside.With(trust.Private)},
		"private, to a remote model":   {stated: trust.Private, want: trust.Own, asks: true},
	} {
		cards := &Cards{Registry: &Registry{}, DB: &db.DB{}, Redactor: redact.New(nil)}
		cards.Add(New(Spec[struct{}]{
			ID: "look", Capability: Capability{Name: "look", From: c.capability},
			Apply: func(context.Context, Env, struct{}) (Outcome, error) {
				return Outcome{Text: "heron", From: c.stated}, c.err
			},
		}))
		env := Env{Say: text.For(""), Policy: db.GetPolicyRow{LetIn: true}, Turn: &Turn{Local: c.local, InView: trust.Own}}
		got := cards.Consider(t.Context(), env, "look", "{}")
		asks := got.State == db.CallStateWaiting && got.Result == ""
		if MarkOf(got.Call) != c.want || asks != c.asks {
			t.Errorf("%s: got the mark %b and %+v", name, MarkOf(got.Call), got.Call)
		}
	}
}

func TestAnErrorBeforeTheApplyIsOutsideTextUnlessItIsMarked(t *testing.T) {
	failure := errors.New("the server said no")
	cards := &Cards{Registry: &Registry{}, Redactor: redact.New(nil)}
	cards.Add(New(Spec[struct{}]{
		ID: "resolve", Resolve: func(context.Context, Env, struct{}) (struct{}, error) { return struct{}{}, failure },
	}), New(Spec[struct{}]{
		ID: "preview", Preview: func(context.Context, Env, struct{}) (Preview, error) { return Preview{}, failure },
	}), New(Spec[struct{}]{
		ID: "own", Preview: func(context.Context, Env, struct{}) (Preview, error) { return Preview{From: trust.Own}, failure },
	}))
	env := Env{Say: text.For(""), Policy: db.GetPolicyRow{LetIn: true}}
	for id, want := range map[string]trust.Mark{"resolve": trust.Outside, "preview": trust.Outside, "own": trust.Own} {
		if got := cards.Consider(t.Context(), env, id, "{}"); !errors.Is(got.Err, failure) || MarkOf(got.Call) != want {
			t.Errorf("%s: got %+v", id, got)
		}
	}
}
