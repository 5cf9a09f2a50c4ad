package artifacts

import (
	"context"
	"crypto/sha256"
	"fmt"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/textedit"
)

const (
	maxNameBytes = 120
	maxBodyBytes = 1 << 20
)

var errTooLong = text.Errorf("an artifact holds at most %d MiB; a longer text belongs in a file", maxBodyBytes>>20)

func changing[In any](
	id, title, description string, risk action.Risk,
	preview func(context.Context, action.Env, In) (action.Preview, error), undo func(context.Context, action.Env, In, action.Saved) error,
) *action.Action {
	return action.New(action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: risk, OwnRows: true, Preview: preview,
		Restore: undo,
	})
}

// stamp depends on the text and not on the version, so that several edits can be undone in turn.
func stamp(id int64, body string) string {
	return fmt.Sprintf("%d %x", id, sha256.Sum256([]byte(body)))
}

func stampedID(stamp string) (id int64) {
	_, _ = fmt.Sscan(stamp, &id) // no artifact has the id 0
	return id
}

// addVersion appends to an artifact as it was read.
func addVersion(ctx context.Context, env action.Env, a db.Artifact, body string) (action.Outcome, error) {
	body = db.Clean(body)
	row := db.AddArtifactVersionParams{ID: a.ID, Follows: a.Version, Body: body, Outside: env.InView().IsOutside()}
	version, err := env.DB.AddArtifactVersion(ctx, row)
	outcome := action.Outcome{Text: env.Say.Sprintf("Saved as version %d of artifact #%d.", version, a.ID), Stamp: stamp(a.ID, body)}
	return outcome, action.IfMissing(err, text.Errorf("someone has just changed it; try again"))
}

// add makes an artifact with its first version.
func add(ctx context.Context, env action.Env, a db.CreateArtifactParams, body string) (action.Outcome, error) {
	id, err := env.DB.CreateArtifact(ctx, a)
	if err != nil {
		return action.Outcome{}, err
	}
	return addVersion(ctx, env, db.Artifact{ID: id}, body)
}

type createInput struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

func tidyName(name string) string { return text.Line(db.Clean(name), maxNameBytes) }

func create(ctx context.Context, env action.Env, in createInput) (action.Preview, error) {
	name := tidyName(in.Name)
	if name == "" {
		return action.Preview{}, text.Errorf("an artifact needs a name")
	} else if len(in.Content) > maxBodyBytes {
		return action.Preview{}, errTooLong
	}
	return action.Preview{
		Preview: db.Preview{Target: name, Detail: textedit.Diff(name, nil, []byte(in.Content)), Diff: true, Undoable: true},
		Apply: func() (action.Outcome, error) {
			return add(ctx, env, db.CreateArtifactParams{WorkspaceID: env.Workspace.ID, Name: name}, in.Content)
		},
	}, nil
}

// unchanged returns the artifact that an apply has left, unless its text has changed since.
func unchanged(ctx context.Context, env action.Env, saved action.Saved) (db.Artifact, error) {
	d, err := get(ctx, env, stampedID(saved.Stamp), 0)
	if err == nil && stamp(d.Artifact.ID, d.Body) != saved.Stamp {
		err = text.Errorf("it has changed since; /artifacts can restore any version")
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

type editInput struct {
	ID  int64  `json:"id"`
	Old string `json:"old,omitempty" jsonschema:"exact text to replace; the whole text if omitted"`
	New string `json:"new"`
	All bool   `json:"all,omitempty" jsonschema:"replace every match"`
	// Version is the one that the edit began with.
	Version int32 `json:"version,omitempty"`
}

func edit(ctx context.Context, env action.Env, in editInput) (action.Preview, error) {
	var newest int32
	var matches int
	preview, err := revise(ctx, env, in.ID, func(latest document) (_ string, err error) {
		body := []byte(in.New)
		newest = latest.Artifact.Version
		if in.Old != "" {
			replacement := textedit.Replacement{From: in.Old, To: in.New, All: in.All}
			body, matches, err = textedit.Replace(label(latest.Artifact), []byte(latest.Body), replacement, maxBodyBytes)
		}
		return string(body), trust.OutsideIf(latest.Artifact.Outside).Wrap(err)
	})
	preview.Effect = fmt.Sprint(matches, " matches")
	if in.Version != 0 && in.Version != newest {
		warning := env.Say.Sprintf("Version %d was saved after you began with version %d. This replaces it.", newest, in.Version)
		preview.Detail, preview.AlwaysAsks = warning+"\n"+preview.Detail, true
	}
	return preview, err
}

type restoreInput struct {
	ID      int64 `json:"id"`
	Version int32 `json:"version"`
}

func restore(ctx context.Context, env action.Env, in restoreInput) (action.Preview, error) {
	return revise(ctx, env, in.ID, func(document) (string, error) {
		earlier, err := get(ctx, env, in.ID, in.Version)
		return earlier.Body, err
	})
}

// revise previews the version that next makes of an artifact's latest.
func revise(ctx context.Context, env action.Env, id int64, next func(latest document) (string, error)) (preview action.Preview, err error) {
	latest, err := get(ctx, env, id, 0)
	if err != nil {
		return preview, err
	}
	body, err := next(latest)
	switch {
	case err != nil:
		return preview, err
	case len(body) > maxBodyBytes:
		return preview, errTooLong
	case body == latest.Body:
		return preview, text.Errorf("the latest version has that text already")
	}
	preview = previewDiff(latest, []byte(body))
	preview.Before, preview.Apply = []byte(latest.Body), func() (action.Outcome, error) { return addVersion(ctx, env, latest.Artifact, body) }
	return preview, nil
}

func undoRevision[In any](ctx context.Context, env action.Env, _ In, saved action.Saved) error {
	a, err := unchanged(ctx, env, saved)
	if err == nil {
		_, err = addVersion(ctx, env, a, string(saved.Before))
	}
	return err
}

func previewDiff(latest document, body []byte) action.Preview {
	a := latest.Artifact
	return action.Preview{
		Preview: db.Preview{Target: label(a), Detail: textedit.Diff(a.Name, []byte(latest.Body), body), Diff: true, Undoable: true},
		Stamp:   stamp(a.ID, latest.Body),
	}
}

type deleteInput struct {
	ID int64 `json:"id"`
}

// remove keeps the rows for as long as Undo needs them.
func remove(ctx context.Context, env action.Env, in deleteInput) (action.Preview, error) {
	latest, err := get(ctx, env, in.ID, 0)
	preview := previewDiff(latest, nil)
	preview.Apply = func() (action.Outcome, error) {
		return action.Outcome{Text: env.Say.Sprintf("Deleted."), Stamp: preview.Stamp}, env.DB.MarkArtifactDeleted(ctx, true, in.ID)
	}
	return preview, err
}

func undoRemove(ctx context.Context, env action.Env, _ deleteInput, saved action.Saved) error {
	return env.DB.MarkArtifactDeleted(ctx, false, stampedID(saved.Stamp))
}
