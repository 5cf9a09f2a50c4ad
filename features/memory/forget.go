package memory

import (
	"context"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/db"
	"bridge/db/scrub"
	"bridge/internal/match"
	"bridge/internal/text"
)

type forgetInput struct {
	ID   int64  `json:"id,omitempty"`
	Fact string `json:"fact,omitempty" jsonschema:"its words, or #id"`
}

func resolveForget(ctx context.Context, env action.Env, in forgetInput) (forgetInput, error) {
	if in.ID != 0 || in.Fact == "" {
		return forgetInput{ID: in.ID}, nil
	}
	if first, _ := command.FirstWord(in.Fact); strings.HasPrefix(first, "#") || command.Number(in.Fact) > 0 && !env.Small() {
		return forgetInput{ID: command.Number(first)}, nil
	}
	facts, err := candidates(ctx, env, in.Fact)
	if err != nil {
		return in, err
	}
	textOf := func(f fact) string { return f.Text }
	picked, choices := match.Pick(in.Fact, facts, textOf)
	if picked == nil {
		return in, text.Errorf("no one fact fits %.80q; the nearest are %s", in.Fact, match.Quoted(choices, textOf))
	}
	return forgetInput{ID: picked.ID}, nil
}

func (s service) previewForget(ctx context.Context, env action.Env, in forgetInput) (action.Preview, error) {
	f, err := get(ctx, env, in.ID)
	if err != nil {
		return action.Preview{}, err
	}
	preview := db.Preview{Detail: f.Text, Undoable: true}
	return action.Preview{Preview: preview, Before: action.Keep(f), Apply: func() (action.Outcome, error) {
		// The receipt is one of the records that must not quote it.
		receipt := env.Say.Sprintf("Forgot the fact from %s.", env.Say.Day(f.CreatedAt.In(env.Zone), time.Now()))
		return action.Outcome{Text: env.Say.Sprintf("Forgotten."), Receipt: receipt}, s.remove(ctx, env, f.ID)
	}}, nil
}

// remove deletes a fact, and takes it out of every record that quotes it.
func (s service) remove(ctx context.Context, env action.Env, id int64) error {
	f, err := get(ctx, env, id)
	if err != nil {
		return err
	}
	if err := env.DB.DeleteMemory(ctx, f.ID); err != nil {
		return err
	}
	dialogs, err := env.DB.ListDialogsOfMemory(ctx, f.PersonID, f.GroupID, f.WorkspaceID)
	if err != nil {
		return err
	}
	job := scrub.Job{
		Text: f.Text, Mark: "[forgotten]", Dialogs: dialogs, Since: f.CreatedAt.Add(-action.CardLife),
		Capability: capability.Name, Answers: true,
		Codes: f.PersonID != nil || f.GroupID != nil, // in other people's dialogs a number may mean something else
	}
	// By then this call's own record has been stored too.
	env.Tx.Last("a forgotten fact", func() error { return s.Core.Scrub(ctx, env.Tx, job) })
	return renewSnapshots(ctx, env, f)
}

func undoForget(ctx context.Context, env action.Env, f fact, _ string) error {
	if f.PersonID != nil {
		f.PersonID = env.Dialog.PersonID // they may have been linked to another since
	}
	if _, err := env.DB.AddMemory(ctx, db.AddMemoryParams(f)); err != nil && !db.Missing(err) {
		return err
	}
	return renewSnapshots(ctx, env, f)
}

func renewSnapshots(ctx context.Context, env action.Env, f fact) error {
	return env.DB.RenewSnapshotsOfMemory(ctx, f.PersonID, f.GroupID, f.WorkspaceID)
}
