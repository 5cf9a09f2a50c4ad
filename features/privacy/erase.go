package privacy

import (
	"context"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/db"
	"bridge/db/scrub"
	"bridge/db/workspacestore"
	"bridge/work"
)

// How long an erasure waits for answers that are being written, and for its receipt to be sent.
const (
	answerPatience  = 30 * time.Second
	receiptPatience = time.Hour
)

// erase is the handler for eraseKind. The receipt's rows go with all the rest, so it waits for them.
func (p privacy) erase(ctx context.Context, claim *work.Claim) error {
	row, err := p.DB.GetErasure(ctx, claim.Key)
	if err != nil {
		return action.IfMissing(err, nil)
	}
	waited := time.Since(row.Erasure.AskedAt)
	if row.Answering && waited < answerPatience || (row.Settling || row.Sending) && waited < receiptPatience {
		return work.RetryAfter(min(max(waited/10, 20*time.Millisecond), 5*time.Second))
	}
	return claim.Commit(ctx, func(tx *db.Tx) error { return p.carryOut(ctx, tx, row.Erasure) })
}

func (p privacy) carryOut(ctx context.Context, tx *db.Tx, e db.Erasure) error {
	if err := tx.FinishErasure(ctx, e.ID); err != nil {
		return err
	} else if e.Person != nil {
		return p.erasePerson(ctx, tx, *e.Person)
	}
	ids, err := tx.ListDialogWithJobs(ctx, *e.Dialog)
	if err != nil {
		return err
	}
	if err := p.scrubTitle(ctx, tx, *e.Dialog); err != nil {
		return err
	}
	return p.eraseDialogs(ctx, tx, ids, e.AskedAt)
}

const erasedMark = "[erased]"

// scrubTitle takes a dialog's title out of the lists and receipts that its reader has elsewhere.
func (p privacy) scrubTitle(ctx context.Context, tx *db.Tx, id int64) error {
	row, err := tx.GetDialog(ctx, id)
	if err != nil {
		return action.IfMissing(err, nil)
	}
	dialogs, err := tx.ListReadersDialogs(ctx, row.Dialog.PersonID, row.Dialog.GroupID)
	if err != nil {
		return err
	}
	return p.Core.Scrub(ctx, tx, scrub.Job{Text: row.Dialog.Title, Mark: erasedMark, Dialogs: dialogs, Capability: capability.Name})
}

// eraseDialogs erases dialogs that no chat is on, and what is kept of the replies sent before a time.
func (p privacy) eraseDialogs(ctx context.Context, tx *db.Tx, ids []int64, before time.Time) error {
	if err := p.unmirror(ctx, tx, ids); err != nil {
		return err
	}
	if err := tx.EraseTraces(ctx, before, ids); err != nil {
		return err
	}
	if err := tx.EraseRecalled(ctx, ids); err != nil {
		return err
	}
	if err := tx.EraseDialogs(ctx, ids); err != nil {
		return err
	}
	return tx.PruneBlobs(ctx)
}

func (p privacy) erasePerson(ctx context.Context, tx *db.Tx, person int64) error {
	own, err := tx.ListPersonsDialogs(ctx, person)
	if err != nil {
		return err
	}
	spokenIn, err := tx.ListDialogsSpokenIn(ctx, person)
	if err != nil {
		return err
	}
	// A group's mirror is written again, without the person, at its next change.
	if err := p.unmirror(ctx, tx, spokenIn); err != nil {
		return err
	}
	if err := p.eraseDialogs(ctx, tx, own, time.Time{}); err != nil {
		return err
	}
	all, err := tx.ListAllWorkspaces(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		if w.PersonID != nil && *w.PersonID == person {
			if err := workspacestore.Erase(ctx, tx, w.ID); err != nil {
				return err
			}
		}
	}
	if err := tx.UnnameSources(ctx, person); err != nil {
		return err
	}
	if err := tx.ErasePerson(ctx, person); err != nil {
		return err
	}
	return tx.PruneBlobs(ctx)
}

// prune erases the dialogs whose deletion can no longer be undone, and those past their retention.
func (p privacy) prune(ctx context.Context) error {
	deletedBefore, unusedSince := time.Now().Add(-action.RestoreLife), time.Time{}
	if p.HistoryDays > 0 {
		unusedSince = time.Now().AddDate(0, 0, -p.HistoryDays)
	}
	before := slices.MaxFunc([]time.Time{deletedBefore, unusedSince}, time.Time.Compare)
	for more := true; more; {
		err := p.DB.InTx(ctx, func(tx *db.Tx) error {
			ids, err := tx.ListExpiredDialogs(ctx, deletedBefore, unusedSince)
			more = len(ids) > 0
			if err != nil || !more {
				return err
			}
			for _, id := range ids {
				if err := p.scrubTitle(ctx, tx, id); err != nil {
					return err
				}
			}
			return p.eraseDialogs(ctx, tx, ids, before)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
