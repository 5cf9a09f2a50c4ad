package privacy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"bridge/agent/feature"
	"bridge/db"
	"bridge/db/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func TestAMirrorThatCannotBeRemovedSparesNoOther(t *testing.T) {
	ctx, p := t.Context(), privacy{Services: feature.Services{Workspaces: t.TempDir()}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	database, err := db.Open(ctx, dbtest.Migrated(t))
	must(err)
	t.Cleanup(database.Close)
	must(database.EnsureOwner(ctx))
	owner, err := database.GetOwner(ctx)
	must(err)
	// The sound folder lies between two that are files, so one of those comes before it in either order.
	var dialogs []int64
	for _, folder := range []string{"broken", "sound", "spoilt"} {
		workspace, err := database.EnsureWorkspace(ctx, db.EnsureWorkspaceParams{Folder: folder, Name: folder, PersonID: &owner.ID})
		must(err)
		dialog, err := database.CreateDialog(ctx, db.CreateDialogParams{WorkspaceID: workspace, PersonID: &owner.ID})
		must(err)
		dialogs = append(dialogs, dialog)
	}
	mirror := filepath.Join(p.Workspaces, "sound", mirrorOf(dialogs[1]))
	must(os.MkdirAll(mirror, 0o700))
	must(os.WriteFile(filepath.Join(p.Workspaces, "broken"), nil, 0o600))
	must(os.WriteFile(filepath.Join(p.Workspaces, "spoilt"), nil, 0o600))

	if database.InTx(ctx, func(tx *db.Tx) error { return p.unmirror(ctx, tx, dialogs) }) == nil {
		t.Error("the broken folders were not reported")
	}
	if _, err := os.Stat(mirror); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the sound folder's mirror is still there: %v", err)
	}
}
