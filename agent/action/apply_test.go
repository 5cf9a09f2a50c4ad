package action

import (
	"context"
	"errors"
	"testing"

	"bridge/db"
)

// confirmed is a card of calls of one action, whose input is a name.
func confirmed(preview func(name string) Preview, inputs ...string) *settlement {
	s := &settlement{Cards: &Cards{Registry: &Registry{}}, env: Env{Policy: db.GetPolicyRow{LetIn: true}}}
	s.Add(New(Spec[string]{ID: "touch", Preview: func(_ context.Context, _ Env, name string) (Preview, error) { return preview(name), nil }}))
	for _, input := range inputs {
		s.calls = append(s.calls, db.Call{Action: "touch", Input: input, State: db.CallStateWaiting})
	}
	return s
}

func TestATargetThatChangesAfterTheCheckIsLeftAlone(t *testing.T) {
	var stamp string
	applied := 0
	s := confirmed(func(string) Preview {
		return Preview{Stamp: stamp, Apply: func() (Outcome, error) { applied++; return Outcome{}, nil }}
	}, `"a"`)
	now, _ := s.previewAgain(t.Context())
	if _, err := now.apply(t.Context(), s.env, `"a"`); err != nil || applied != 1 {
		t.Fatalf("unchanged: %v, applied %d times", err, applied)
	}
	stamp = "edited"
	if _, err := now.apply(t.Context(), s.env, `"a"`); !errors.Is(err, errChanged) || applied != 1 {
		t.Fatalf("changed: %v, applied %d times", err, applied)
	}
}

func TestTheFirstCallIsCheckedJustBeforeItRuns(t *testing.T) {
	var latest string
	s := confirmed(func(name string) Preview { latest = name; return Preview{Preview: db.Preview{Target: name}} }, `"a"`, `"b"`)
	if first, changed := s.previewAgain(t.Context()); changed || first.preview.Target != "a" || latest != "a" {
		t.Fatalf("the check is of %q, the latest of %q, changed %t", first.preview.Target, latest, changed)
	}
}
