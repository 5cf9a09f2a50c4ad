package files

import (
	"context"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

type moveInput struct {
	From string `json:"from"`
	To   string `json:"to" jsonschema:"the whole new path"`
}

func moveAction() *action.Action {
	return action.New(action.Spec[moveInput]{
		ID: "move_file", Title: "Move", Description: "Move or rename a file or folder.", Capability: capability, Risk: action.Medium,
		Why: "This moves something of yours.", Hazard: action.InWorkspace,
		Everyday: &action.Form{Fields: "from to"},
		Small:    &action.Form{Name: "rename_file", Description: "Rename a file.", Fields: "from to"},
		Resolve:  withRoot(resolveMove), Preview: withRoot(previewMove), Apply: withRoot(applyMove), Restore: restoring(restoreMove),
	})
}

// move is a rename that would overwrite nothing.
type move struct {
	from, to    string
	fingerprint string
	isFile      bool
}

func planMove(ctx context.Context, root workdir.Root, in moveInput) (move, error) {
	t, err := scan(ctx, root, in.From)
	if err != nil {
		return move{}, err
	}
	to, err := root.ResolveEntry(in.To)
	switch {
	case err != nil:
		return move{}, err
	case root.Exists(to) || strings.HasSuffix(in.To, "/") && !t.entries[0].info.IsDir():
		return move{}, text.Errorf("%q is taken, or is a folder; give the whole new path, with a free name at its end", in.To)
	case strings.HasPrefix(to, t.top+"/"):
		return move{}, text.Errorf("a folder cannot be moved into itself")
	}
	return move{t.top, to, t.fingerprint(root), !t.entries[0].info.IsDir()}, nil
}

func (m move) target() string { return m.from + " → " + m.to }

func (m move) stamp() string { return m.target() + " " + m.fingerprint }

func (m move) run(root workdir.Root) error {
	if err := root.MkdirAll(path.Dir(m.to), 0o755); err != nil {
		return workdir.Explain(m.to, err)
	}
	if err := root.Rename(m.from, m.to); err != nil {
		return workdir.Explain(m.from, err)
	}
	return workdir.Explain(m.to, root.SyncDir(path.Dir(m.to)))
}

func previewMove(ctx context.Context, _ action.Env, root workdir.Root, in moveInput) (action.Preview, error) {
	m, err := planMove(ctx, root, in)
	if err != nil {
		return action.Preview{}, err
	}
	preview := action.Preview{
		Preview: db.Preview{Target: m.target(), Undoable: true}, From: nameMark(root, m.from),
		Stamp: m.stamp(), Leaves: m.fingerprint, Before: []byte(root.FirstMissing(m.to)),
	}
	switch {
	case assistant.Instructs(root, m.from) || assistant.Instructs(root, m.to):
		preview.Why = instructs
	case workdir.IsHidden(m.to):
		preview.Why = hidden
	case workdir.InInbox(m.from) && !workdir.InInbox(m.to):
		preview.Why = "Out of the inbox, a remote model may read it without asking."
	}
	preview.AlwaysAsks = preview.Why != ""
	return preview, nil
}

func applyMove(ctx context.Context, env action.Env, root workdir.Root, in moveInput) (action.Outcome, error) {
	m, err := planMove(ctx, root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(m.stamp()); err != nil {
		return action.Outcome{}, err
	}
	if err := carryMarks(ctx, env, root, m); err != nil {
		return action.Outcome{}, err
	}
	receipt := env.Say.Sprintf("Moved %s to %s.", action.Stress(m.from), action.Stress(m.to))
	return action.Outcome{Text: env.Say.Sprintf("Moved."), Receipt: receipt, Stamp: m.fingerprint}, m.run(root)
}

func restoreMove(ctx context.Context, root workdir.Root, in moveInput, saved action.Saved) error {
	to, err := root.ResolveEntry(in.To)
	if err != nil {
		return err
	}
	if !root.Exists(to) {
		if t, err := scan(ctx, root, in.From); err == nil && t.fingerprint(root) == saved.Stamp {
			pruneFolders(root, to, string(saved.Before))
			return nil // it is back already
		}
	}
	back, err := planMove(ctx, root, moveInput{From: in.To, To: path.Clean(in.From)})
	if err != nil {
		return err
	}
	if back.fingerprint != saved.Stamp {
		return text.Errorf("it has changed since it was moved")
	}
	if err := back.run(root); err != nil {
		return err
	}
	pruneFolders(root, back.from, string(saved.Before))
	return nil
}
