package artifacts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/tools/files"
	"bridge/db"
	"bridge/internal/text"
)

const (
	maxNameBytes = 120
	maxBodyBytes = 1 << 20
)

var (
	errTooLong      = text.Errorf("an artifact holds at most %d MiB; a longer text belongs in a file", maxBodyBytes>>20)
	errChangedSince = text.Errorf("it has changed since; /artifacts can restore any version")
)

func changes() []*action.Action {
	return []*action.Action{
		action.New(action.Spec[createInput]{
			ID: "create_artifact", Title: "Create artifact", Description: "Start a document that keeps its versions.",
			Capability: capability, Risk: action.Low, OwnRows: true, Preview: previewCreate, Apply: create, Restore: undoCreate,
		}),
		revising[editInput]("edit_artifact", "Edit artifact", "Add a version, with a piece of text replaced."),
		revising[restoreInput]("restore_artifact", "Restore artifact", "Add an earlier version again, as the latest."),
		action.New(action.Spec[deleteInput]{
			ID: "delete_artifact", Title: "Delete artifact", Description: "Delete an artifact with all its versions.",
			Capability: capability, Risk: action.Destructive, OwnRows: true, Preview: previewDelete,
			Apply: func(ctx context.Context, env action.Env, in deleteInput) (action.Outcome, error) {
				return action.Outcome{Text: env.Say.Sprintf("Deleted.")}, env.DB.MarkArtifactDeleted(ctx, true, in.ID)
			},
			Restore: func(ctx context.Context, env action.Env, in deleteInput, _ action.Saved) error {
				return env.DB.MarkArtifactDeleted(ctx, false, in.ID)
			},
		}),
	}
}

// stamp goes by the text, not the version, so that several edits can be undone in turn.
func stamp(id int64, body string) string {
	return fmt.Sprintf("%d %x", id, sha256.Sum256([]byte(body)))
}

// addVersion appends to an artifact as it was read.
func addVersion(ctx context.Context, env action.Env, a db.Artifact, body string) (action.Outcome, error) {
	body = db.Clean(body)
	version, err := env.DB.AddArtifactVersion(ctx, db.AddArtifactVersionParams{ID: a.ID, Follows: a.Version, Body: body, Outside: env.Tainted()})
	if db.Missing(err) {
		err = text.Errorf("someone has just changed it; try again")
	}
	return action.Outcome{Text: env.Say.Sprintf("Saved as version %d of artifact #%s.", version, fmt.Sprint(a.ID)), Stamp: stamp(a.ID, body)}, err
}

type createInput struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

func tidyName(name string) string { return text.Line(db.Clean(name), maxNameBytes) }

func previewCreate(_ context.Context, _ action.Env, in createInput) (action.Preview, error) {
	switch name := tidyName(in.Name); {
	case strings.TrimSpace(name) == "":
		return action.Preview{}, text.Errorf("an artifact needs a name")
	case len(in.Content) > maxBodyBytes:
		return action.Preview{}, errTooLong
	default:
		return action.Preview{Preview: db.Preview{Target: name, Detail: files.Diff(name, nil, []byte(in.Content)), Diff: true, Undoable: true}}, nil
	}
}

func create(ctx context.Context, env action.Env, in createInput) (action.Outcome, error) {
	id, err := env.DB.CreateArtifact(ctx, db.CreateArtifactParams{WorkspaceID: env.Workspace.ID, Name: tidyName(in.Name)})
	if err != nil {
		return action.Outcome{}, err
	}
	return addVersion(ctx, env, db.Artifact{ID: id}, in.Content)
}

// unchanged returns the artifact that an apply has left, unless its text has changed since.
func unchanged(ctx context.Context, env action.Env, saved action.Saved) (db.Artifact, error) {
	var id int64
	if _, err := fmt.Sscan(saved.Stamp, &id); err != nil {
		return db.Artifact{}, err
	}
	d, err := get(ctx, env, id, 0)
	if err == nil && stamp(id, d.Body) != saved.Stamp {
		err = errChangedSince
	}
	return d.Artifact, err
}

func undoCreate(ctx context.Context, env action.Env, _ createInput, saved action.Saved) error {
	a, err := unchanged(ctx, env, saved)
	if err != nil {
		return err
	}
	return env.DB.MarkArtifactDeleted(ctx, true, a.ID)
}

// revision is the input of an action that adds a version.
type revision interface {
	target() int64
	body(ctx context.Context, env action.Env, latest document) (string, error)
}

type editInput struct {
	ID  int64  `json:"id"`
	Old string `json:"old,omitempty" jsonschema:"exact text to replace; the whole text if omitted"`
	New string `json:"new"`
	All bool   `json:"all,omitempty" jsonschema:"replace every match"`
}

func (in editInput) target() int64 { return in.ID }

func (in editInput) body(_ context.Context, _ action.Env, latest document) (string, error) {
	if in.Old == "" {
		return in.New, nil
	}
	body, err := files.Replace(label(latest.Artifact), []byte(latest.Body), in.Old, in.New, in.All)
	return string(body), err
}

type restoreInput struct {
	ID      int64 `json:"id"`
	Version int32 `json:"version"`
}

func (in restoreInput) target() int64 { return in.ID }

func (in restoreInput) body(ctx context.Context, env action.Env, _ document) (string, error) {
	earlier, err := get(ctx, env, in.ID, in.Version)
	return earlier.Body, err
}

func plan(ctx context.Context, env action.Env, in revision) (latest document, body string, err error) {
	if latest, err = get(ctx, env, in.target(), 0); err != nil {
		return latest, "", err
	}
	switch body, err = in.body(ctx, env, latest); {
	case err != nil:
	case len(body) > maxBodyBytes:
		err = errTooLong
	case body == latest.Body:
		err = text.Errorf("the latest version has that text already")
	}
	return latest, body, err
}

func revising[In revision](id, title, description string) *action.Action {
	return action.New(action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Medium, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
			latest, body, err := plan(ctx, env, in)
			if err != nil {
				return action.Preview{}, err
			}
			return previewDiff(latest, []byte(body)), nil
		},
		Apply: func(ctx context.Context, env action.Env, in In) (action.Outcome, error) {
			latest, body, err := plan(ctx, env, in)
			if err != nil {
				return action.Outcome{}, err
			}
			return addVersion(ctx, env, latest.Artifact, body)
		},
		Restore: func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
			a, err := unchanged(ctx, env, saved)
			if err == nil {
				_, err = addVersion(ctx, env, a, string(saved.Before))
			}
			return err
		},
	})
}

func previewDiff(latest document, body []byte) action.Preview {
	a, before := latest.Artifact, []byte(latest.Body)
	return action.Preview{
		Preview: db.Preview{Target: label(a), Detail: files.Diff(a.Name, before, body), Diff: true, Undoable: true},
		Stamp:   stamp(a.ID, latest.Body), Before: before,
	}
}

type deleteInput struct {
	ID int64 `json:"id"`
}

// previewDelete also keeps the apply from an artifact that env may not see.
func previewDelete(ctx context.Context, env action.Env, in deleteInput) (action.Preview, error) {
	latest, err := get(ctx, env, in.ID, 0)
	if err != nil {
		return action.Preview{}, err
	}
	preview := previewDiff(latest, nil)
	preview.Before = nil // the rows stay for as long as Undo does
	return preview, nil
}
