package artifacts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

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

const replaces = "This replaces or removes text of yours."

func changing[In any](spec action.Spec[In]) *action.Action {
	spec.Capability, spec.OwnRows, spec.Hazard = capability, true, action.InWorkspace
	return action.New(spec)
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
			outcome, err := add(ctx, env, db.CreateArtifactParams{WorkspaceID: env.Workspace.ID, Name: name}, in.Content)
			outcome.Receipt = env.Say.Sprintf("Created the artifact %s.", action.Stress(name))
			return outcome, err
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
	}, func(name, before, after string) string { return in.receipt(env.Say, name, before, after) })
	preview.Effect = fmt.Sprint(matches, " matches")
	if in.Version != 0 && in.Version != newest {
		warning := env.Say.Sprintf("Version %d was saved after you began with version %d. This replaces it.", newest, in.Version)
		preview.Detail, preview.AlwaysAsks = warning+"\n"+preview.Detail, true
		preview.Why = "A newer version has been saved since this edit began."
	}
	return preview, err
}

func (in editInput) receipt(say *text.Printer, name, before, after string) string {
	added, onlyAdds := textedit.Added([]byte(before), []byte(after), len(after))
	switch {
	case onlyAdds && len(bytes.TrimSpace(added)) > 0:
		return say.Sprintf("Added %s to %s.", action.Stress(string(added)), name)
	case in.Old == "":
		return say.Sprintf("Replaced the text of %s.", action.Stress(name))
	case strings.TrimSpace(in.New) == "":
		return say.Sprintf("Removed %s from %s.", action.Stress(in.Old), name)
	}
	return say.Sprintf("Changed %s to %s in %s.", action.Stress(in.Old), action.Stress(in.New), name)
}

type restoreInput struct {
	ID      int64 `json:"id"`
	Version int32 `json:"version"`
}

func restore(ctx context.Context, env action.Env, in restoreInput) (action.Preview, error) {
	return revise(ctx, env, in.ID, func(document) (string, error) {
		earlier, err := get(ctx, env, in.ID, in.Version)
		return earlier.Body, err
	}, func(name, _, _ string) string {
		return env.Say.Sprintf("Brought back version %d of %s.", in.Version, action.Stress(name))
	})
}

// revise previews the version that next makes of an artifact's latest.
func revise(
	ctx context.Context, env action.Env, id int64,
	next func(latest document) (string, error), receipt func(name, before, after string) string,
) (preview action.Preview, err error) {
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
	preview.Before = []byte(latest.Body)
	_, preview.OnlyAdds = textedit.Added(preview.Before, []byte(body), 0)
	preview.Apply = func() (action.Outcome, error) {
		outcome, err := addVersion(ctx, env, latest.Artifact, body)
		outcome.Receipt = receipt(latest.Artifact.Name, latest.Body, body)
		return outcome, err
	}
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
		Preview: db.Preview{Target: a.Name, Detail: textedit.Diff(a.Name, []byte(latest.Body), body), Diff: true, Undoable: true},
		Stamp:   stamp(a.ID, latest.Body), From: trust.OutsideIf(a.Outside),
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
		receipt := env.Say.Sprintf("Deleted the artifact %s.", action.Stress(latest.Artifact.Name))
		outcome := action.Outcome{Text: env.Say.Sprintf("Deleted."), Receipt: receipt, Stamp: preview.Stamp}
		return outcome, env.DB.MarkArtifactDeleted(ctx, true, in.ID)
	}
	return preview, err
}

func undoRemove(ctx context.Context, env action.Env, _ deleteInput, saved action.Saved) error {
	return env.DB.MarkArtifactDeleted(ctx, false, stampedID(saved.Stamp))
}
