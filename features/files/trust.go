package files

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func trustAction() *action.Action {
	return action.New(action.Spec[pathInput]{
		ID: "trust_file", Title: "Count as your own", Description: "Clear the outside mark of a file or a folder.",
		Capability: capability, Risk: action.High, Why: "I will then take what it says as your own words.",
		Resolve: withRoot(resolvePath), Preview: withRoot(previewTrust), Apply: withRoot(applyTrust),
		Restore: action.Restoring[pathInput](restoreTrust),
	})
}

func trustCommand(_ context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		return command.Markdown(req.Say.Sprintf("Use it like this: %s", "`/trust notes.md`"))
	}
	return command.Do("trust_file", pathInput{req.Args})
}

// clearing is all that marks a file, or a folder and the files in it.
type clearing struct {
	Marks []db.ListFileMarksUnderRow
	// Files are those with a mark in their front matter.
	Files []unmarkedFile
}

type unmarkedFile struct {
	Name     string
	Old, New []byte
}

// unmarking is the rewrite that takes the mark out of a file's front matter.
type unmarking string

func (name unmarking) target() string { return string(name) }

func (unmarking) content(old []byte, _ int64) ([]byte, string, error) {
	front := frontMatter(old)
	return slices.Concat(outsideMark().ReplaceAll(front, nil), old[len(front):]), "", nil
}

func planTrust(ctx context.Context, env action.Env, root workdir.Root, in pathInput) (t tree, c clearing, err error) {
	if t, err = scan(ctx, root, in.Path); err != nil {
		return t, c, err
	} else if workdir.InInbox(t.top) {
		return t, c, text.Errorf("a received file is always outside text; move it out of the inbox first")
	}
	top := strings.ToLower(t.top)
	marks, err := env.DB.ListFileMarksUnder(ctx, env.Workspace.ID, top)
	if err != nil {
		return t, c, err
	}
	for _, mark := range marks {
		if !strings.HasPrefix(top, mark.Path+"/") {
			c.Marks = append(c.Marks, mark)
		} else if root.Marks.IsOutside(mark.Path) {
			return t, c, trust.Outside.Wrap(text.Errorf("the mark is on its folder; give the path %q", mark.Path))
		}
	}
	for _, e := range t.entries {
		if !e.info.Mode().IsRegular() || !saysOutside(root, e.name) {
			continue
		}
		change, err := plan(env, root, unmarking(e.name))
		if err != nil {
			return t, c, trust.Outside.Wrap(err)
		}
		c.Files = append(c.Files, unmarkedFile{change.name, change.old, change.new})
	}
	return t, c, nil
}

// saysOutside reports whether a file is text with a mark in its front matter.
func saysOutside(root workdir.Root, name string) bool {
	root.Marks = workdir.Marks{}
	file, err := openText(root, name)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.outside
}

func previewTrust(ctx context.Context, env action.Env, root workdir.Root, in pathInput) (action.Preview, error) {
	t, c, err := planTrust(ctx, env, root, in)
	if err != nil {
		return action.Preview{}, err
	}
	shown := db.Preview{Target: t.top, Detail: t.show(), Undoable: true}
	if content, isText := t.text(root); isText {
		shown.Detail = string(content)
	}
	return action.Preview{Preview: shown, Stamp: t.stamp(root), Before: action.Keep(c), From: trust.Outside}, nil
}

func applyTrust(ctx context.Context, env action.Env, root workdir.Root, in pathInput) (action.Outcome, error) {
	t, c, err := planTrust(ctx, env, root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(t.stamp(root)); err != nil {
		return action.Outcome{}, err
	}
	for _, file := range c.Files {
		if err := root.Write(file.Name, bytes.NewReader(file.New)); err != nil {
			return action.Outcome{}, action.Partly(err)
		}
	}
	said := env.Say.Sprintf("%s now counts as your own text.", t.top)
	err = env.DB.TrustFiles(ctx, strings.ToLower(t.top), &env.Person.ID, env.Workspace.ID)
	return action.Outcome{Text: said, Receipt: said}, action.Partly(err)
}

// restoreTrust marks the files again. One that has changed since keeps its text.
func restoreTrust(ctx context.Context, env action.Env, c clearing, _ string) error {
	for _, mark := range c.Marks {
		restored := db.MarkFileParams{WorkspaceID: env.Workspace.ID, Path: mark.Path, WriterID: mark.WriterID, Named: mark.Named}
		if err := env.DB.MarkFile(ctx, restored); err != nil {
			return err
		}
	}
	root, err := env.Folder.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range c.Files {
		err := env.MarkFile(ctx, file.Name, trust.Outside, false)
		if now, _ := root.Read(file.Name); err == nil && bytes.Equal(now, file.New) {
			err = root.Write(file.Name, bytes.NewReader(file.Old))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
