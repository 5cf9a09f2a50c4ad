// Package openclaw takes the persona, the facts about the user, the notes and the skills from an OpenClaw workspace.
package openclaw

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// ID is that of the action.
const ID = "import_openclaw"

const previewID = "preview_openclaw"

// It has no summary, so the prompt does not name it.
var capability = action.Capability{Name: "import", Owners: true, Fixed: true, Foreground: true, From: trust.Own}

// Input is the action's.
type Input struct {
	Folder string `json:"folder" jsonschema:"an absolute path"`
}

type importer struct{ redactor *redact.Redactor }

// New returns the feature.
func New(redactor *redact.Redactor) feature.Feature {
	i := importer{redactor}
	return feature.Feature{Actions: []*action.Action{
		action.New(action.Spec[Input]{
			ID: ID, Title: "Import from OpenClaw", Description: "Take the persona, facts, notes and skills of an OpenClaw workspace.",
			Capability: capability, Risk: action.Medium, Hazard: action.Instructs,
			Why:     "This adds to what the assistant knows and follows.",
			Resolve: i.resolve, Preview: i.preview, Restore: action.Restoring[Input](undo),
		}),
		action.New(action.Spec[Input]{
			ID: previewID, Title: "Import from OpenClaw", Description: "Show what an import would take.",
			Capability: capability, Apply: i.show,
		}),
	}}
}

// resolve turns an import that adds nothing into a read, so that it needs no card and /undo passes over it.
func (i importer) resolve(ctx context.Context, env action.Env, in Input) (Input, error) {
	p, err := i.plan(ctx, env, in.Folder)
	if err == nil && len(p.files) == 0 {
		return in, action.Instead(previewID, in)
	}
	return in, err
}

func (i importer) show(ctx context.Context, env action.Env, in Input) (action.Outcome, error) {
	p, err := i.plan(ctx, env, in.Folder)
	if err != nil {
		return action.Outcome{}, err
	}
	shown := p.report()
	if len(p.files) == 0 {
		shown += env.Say.Sprintf("There is nothing new to import.")
	}
	return action.Outcome{Text: shown}, nil
}

// added is what Undo needs: the facts, and the hash of each file.
type added struct {
	Facts []string
	Files map[string]string
}

func hash(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (i importer) preview(ctx context.Context, env action.Env, in Input) (action.Preview, error) {
	p, err := i.plan(ctx, env, in.Folder)
	if err != nil {
		return action.Preview{}, err
	}
	adds := added{Facts: p.facts, Files: map[string]string{}}
	for _, f := range p.files {
		adds.Files[f.name] = hash(f.content)
	}
	before := action.Keep(adds)
	stamp := hash(string(before))
	return action.Preview{
		Preview: db.Preview{Target: in.Folder, Detail: p.report(), Undoable: true, AlwaysAsks: true},
		Stamp:   stamp, Leaves: stamp, Before: before,
		Apply: func() (action.Outcome, error) {
			receipt := env.Say.Sprintf("Imported from OpenClaw. Facts: %d, files: %d.", len(p.facts), len(p.files))
			return action.Outcome{Text: receipt, Receipt: receipt, Stamp: stamp}, action.Partly(apply(ctx, env, p))
		},
	}, nil
}

const factSource = "OpenClaw's USER.md"

// apply writes the copies of the main files last, so that another run finishes one that was cut short.
func apply(ctx context.Context, env action.Env, p *plan) error {
	// The prompt has the newest facts, and USER.md begins with what matters most.
	for _, fact := range slices.Backward(p.facts) {
		_, err := env.DB.AddMemory(ctx, db.AddMemoryParams{
			PersonID: env.Dialog.PersonID, WorkspaceID: &env.Workspace.ID, Text: fact, Source: factSource, CreatedAt: time.Now(),
		})
		if err != nil && !db.Missing(err) {
			return err
		}
	}
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range p.files {
		if err := root.Create(f.name, strings.NewReader(f.content), f.mode); err != nil {
			return err
		}
		if err := root.Chtimes(f.name, time.Time{}, f.modified); err != nil {
			return workdir.Explain(f.name, err)
		}
	}
	return env.DB.RenewSnapshotsOfMemory(ctx, env.Dialog.PersonID, nil, &env.Workspace.ID)
}

// findFact returns the id of a fact that says the same, or zero.
func findFact(ctx context.Context, env action.Env, fact string) (int64, error) {
	id, err := env.DB.FindRepeatedMemory(ctx, db.FindRepeatedMemoryParams{
		Text: fact, Person: env.Dialog.PersonID, Workspace: &env.Workspace.ID,
	})
	if db.Missing(err) {
		return 0, nil
	}
	return id, err
}

func undo(ctx context.Context, env action.Env, adds added, _ string) error {
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	for name, written := range adds.Files {
		content, err := root.Read(name)
		if !errors.Is(err, fs.ErrNotExist) && hash(string(content)) != written {
			return text.Errorf("%q has changed since the import; move or delete it, then undo again", name)
		}
	}
	for name := range adds.Files {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return workdir.Explain(name, err)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := root.Lstat(dir); err == nil && info.IsDir() {
				_ = root.Remove(dir) // one that is not empty stays
			}
		}
	}
	for _, fact := range adds.Facts {
		if err := removeFact(ctx, env, fact); err != nil {
			return err
		}
	}
	return env.DB.RenewSnapshotsOfMemory(ctx, env.Dialog.PersonID, nil, &env.Workspace.ID)
}

// removeFact leaves a fact that was forgotten and then told again.
func removeFact(ctx context.Context, env action.Env, fact string) error {
	id, err := findFact(ctx, env, fact)
	if err != nil {
		return err
	}
	found, err := env.DB.ListMemories(ctx, db.ListMemoriesParams{
		Person: env.Dialog.PersonID, Workspace: env.Workspace.ID, FromID: id, Most: 1,
	})
	if err != nil || len(found) == 0 || found[0].Source != factSource {
		return err
	}
	return env.DB.DeleteMemory(ctx, id)
}
