package memory

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/agent/people"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

type rememberInput struct {
	Text     string `json:"text"`
	Replaces string `json:"replaces,omitempty" jsonschema:"the fact that it makes untrue: its words, or #id"`
	Scope    string `json:"scope,omitempty" jsonschema:"only if asked: everywhere|shared"`
}

// plan returns the fact to add. If it is a repeat, it has the earlier one's ID.
func (in rememberInput) plan(ctx context.Context, env action.Env) (f fact, err error) {
	f = fact{
		PersonID: env.Dialog.PersonID, WorkspaceID: &env.Workspace.ID, CreatedAt: time.Now(),
		Text:   strings.Join(strings.Fields(db.Clean(in.Text)), " "),
		Source: people.Label(env.Person) + " via " + env.Chat.Channel,
	}
	switch scope := strings.ToLower(in.Scope); {
	case f.Text == "" || utf8.RuneCountInString(f.Text) > maxCharacters:
		return f, text.Errorf("a fact has from 1 to %d characters; a longer text belongs in a file or an artifact", maxCharacters)
	case env.Dialog.GroupID != nil:
		f.GroupID, f.WorkspaceID = env.Dialog.GroupID, nil
	case scope == "everywhere":
		f.WorkspaceID = nil
	case scope == "shared":
		f.PersonID = nil
	case scope != "":
		return f, text.Errorf(`the scope is "everywhere" (all of the user's workspaces), "shared" (all who share this one), or left out`)
	}
	f.ID, err = env.DB.FindRepeatedMemory(ctx, db.FindRepeatedMemoryParams{
		Text: f.Text, Person: f.PersonID, ChatGroup: f.GroupID, Workspace: f.WorkspaceID,
	})
	if db.Missing(err) {
		return f, nil
	}
	return f, err
}

// outdated returns the fact that a new one makes untrue: the one that the input names, or else the only
// one that it contradicts. A private fact never takes a shared one away from others.
func (in rememberInput) outdated(ctx context.Context, env action.Env, f fact) (*fact, error) {
	if f.ID != 0 {
		return nil, nil
	}
	if in.Replaces != "" {
		named, err := resolveForget(ctx, env, forgetInput{Fact: in.Replaces})
		if err != nil {
			return nil, err
		}
		old, err := get(ctx, env, named.ID)
		if err == nil && (old.PersonID == nil) != (f.PersonID == nil) {
			err = text.Errorf(`a fact that is shared is replaced only with the scope "shared", and any other only without it`)
		}
		return &old, err
	}
	facts, err := candidates(ctx, env, f.Text)
	facts = slices.DeleteFunc(facts, func(old fact) bool {
		return (old.PersonID == nil) != (f.PersonID == nil) || !phrases.Contradicts(old.Text, f.Text)
	})
	// In a group, "I" is someone else each time.
	if len(facts) != 1 || f.PersonID == nil && speaker(facts[0]) != speaker(f) {
		return nil, err
	}
	return &facts[0], err
}

func speaker(f fact) string {
	name, _, _ := strings.Cut(f.Source, " via ")
	return name
}

func previewRemember(ctx context.Context, env action.Env, in rememberInput) (action.Preview, error) {
	f, err := in.plan(ctx, env)
	if err != nil {
		return action.Preview{}, err
	}
	old, err := in.outdated(ctx, env, f)
	if err != nil {
		return action.Preview{}, err
	}
	preview := action.Preview{Preview: db.Preview{Target: f.Text, Undoable: f.ID == 0}}
	if old != nil {
		if in.Scope == "" {
			f.WorkspaceID = old.WorkspaceID
		}
		preview.Detail, preview.Before = env.Say.Sprintf("It replaces %q.", old.Text)+"\n", action.Keep(old)
		preview.Stamp = strconv.FormatInt(old.ID, 10)
	}
	preview.Detail += audience(env.Say, f)
	preview.Apply = func() (action.Outcome, error) { return remember(ctx, env, f, old) }
	return preview, nil
}

func remember(ctx context.Context, env action.Env, f fact, old *fact) (_ action.Outcome, err error) {
	repeat := f.ID != 0
	if !repeat {
		f.ID, err = env.DB.AddMemory(ctx, db.AddMemoryParams(f))
	}
	if repeat || db.Missing(err) {
		said := env.Say.Sprintf("That was remembered already.")
		return action.Outcome{Text: said, Receipt: said}, nil
	} else if err != nil {
		return action.Outcome{}, err
	}
	id := strconv.FormatInt(f.ID, 10)
	outcome := action.Outcome{Text: env.Say.Sprintf("Kept as #%s, %s.", id, audience(env.Say, f)), Stamp: id}
	// Forgetting finds a very short fact by its quotes.
	outcome.Receipt = env.Say.Sprintf("Remembered: %q", f.Text)
	if f.PersonID == nil || f.WorkspaceID == nil {
		outcome.Receipt += " (" + audience(env.Say, f) + ")"
	}
	if old == nil {
		return outcome, nil
	}
	replaces := env.Say.Sprintf("It replaces %q.", old.Text)
	outcome.Text, outcome.Receipt = outcome.Text+" "+replaces, outcome.Receipt+". "+replaces
	if err := env.DB.DeleteMemory(ctx, old.ID); err != nil {
		return action.Outcome{}, err
	}
	return outcome, renewSnapshots(ctx, env, *old)
}

func (s service) undoRemember(ctx context.Context, env action.Env, _ rememberInput, saved action.Saved) error {
	id, _ := strconv.ParseInt(saved.Stamp, 10, 64) // a repeat has none
	err := s.remove(ctx, env, id)
	switch gone := errors.Is(err, errUnknown); {
	case gone && len(saved.Before) > 0:
		return text.Errorf("it has changed since, and undoing would lose that change")
	case err != nil && !gone:
		return err
	case len(saved.Before) == 0:
		return nil
	}
	return action.Restoring[rememberInput](undoForget)(ctx, env, rememberInput{}, saved)
}
