package work_test

import (
	"context"
	"fmt"
	"testing"

	"bridge/db"
	"bridge/db/dbtest"
	"bridge/work"
)

func TestCleanStopsNeverMakeWorkASuspect(t *testing.T) {
	t.Parallel()
	url, suspected := dbtest.Migrated(t), make(chan bool, 1)
	endless := func(ctx context.Context, claim *work.Claim) error {
		suspected <- claim.Suspected()
		<-ctx.Done()
		return ctx.Err()
	}
	for stops := range 6 {
		engine, _ := start(t, url, work.Options{GiveUp: endless}, endless)
		if stops == 0 {
			must(t, engine.Ensure(t.Context(), kind, 1))
		}
		if receive(t, suspected) {
			t.Fatalf("suspected after %d stops", stops)
		}
		engine.Stop(0)
	}
}

func TestSuspectsRunOneAtATimeBesideOtherWork(t *testing.T) {
	t.Parallel()
	url, events, proceed := dbtest.Migrated(t), make(chan string, 10), make(chan struct{})
	handler := func(ctx context.Context, claim *work.Claim) error {
		if claim.Key == 3 {
			events <- "other work"
		}
		if !claim.Suspected() {
			return nil
		}
		events <- "trial"
		<-proceed
		events <- "verdict"
		return claim.Commit(ctx, func(*db.Tx) error { return nil })
	}
	engine, database := start(t, url, work.Options{GiveUp: handler}, handler)
	_, err := database.Pool.Exec(t.Context(), `INSERT INTO claims (kind, key, holder, fence, deaths)
		VALUES ('test', 1, -1, -1, 2), ('test', 2, -1, -2, 2)`)
	must(t, err)
	got := []string{receive(t, events)}
	must(t, engine.Ensure(t.Context(), kind, 3))
	got = append(got, receive(t, events))
	close(proceed)
	for range 3 {
		got = append(got, receive(t, events))
	}
	if fmt.Sprint(got) != "[trial other work verdict trial verdict]" {
		t.Fatal(got)
	}
}
