package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bridge/agent/action"
	"bridge/db"
	"bridge/db/workspacestore"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

type createInput struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty" jsonschema:"workspace to list it under"`
}

func (s service) creating() *action.Action {
	return action.New(action.Spec[createInput]{
		ID: "create_workspace", Title: "Create workspace", Description: "Create a workspace, and switch to it.",
		Capability: capability, Risk: action.Low, OwnRows: true, Hazard: action.Lasts, Restore: undoingCreation[createInput](s),
		Preview: func(ctx context.Context, env action.Env, in createInput) (action.Preview, error) {
			w := db.CreateWorkspaceParams{Name: strings.TrimSpace(in.Name), PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID}
			err := checkName(in.Name)
			if err == nil && in.Parent != "" {
				var parent entry
				parent, err = findOwn(ctx, env, in.Parent)
				w.ParentID = &parent.ID
			}
			return action.Preview{Preview: db.Preview{Target: in.Name, Undoable: true}, Apply: func() (action.Outcome, error) {
				id, err := s.create(ctx, env.DB, w)
				return s.enterNew(ctx, env, id, w.Name, err)
			}}, err
		},
	})
}

// firstFolder matches the folders of first workspaces, which may be yet to come.
var firstFolder = text.Name(`main|(member|group)-\d+`, 100)

// create gives a new workspace a folder that did not exist, so that it inherits nobody's files.
func (s service) create(ctx context.Context, q *db.Queries, w db.CreateWorkspaceParams) (int64, error) {
	isGap := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) }
	words := strings.FieldsFunc(text.Clip(strings.ToLower(w.Name), 100), isGap)
	stem := cmp.Or(strings.Join(words, "-"), "workspace")
	if err := os.MkdirAll(s.Workspaces, 0o700); err != nil {
		return 0, workdir.Explain("workspaces", err)
	}
	for n := 1; ; n++ {
		w.Folder = stem
		if n > 1 {
			w.Folder = fmt.Sprint(stem, "_", n)
		}
		if firstFolder(w.Folder) {
			continue
		}
		if err := os.Mkdir(workdir.Path(s.Workspaces, w.Folder), 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return 0, workdir.Explain(w.Folder, err)
		}
		if id, err := q.CreateWorkspace(ctx, w); !db.Missing(err) {
			return id, err
		}
	}
}

// enterNew enters a workspace that has just been made, unless that failed.
func (s service) enterNew(ctx context.Context, env action.Env, id int64, name string, err error) (action.Outcome, error) {
	if err != nil {
		return action.Outcome{}, err
	}
	said := env.Say.Sprintf("This chat is in it from your next message on.")
	receipt := env.Say.Sprintf("Created the workspace %s.", action.Stress(name)) + " " + said
	return action.Outcome{Text: said, Receipt: receipt, Stamp: fmt.Sprint(id)}, s.enter(ctx, env, id)
}

// undoingCreation is the Restore of an action that ends in enterNew.
func undoingCreation[In any](s service) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
		id, _ := strconv.ParseInt(saved.Stamp, 10, 64)
		if _, err := env.DB.LockWorkspace(ctx, id); err != nil {
			return action.IfMissing(err, text.Errorf("the workspace has been erased"))
		}
		if used, err := env.DB.WorkspaceIsUsed(ctx, id); err != nil {
			return err
		} else if used {
			return text.Errorf("it has been used since; /workspace delete removes it")
		}
		groups, err := env.DB.ListBoundGroups(ctx, id)
		if err != nil {
			return err
		}
		return s.take(ctx, env, access{Workspace: id, Groups: groups, Whole: true})
	}
}

// eraseDeleted erases the workspaces whose deletion can no longer be undone.
func (s service) eraseDeleted(ctx context.Context) error {
	all, err := s.DB.ListAllWorkspaces(ctx)
	for _, w := range all {
		if w.DeletedAt == nil || time.Since(*w.DeletedAt) < action.RestoreLife {
			continue
		}
		var failure error
		if filepath.IsAbs(w.Folder) {
			failure = workdir.RemoveIn(s.Workspaces, w.Folder, workdir.MirrorDir)
		} else {
			failure = os.RemoveAll(workdir.Path(s.Workspaces, w.Folder))
		}
		if failure == nil {
			failure = s.DB.InTx(ctx, func(tx *db.Tx) error { return workspacestore.Erase(ctx, tx, w.ID) })
		}
		err = errors.Join(err, failure)
	}
	return err
}

type adoptInput struct {
	Path string `json:"path" jsonschema:"absolute"`
}

func (s service) adopting() *action.Action {
	return action.New(action.Spec[adoptInput]{
		ID: "adopt_folder", Title: "Adopt folder", Description: "Make an existing folder a workspace.",
		Capability: capability, Risk: action.High, OwnRows: true,
		Why: "This opens a folder of this machine to me.", Hazard: action.Instructs,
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
			name := text.Line(filepath.Base(dir), maxName)
			id, err := env.DB.AdoptFolder(ctx, dir, name, &env.Person.ID)
			return s.enterNew(ctx, env, id, name, err)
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
