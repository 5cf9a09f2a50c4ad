package spaces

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
	"bridge/agent/feature"
	"bridge/agent/workspace"
	"bridge/db"
	"bridge/internal/text"
)

// Dir returns the absolute path of a workspace's folder.
func Dir(s feature.Services, folder string) string {
	if filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(s.Workspaces, folder)
}

// MirrorDir is where a workspace's dialogs are mirrored. They may quote anything, so it is in
// the inbox, which a model reads only as outside text and with consent.
const MirrorDir = "inbox/.history"

// Remove removes a path in a workspace's folder, if it is there.
func Remove(s feature.Services, folder, name string) error {
	root, err := os.OpenRoot(Dir(s, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return workspace.Explain("the workspace", err)
	}
	defer root.Close()
	if _, err := root.Lstat(name); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil // what cannot be reached from the root was not written through it
	}
	return workspace.Explain(name, root.RemoveAll(name))
}

type createInput struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty" jsonschema:"workspace to list it under"`
}

func (in createInput) parent(ctx context.Context, env action.Env) (*int64, error) {
	if in.Parent == "" {
		return nil, nil
	}
	e, err := findOwn(ctx, env, in.Parent)
	return &e.ID, err
}

func (s spaces) creating() *action.Action {
	return action.New(action.Spec[createInput]{
		ID: "create_workspace", Title: "Create workspace", Description: "Create a workspace, and switch to it.",
		Capability: capability, Risk: action.Low, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in createInput) (action.Preview, error) {
			_, err := in.parent(ctx, env)
			return action.Preview{Preview: db.Preview{Target: in.Name, Undoable: true}}, cmp.Or(checkName(in.Name), err)
		},
		Apply: func(ctx context.Context, env action.Env, in createInput) (action.Outcome, error) {
			parent, err := in.parent(ctx, env)
			if err != nil {
				return action.Outcome{}, err
			}
			id, err := s.create(ctx, env.DB, db.CreateWorkspaceParams{
				Name: strings.TrimSpace(in.Name), PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID, ParentID: parent,
			})
			return s.opened(ctx, env, id, err)
		},
		Restore: unmaking[createInput](s),
	})
}

// firstFolder matches the folders of first workspaces, which may be yet to come.
var firstFolder = text.Name(`main|(member|group)-\d+`, 100)

// create gives a new workspace a folder that did not exist, so that it inherits nobody's files.
func (s spaces) create(ctx context.Context, q *db.Queries, w db.CreateWorkspaceParams) (int64, error) {
	words := strings.FieldsFunc(text.Clip(strings.ToLower(w.Name), 100), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) })
	stem := cmp.Or(strings.Join(words, "-"), "workspace")
	if err := os.MkdirAll(s.Workspaces, 0o700); err != nil {
		return 0, workspace.Explain("workspaces", err)
	}
	for n := 1; ; n++ {
		if w.Folder = stem; n > 1 {
			w.Folder = fmt.Sprint(stem, "_", n)
		}
		if firstFolder(w.Folder) {
			continue
		}
		if err := os.Mkdir(Dir(s.Services, w.Folder), 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return 0, workspace.Explain(w.Folder, err)
		}
		if id, err := q.CreateWorkspace(ctx, w); !db.Missing(err) {
			return id, err
		}
	}
}

// opened enters a workspace that has just been made, unless that failed.
func (s spaces) opened(ctx context.Context, env action.Env, id int64, err error) (action.Outcome, error) {
	if err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: env.Say.Sprintf("This chat is in it from your next message on."), Stamp: fmt.Sprint(id)}, s.enter(ctx, env, id)
}

// unmaking is the Restore of an action that ends in opened.
func unmaking[In any](s spaces) func(context.Context, action.Env, In, action.Saved) error {
	return func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
		w, err := stamped(ctx, env, saved)
		if err != nil {
			return err
		}
		if used, err := env.DB.WorkspaceIsUsed(ctx, w.ID); err != nil || used {
			return cmp.Or(err, text.Errorf("it has been used since; /workspace delete removes it"))
		}
		return s.delete(ctx, env, w.ID)
	}
}

// stamped returns the workspace whose id is an outcome's stamp.
func stamped(ctx context.Context, env action.Env, saved action.Saved) (db.Workspace, error) {
	id, _ := strconv.ParseInt(saved.Stamp, 10, 64)
	w, err := env.DB.LockWorkspace(ctx, id)
	if db.Missing(err) {
		err = text.Errorf("the workspace has been erased")
	}
	return w, err
}

type adoptInput struct {
	Path string `json:"path" jsonschema:"absolute"`
}

func (s spaces) adopting() *action.Action {
	return action.New(action.Spec[adoptInput]{
		ID: "adopt_folder", Title: "Adopt folder", Description: "Make an existing folder a workspace.",
		Capability: capability, Risk: action.High, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in adoptInput) (action.Preview, error) {
			dir, err := s.adoptable(ctx, env, in.Path)
			detail := env.Say.Sprintf("I will be able to read all that is in it, and propose changes.\nA SOUL.md or AGENTS.md in it will instruct me.")
			return action.Preview{Preview: db.Preview{Target: dir, Detail: detail, Undoable: true}, Stamp: dir}, err
		},
		Apply: func(ctx context.Context, env action.Env, in adoptInput) (action.Outcome, error) {
			_, lockErr := env.DB.LockOwner(ctx) // so that two adoptions see each other
			dir, err := s.adoptable(ctx, env, in.Path)
			if err := cmp.Or(lockErr, err); err != nil {
				return action.Outcome{}, err
			}
			id, err := env.DB.AdoptFolder(ctx, dir, text.Line(filepath.Base(dir), maxName), &env.Person.ID)
			return s.opened(ctx, env, id, err)
		},
		Restore: unmaking[adoptInput](s),
	})
}

// adoptable returns the real path of a folder that may be adopted.
func (s spaces) adoptable(ctx context.Context, env action.Env, path string) (string, error) {
	switch {
	case !env.Person.IsOwner || !env.Chat.Private():
		return "", text.Errorf("only the owner can adopt a folder, in a private chat")
	case !filepath.IsAbs(path):
		return "", text.Errorf("give the folder's full path, from /")
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", workspace.Explain(path, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", text.Errorf("%q is not a folder", path)
	}
	if overlap(dir, filepath.Dir(s.Workspaces)) || overlap(dir, s.Workspaces) {
		return "", text.Errorf("%q holds Bridge's home or lies in it", path)
	}
	all, err := env.DB.ListAllWorkspaces(ctx)
	for _, w := range all {
		if again := w.Folder == dir && w.DeletedAt != nil; !again && overlap(dir, Dir(s.Services, w.Folder)) {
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

// eraseDeleted erases the workspaces whose deletion can no longer be undone.
func (s spaces) eraseDeleted(ctx context.Context) error {
	all, err := s.DB.ListAllWorkspaces(ctx)
	for _, w := range all {
		if w.DeletedAt == nil || time.Since(*w.DeletedAt) < action.RestoreLife {
			continue
		}
		var failure error
		if filepath.IsAbs(w.Folder) {
			failure = Remove(s.Services, w.Folder, MirrorDir)
		} else {
			failure = os.RemoveAll(Dir(s.Services, w.Folder))
		}
		if failure == nil {
			failure = s.DB.InTx(ctx, func(tx *db.Tx) error { return Erase(ctx, tx, w.ID) })
		}
		err = errors.Join(err, failure)
	}
	return err
}
