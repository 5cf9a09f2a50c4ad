package db_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"bridge/db"
	"bridge/db/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func open(t *testing.T) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), dbtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	return database
}

func TestBatchesRunInOrderAndCommitOrFailWithTheirTransaction(t *testing.T) {
	ctx, database := t.Context(), open(t)
	for _, c := range []struct {
		name  string
		run   func(*db.Tx) error
		fails bool
	}{
		{"a query's text is cleaned", func(tx *db.Tx) error { return tx.SaveCursor(ctx, "test", "cursor", "kept\xff") }, false},
		{"the last wins", func(tx *db.Tx) error {
			tx.AtCommit.SaveCursor("test", "cursor", "second")
			tx.AtCommit.SaveCursor("test", "cursor", "kept\x00")
			return tx.SaveCursor(ctx, "test", "cursor", "first")
		}, false},
		{"what is next runs before a query, and what is at the commit after it", func(tx *db.Tx) error {
			tx.AtCommit.SaveCursor("test", "cursor", "kept\x00")
			tx.Next.SaveCursor("test", "cursor", "next")
			rows, err := tx.ListCursors(ctx, "test")
			if err == nil && rows[0].Value != "next" {
				t.Errorf("the query saw %q", rows)
			}
			return err
		}, false},
		{"a message that no longer waits is taken along with the commit", func(tx *db.Tx) error {
			tx.Next.SaveCursor("test", "cursor", "lost")
			tx.Next.TakeInbound(1)
			return nil
		}, true},
		{"the first query is never sent, and its error is ignored", func(tx *db.Tx) error {
			ended, end := context.WithCancel(ctx)
			end()
			_ = tx.SaveCursor(ended, "test", "cursor", "lost")
			_ = tx.SaveCursor(ctx, "test", "cursor", "lost")
			return nil
		}, true},
		{"a library writes, and the caller fails", func(tx *db.Tx) error {
			raw, err := tx.ForLibrary(ctx)
			if err != nil {
				t.Fatal(err)
			}
			return errors.Join(db.New(raw).SaveCursor(ctx, "test", "cursor", "lost"), errors.New("no"))
		}, true},
		{"the database refuses a query of the batch", func(tx *db.Tx) error {
			tx.AtCommit.SaveCursor("test", "cursor", "lost")
			tx.AtCommit.RecordUsage(db.RecordUsageParams{TurnID: new(int64(1))})
			return nil
		}, true},
		{"a refusal is ignored", func(tx *db.Tx) error {
			_ = tx.SaveCursor(ctx, "test", "cursor", "lost")
			_ = tx.AddNote(ctx, 1, "no such dialog", false)
			return nil
		}, true},
		{"the caller fails", func(tx *db.Tx) error {
			return errors.Join(tx.SaveCursor(ctx, "test", "cursor", "lost"), errors.New("no"))
		}, true},
		{"a query of a batch finds no row", func(tx *db.Tx) error {
			var batch db.Batch
			batch.SaveCursor("test", "cursor", "lost")
			batch.AdvanceHead(db.AdvanceHeadParams{ID: 1}, new(*int64))
			return tx.Send(ctx, &batch)
		}, true},
	} {
		if err := database.InTx(ctx, c.run); (err != nil) != c.fails {
			t.Errorf("%s: %v", c.name, err)
		}
		if rows, err := database.ListCursors(ctx, "test"); err != nil || len(rows) != 1 || rows[0].Value != "kept\uFFFD" {
			t.Errorf("%s left %q: %v", c.name, rows, err)
		}
	}
	if _, err := database.GetChat(ctx, 1); !db.Missing(err) {
		t.Errorf("a read of no row: %v", err)
	}
	if held := database.Pool.Stat().AcquiredConns(); held != 0 {
		t.Errorf("%d connections were not given back", held)
	}
}

func TestQueryDoesNotWaitForAnotherTransactionToEnd(t *testing.T) {
	database := open(t)
	err := database.InTx(t.Context(), func(tx *db.Tx) error {
		if err := tx.Pause(t.Context()); err != nil {
			return err
		}
		paused, err := database.IsPaused(t.Context())
		if paused {
			t.Error("it ran inside that transaction")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNewerSchemaOfRiverIsRefused(t *testing.T) {
	database := open(t)
	if _, err := database.Pool.Exec(t.Context(), "INSERT INTO river_migration (line, version) VALUES ('main', 999)"); err != nil {
		t.Fatal(err)
	}
	if _, err := db.Open(t.Context(), database.Pool.Config().ConnString()); err == nil || !strings.Contains(err.Error(), "upgrade Bridge") {
		t.Fatal(err)
	}
}
