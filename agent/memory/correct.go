package memory

import (
	"context"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/text"
)

type correctInput struct {
	forgetInput
	Text string `json:"text"`
}

func resolveCorrect(ctx context.Context, env action.Env, in correctInput) (_ correctInput, err error) {
	in.forgetInput, err = resolveForget(ctx, env, in.forgetInput)
	return in, err
}

func previewCorrect(ctx context.Context, env action.Env, in correctInput) (action.Preview, error) {
	old, err := get(ctx, env, in.ID)
	if err != nil {
		return action.Preview{}, err
	}
	planned, err := rememberInput{Text: in.Text}.plan(ctx, env)
	if err != nil {
		return action.Preview{}, err
	}
	if planned.ID != 0 {
		return action.Preview{}, text.Errorf("that is remembered already, as #%d", planned.ID)
	}
	corrected := old
	corrected.Text, corrected.Source = planned.Text, planned.Source
	return action.Preview{
		Preview: db.Preview{Target: corrected.Text, Detail: old.Text, Undoable: true}, Stamp: old.Text, Before: action.Keep(old),
		Apply: func() (action.Outcome, error) {
			said := env.Say.Sprintf("It replaces: %s", old.Text)
			return action.Outcome{Text: said, Stamp: corrected.Text}, replace(ctx, env, corrected)
		},
	}, nil
}

func undoCorrect(ctx context.Context, env action.Env, old fact, corrected string) error {
	if now, err := get(ctx, env, old.ID); err != nil {
		return err
	} else if now.Text != corrected {
		return text.Errorf("it has changed since, and undoing would lose that change")
	}
	return replace(ctx, env, old)
}

// replace puts a fact in place of the one with its id.
func replace(ctx context.Context, env action.Env, f fact) error {
	if err := env.DB.DeleteMemory(ctx, f.ID); err != nil {
		return err
	}
	return undoForget(ctx, env, f, "")
}
