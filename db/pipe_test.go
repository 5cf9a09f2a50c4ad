package db_test

import (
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

func TestStepsRunInOrderAndCommitOrFailWithTheirTransaction(t *testing.T) {
	ctx, database := t.Context(), open(t)
	save := func(value string) db.Step {
		return func(q *db.Queries) error { return q.SaveCursor(ctx, "test", "cursor", value) }
	}
	missing := func(q *db.Queries) error {
		_, err := q.GetChat(ctx, 1)
		return err
	}
	refused := func(q *db.Queries) error { return q.AddNote(ctx, 1, "no such dialog", false) }
	for _, c := range []struct {
		name  string
		run   func(*db.Tx) error
		fails bool
	}{
		{"the last wins", func(tx *db.Tx) error { tx.Later(save("first")); tx.Later(save("kept\x00")); return nil }, false},
		{"the database refuses a step", func(tx *db.Tx) error { tx.Later(save("lost")); tx.Later(refused); return nil }, true},
		{"a refusal is ignored", func(tx *db.Tx) error { tx.Later(save("lost")); _ = refused(tx.Queries); return nil }, true},
		{"the caller fails", func(tx *db.Tx) error { return errors.Join(save("lost")(tx.Queries), errors.New("no")) }, true},
		{"a step finds no row", func(tx *db.Tx) error {
			tx.Later(missing)
			if err := save("lost")(tx.Queries); db.Missing(err) {
				t.Error("a query was told of another's missing row")
			}
			return nil
		}, true},
	} {
		if err := database.InTx(ctx, c.run); (err != nil) != c.fails {
			t.Errorf("%s: %v", c.name, err)
		}
		if rows, err := database.ListCursors(ctx, "test"); err != nil || len(rows) != 1 || rows[0].Value != "kept\uFFFD" {
			t.Errorf("%s left %q: %v", c.name, rows, err)
		}
	}
	if err := database.Together(ctx, missing); !db.Missing(err) {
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
