package privacy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"syscall"
	"time"

	"bridge/agent/action"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/work"
)

func mirrorOf(dialog int64) string {
	return path.Join(workdir.MirrorDir, fmt.Sprint("dialog-", dialog))
}

// line is one line of a mirror's file.
type line struct {
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Parent *int64    `json:"parent,omitempty"`
	Role   db.Role   `json:"role,omitempty"`
	Kind   string    `json:"kind,omitempty"`
	State  string    `json:"state,omitempty"`
	Action string    `json:"action,omitempty"`
	Input  string    `json:"input,omitempty"`
	Text   string    `json:"text,omitempty"`
	// Withheld stands for content that only a local model may read.
	Withheld bool `json:"withheld,omitempty"`
}

// mirror is the handler for mirrorKind. The files are synced before the cursor commits, so a
// crash loses nothing and repeats one batch at most.
func (p privacy) mirror(ctx context.Context, claim *work.Claim) error {
	for more := p.Mirror; more; {
		err := claim.Commit(ctx, func(tx *db.Tx) (err error) {
			more, err = p.mirrorBatch(ctx, tx, claim.Key)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p privacy) mirrorBatch(ctx context.Context, tx *db.Tx, dialog int64) (wrote bool, err error) {
	places, err := tx.LockDialogFolders(ctx, []int64{dialog})
	if err != nil || len(places) == 0 {
		return false, err
	}
	last, err := tx.OpenMirror(ctx, dialog)
	if err != nil {
		return false, action.IfMissing(err, nil)
	}
	messages, err := tx.ListUnmirroredMessages(ctx, dialog, last)
	if err != nil {
		return false, err
	}
	entries, err := tx.TakeUnmirroredEntries(ctx, dialog)
	if err != nil || len(messages)+len(entries) == 0 {
		return false, err
	}
	var said, timeline, actions []line
	for _, m := range messages {
		said = append(said, line{ID: m.ID, Time: m.CreatedAt, Parent: m.ParentID, Role: m.Role, Text: m.Text, Withheld: m.LocalOnly})
		last = m.ID
	}
	for _, e := range entries {
		described := dialogstore.Describe(text.For(""), db.Timeline{Kind: e.Kind, State: e.State, Text: e.Text, Preview: e.Preview})
		timeline = append(timeline, line{ID: e.ID, Time: e.HappenedAt, Kind: e.Kind, State: e.State, Text: described, Withheld: e.LocalOnly})
		if e.Action != nil {
			actions = append(actions, line{
				ID: e.ID, Time: e.HappenedAt, State: e.State, Action: *e.Action, Input: *e.Input, Text: *e.Result, Withheld: e.LocalOnly,
			})
		}
	}
	root, err := workdir.Folder{Dir: workdir.Path(p.Workspaces, places[0].Folder)}.Open()
	if err != nil {
		return false, err
	}
	defer root.Close()
	dir := mirrorOf(dialog)
	if err := root.MkdirAll(dir, 0o700); err != nil {
		return false, err
	}
	for name, lines := range map[string][]line{"messages.jsonl": said, "timeline.jsonl": timeline, "actions.jsonl": actions} {
		if err := p.appendLines(root, path.Join(dir, name), lines); err != nil {
			return false, err
		}
	}
	return true, tx.AdvanceMirror(ctx, dialog, last)
}

func (p privacy) appendLines(root workdir.Root, name string, lines []line) error {
	if len(lines) == 0 {
		return nil
	}
	var batch bytes.Buffer
	encoder := json.NewEncoder(&batch)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		l.Input, l.Text = p.Redactor.Text(l.Input), p.Redactor.Text(l.Text)
		if l.Withheld {
			l.Input, l.Text = "", ""
		}
		if err := encoder.Encode(l); err != nil {
			return err
		}
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = batch.WriteTo(file)
	return errors.Join(err, file.Sync(), file.Close())
}

// unmirror removes the mirrors of dialogs, whether or not the mirror is still on. One that cannot be removed spares no other.
func (p privacy) unmirror(ctx context.Context, tx *db.Tx, ids []int64) error {
	places, err := tx.LockDialogFolders(ctx, ids)
	for _, place := range places {
		err = errors.Join(err, workdir.RemoveIn(p.Workspaces, place.Folder, mirrorOf(place.ID)))
	}
	if err != nil {
		return err
	}
	return tx.ResetMirrors(ctx, ids)
}
