package files

import (
	"context"
	"path"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/workdir"
)

func nameMark(root workdir.Root, name string) trust.Mark {
	return trust.OutsideIf(root.Marks.NameIsOutside(name))
}

// carryMarks gives the new place of a file or folder the marks of the old. Those stay too, for an Undo.
func carryMarks(ctx context.Context, env action.Env, root workdir.Root, m move) error {
	keepsOutsideName := root.Marks.NameIsOutside(m.from) && strings.EqualFold(path.Base(m.from), path.Base(m.to))
	if workdir.InInbox(m.from) || keepsOutsideName {
		// A folder brings the names inside it along.
		if err := env.MarkFile(ctx, m.to, trust.Outside, keepsOutsideName || !m.isFile); err != nil {
			return err
		}
	}
	if env.InView().IsOutside() {
		return env.MarkWrite(ctx, root, m.to, trust.Outside)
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
