// Package artifacts keeps a workspace's long-lived documents, whose versions are only ever added to.
package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

var capability = action.Capability{Name: "artifacts", Summary: "long-lived documents with versions", From: trust.Own}

// New returns the feature.
func New(services feature.Services, settings config.Artifacts) feature.Feature {
	f := feature.Feature{
		Actions: []*action.Action{
			changing(action.Spec[createInput]{
				ID: "create_artifact", Title: "Create artifact", Description: "Start a document that keeps its versions.",
				Risk: action.Low, Preview: create, Restore: undoCreate,
			}),
			changing(action.Spec[editInput]{
				ID: "edit_artifact", Title: "Edit artifact", Description: "Add a version, with a piece of text replaced.",
				Risk: action.Medium, Why: replaces, Preview: edit, Restore: undoRevision[editInput],
			}),
			changing(action.Spec[restoreInput]{
				ID: "restore_artifact", Title: "Restore artifact", Description: "Add an earlier version again, as the latest.",
				Risk: action.Medium, Why: replaces, Preview: restore, Restore: undoRevision[restoreInput],
			}),
			changing(action.Spec[deleteInput]{
				ID: "delete_artifact", Title: "Delete artifact", Description: "Delete an artifact with all its versions.",
				Risk: action.Destructive, Why: "This deletes it with all its versions.", Preview: remove, Restore: undoRemove,
			}),
			reading("list_artifacts", "List artifacts", "List the artifacts, or one's versions.", listAction),
			reading("read_artifact", "Read artifact", "Read an artifact.", read),
			reading("compare_artifact", "Compare versions", "Diff two versions of an artifact.", compare),
			reading("send_artifact", "Send artifact", "Send an artifact to the user as a file.", send),
		},
		Commands: []command.Command{{
			Name: "artifacts", Args: "[N|new NAME]", Summary: "List, edit and send versioned documents",
			Capability: capability, Run: artifactsCommand,
		}},
		Pages: pages, Downloads: []feature.Download{{Name: "artifact", Open: download}}, Tidy: services.DB.EraseDeletedArtifacts,
	}
	if settings.Extract {
		f.Answer = extract
	}
	return f
}

func reading[In any](id, title, description string, apply func(context.Context, action.Env, In) (action.Outcome, error)) *action.Action {
	return action.New(action.Spec[In]{ID: id, Title: title, Description: description, Capability: capability, Apply: apply})
}

// document is an artifact with one of its versions.
type document = db.GetArtifactRow

// fetch returns a version, or the latest for zero. What env may not see is missing.
func fetch(ctx context.Context, env action.Env, id int64, version int32) (document, error) {
	return env.DB.GetArtifact(ctx, db.GetArtifactParams{
		ID: id, Version: version, Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID,
	})
}

// get is fetch with an error that can be shown.
func get(ctx context.Context, env action.Env, id int64, version int32) (document, error) {
	d, err := fetch(ctx, env, id, version)
	if version != 0 {
		return d, action.IfMissing(err, text.Errorf("there is no version %d of artifact %d here; /artifacts lists them", version, id))
	}
	return d, action.IfMissing(err, text.Errorf("there is no artifact %d here; /artifacts lists them", id))
}

func list(ctx context.Context, env action.Env, from int64, most int32) ([]db.ListArtifactsRow, error) {
	return env.DB.ListArtifacts(ctx, db.ListArtifactsParams{
		FromID: cmp.Or(from, math.MaxInt64), Most: most, Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID,
	})
}

// label names an artifact in text that a model takes as Bridge's own, so it leaves out a name that is outside text.
func label(a db.Artifact) string {
	if a.Outside {
		return fmt.Sprint("#", a.ID)
	}
	return fmt.Sprintf("#%d %s", a.ID, a.Name)
}

func when(env action.Env, t time.Time) string { return t.In(env.Zone).Format("2006-01-02 15:04") }

type listInput struct {
	ID int64 `json:"id,omitempty"`
}

func listAction(ctx context.Context, env action.Env, in listInput) (outcome action.Outcome, err error) {
	var lines []string
	if in.ID != 0 {
		d, err := get(ctx, env, in.ID, 0)
		if err != nil {
			return outcome, err
		}
		versions, err := env.DB.ListArtifactVersions(ctx, in.ID, d.Version, d.Version)
		for _, v := range versions {
			lines = append(lines, fmt.Sprintf("version %d, %d bytes, %s", v.Version, v.Bytes, when(env, v.CreatedAt)))
		}
		return action.Outcome{Text: strings.Join(lines, "\n")}, err
	}
	rows, err := list(ctx, env, 0, math.MaxInt32)
	for _, row := range rows {
		a := row.Artifact
		lines = append(lines, fmt.Sprintf("#%d %q, version %d, %s", a.ID, a.Name, a.Version, when(env, row.ChangedAt)))
		outcome.From = outcome.From.With(trust.OutsideIf(row.Artifact.Outside))
	}
	outcome.Text = cmp.Or(strings.Join(lines, "\n"), "There are none.")
	return outcome, err
}

type versionInput struct {
	ID      int64 `json:"id"`
	Version int32 `json:"version,omitempty" jsonschema:"the latest if omitted"`
}

func read(ctx context.Context, env action.Env, in versionInput) (action.Outcome, error) {
	d, err := get(ctx, env, in.ID, in.Version)
	return action.Outcome{Text: cmp.Or(d.Body, "(empty)"), From: trust.OutsideIf(d.Artifact.Outside)}, err
}

type compareInput struct {
	ID   int64 `json:"id"`
	From int32 `json:"from"`
	To   int32 `json:"to,omitempty" jsonschema:"the latest if omitted"`
}

func compare(ctx context.Context, env action.Env, in compareInput) (action.Outcome, error) {
	from, err := get(ctx, env, in.ID, in.From)
	if err != nil {
		return action.Outcome{}, err
	}
	to, err := get(ctx, env, in.ID, in.To)
	if err != nil || from.Body == to.Body {
		return action.Outcome{Text: env.Say.Sprintf("They are the same.")}, err
	}
	return action.Outcome{
		Text: textedit.Diff(to.Artifact.Name, []byte(from.Body), []byte(to.Body)), From: trust.OutsideIf(to.Artifact.Outside),
	}, nil
}

func send(ctx context.Context, env action.Env, in versionInput) (action.Outcome, error) {
	d, err := get(ctx, env, in.ID, in.Version)
	if err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{
		Text: env.Say.Sprintf("Sent version %d of %s.", d.Version, label(d.Artifact)), Files: []channels.File{asFile(d.Artifact.Name, d.Body)},
	}, nil
}

var hasExtension = text.Name(`.*\.[a-zA-Z][a-zA-Z0-9]{0,9}`, maxNameBytes)

func asFile(name, body string) channels.File {
	name = workdir.SafeName(text.Line(name, maxNameBytes))
	if !hasExtension(name) {
		name += ".md"
	}
	// Platforms refuse an empty file.
	return channels.File{Name: name, MIME: "text/plain; charset=utf-8", Data: []byte(cmp.Or(body, "\n"))}
}
