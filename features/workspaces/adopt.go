package workspaces

import (
	"context"
	"os"
	"path/filepath"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

type adoptInput struct {
	Path string `json:"path" jsonschema:"absolute"`
}

func (s service) adopting() *action.Action {
	return action.New(action.Spec[adoptInput]{
		ID: "adopt_folder", Title: "Adopt folder", Description: "Make an existing folder a workspace.",
		Capability: capability, Risk: action.High, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in adoptInput) (action.Preview, error) {
			dir, err := s.adoptable(ctx, env, in.Path)
			detail := env.Say.Sprintf("I will be able to read all that is in it, and propose changes.\n" +
				"A SOUL.md or AGENTS.md in it will instruct me.")
			return action.Preview{Preview: db.Preview{Target: dir, Detail: detail, Undoable: true}, Stamp: dir}, err
		},
		Apply: func(ctx context.Context, env action.Env, in adoptInput) (action.Outcome, error) {
			// The lock keeps two adoptions from overlapping unseen.
			if _, err := env.DB.LockOwner(ctx); err != nil {
				return action.Outcome{}, err
			}
			dir, err := s.adoptable(ctx, env, in.Path)
			if err != nil {
				return action.Outcome{}, err
			}
			id, err := env.DB.AdoptFolder(ctx, dir, text.Line(filepath.Base(dir), maxName), &env.Person.ID)
			return s.enterNew(ctx, env, id, err)
		},
		Restore: undoingCreation[adoptInput](s),
	})
}

// adoptable returns the real path of a folder that may be adopted.
func (s service) adoptable(ctx context.Context, env action.Env, path string) (string, error) {
	switch {
	case !env.Person.IsOwner || !env.Chat.Private():
		return "", text.Errorf("only the owner can adopt a folder, in a private chat")
	case !filepath.IsAbs(path):
		return "", text.Errorf("give the folder's full path, from /")
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", workdir.Explain(path, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", text.Errorf("%q is not a folder", path)
	}
	if overlap(dir, filepath.Dir(s.Workspaces)) || overlap(dir, s.Workspaces) {
		return "", text.Errorf("%q holds Bridge's home or lies in it", path)
	}
	all, err := env.DB.ListAllWorkspaces(ctx)
	for _, w := range all {
		if again := w.Folder == dir && w.DeletedAt != nil; !again && overlap(dir, workdir.Path(s.Workspaces, w.Folder)) {
			return "", text.Errorf("%q overlaps the folder of workspace #%d", path, w.ID)
		}
	}
	return dir, err
}

func overlap(a, b string) bool { return within(a, b) || within(b, a) }

// within compares folders and not names, which links and letter case can disguise.
func within(inner, outer string) bool {
	top, err := os.Stat(outer)
	if err != nil {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(inner); err == nil {
		inner = resolved
	}
	for ; ; inner = filepath.Dir(inner) {
		if info, err := os.Stat(inner); err == nil && os.SameFile(info, top) {
			return true
		} else if inner == filepath.Dir(inner) {
			return false
		}
	}
}
