package files

import (
	"context"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func nameMark(root workdir.Root, name string) trust.Mark {
	return trust.OutsideIf(root.Marks.NameIsOutside(name))
}

// carryMarks gives the new place of a file or folder the marks of the old. Those stay too, for an Undo.
func carryMarks(ctx context.Context, env action.Env, root workdir.Root, m move) error {
	keepsOutsideName := root.Marks.NameIsOutside(m.from) && strings.EqualFold(path.Base(m.from), path.Base(m.to))
	if workdir.InInbox(m.from) || keepsOutsideName {
		if err := env.MarkFile(ctx, m.to, trust.Outside, keepsOutsideName); err != nil {
			return err
		}
	}
	if env.InView().IsOutside() {
		return env.MarkFile(ctx, firstMissing(root, m.to), trust.Outside, true)
	}
	from, to := strings.ToLower(m.from), strings.ToLower(m.to)
	marks, err := env.DB.ListFileMarksUnder(ctx, env.Workspace.ID, from)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		carried := db.MarkFileParams{WorkspaceID: env.Workspace.ID, Path: to, WriterID: mark.WriterID}
		if below, ok := strings.CutPrefix(mark.Path, from+"/"); ok {
			carried.Path, carried.Named = to+"/"+below, mark.Named
		} else if !m.isFile {
			carried.Named = mark.Named // The mark held for the names inside it.
		}
		if err := env.DB.MarkFile(ctx, carried); err != nil {
			return err
		}
	}
	return nil
}

func trustAction() *action.Action {
	return action.New(action.Spec[pathInput]{
		ID: "trust_file", Title: "Count as your own", Description: "Clear the outside mark of a file or a folder.",
		Capability: capability, Risk: action.High, OwnRows: true, Why: "I will then take what it says as your own words.",
		Resolve: withRoot(resolvePath), Preview: withRoot(previewTrust), Restore: action.Restoring[pathInput](restoreMarks),
	})
}

func trustCommand(_ context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		return command.Markdown(req.Say.Sprintf("Use it like this: %s", "`/trust notes.md`"))
	}
	return command.Do("trust_file", pathInput{req.Args})
}

func previewTrust(ctx context.Context, env action.Env, root workdir.Root, in pathInput) (action.Preview, error) {
	t, err := scan(ctx, root, in.Path)
	if err != nil {
		return action.Preview{}, err
	} else if workdir.InInbox(t.top) {
		return action.Preview{}, text.Errorf("a received file is always outside text; move it out of the inbox first")
	}
	top := strings.ToLower(t.top)
	marks, err := env.DB.ListFileMarksUnder(ctx, env.Workspace.ID, top)
	if err != nil {
		return action.Preview{}, err
	}
	for _, mark := range marks {
		if strings.HasPrefix(top, mark.Path+"/") && root.Marks.IsOutside(mark.Path) {
			return action.Preview{From: trust.Outside}, text.Errorf("the mark is on its folder; give the path %q", mark.Path)
		}
	}
	preview := action.Preview{Preview: db.Preview{Target: t.top, Undoable: true}, Stamp: t.stamp(root), From: trust.Outside}
	preview.Before = action.Keep(marks)
	preview.Detail = t.show()
	if content, isText := t.text(root); isText {
		preview.Detail = string(content)
	}
	preview.Apply = func() (action.Outcome, error) {
		for _, mark := range marks {
			if err := env.DB.ClearFileMark(ctx, env.Workspace.ID, mark.Path); err != nil {
				return action.Outcome{}, err
			}
		}
		said := env.Say.Sprintf("%s now counts as your own text.", t.top)
		return action.Outcome{Text: said, Receipt: said}, env.DB.MarkFile(ctx, db.MarkFileParams{
			WorkspaceID: env.Workspace.ID, Path: top, WriterID: &env.Person.ID,
		})
	}
	return preview, nil
}

func restoreMarks(ctx context.Context, env action.Env, marks []db.ListFileMarksUnderRow, _ string) error {
	for _, mark := range marks {
		restored := db.MarkFileParams{WorkspaceID: env.Workspace.ID, Path: mark.Path, WriterID: mark.WriterID, Named: mark.Named}
		if err := env.DB.MarkFile(ctx, restored); err != nil {
			return err
		}
	}
	return nil
}
