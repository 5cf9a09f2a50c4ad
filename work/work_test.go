package work_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bridge/db"
	"bridge/db/dbtest"
	"bridge/e2e/fake"
	"bridge/work"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

const kind work.Kind = "test"

// start runs an instance on a database.
func start(t *testing.T, url string, options work.Options, handler work.Handler) (*work.Engine, *db.DB) {
	t.Helper()
	database, err := db.Open(t.Context(), url)
	must(t, err)
	engine := work.New(database)
	engine.Handle(kind, options, handler)
	must(t, engine.Start(t.Context()))
	t.Cleanup(func() { engine.Stop(0); database.Close() })
	return engine, database
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(fake.Patience):
		t.Fatal("timed out")
	}
	return value
}

func TestTwoInstancesNeverShareAKeyAndMissNoWake(t *testing.T) {
	t.Parallel()
	const keys, wakes = 4, 50
	var wanted, seen [keys]atomic.Int64
	var running [keys]atomic.Bool
	handler := func(_ context.Context, claim *work.Claim) error {
		if running[claim.Key].Swap(true) {
			t.Errorf("key %d has two holders", claim.Key)
		}
		seen[claim.Key].Store(wanted[claim.Key].Load())
		running[claim.Key].Store(false)
		return nil
	}
	url := dbtest.Migrated(t)
	var wakers sync.WaitGroup
	var engine *work.Engine
	for range 2 {
		engine, _ = start(t, url, work.Options{Slots: 2}, handler)
		for key, engine := int64(0), engine; key < keys; key++ {
			wakers.Go(func() {
				for range wakes {
					wanted[key].Add(1)
					if err := engine.Ensure(t.Context(), kind, key); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	wakers.Wait()
	for key := range int64(keys) {
		if must(t, engine.Done(t.Context(), kind, key)); seen[key].Load() != 2*wakes {
			t.Errorf("key %d last ran after %d of %d wakes", key, seen[key].Load(), 2*wakes)
		}
	}
}

func TestHolderThatHasLostItsLockCannotCommitOverItsSuccessor(t *testing.T) {
	t.Parallel()
	url := dbtest.Migrated(t)
	claims, thaw := make(chan *work.Claim, 2), make(chan struct{})
	frozen := func(_ context.Context, claim *work.Claim) error {
		claims <- claim
		<-thaw
		return nil
	}
	first, database := start(t, url, work.Options{}, frozen)
	must(t, first.Ensure(t.Context(), kind, 1))
	old := receive(t, claims)
	_, err := database.Pool.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	must(t, err)
	// The first instance is stuck leaving, so only the second can take the job.
	start(t, url, work.Options{}, frozen)
	defer close(thaw)
	successor := receive(t, claims)

	write := func(tx *db.Tx) error { return tx.Pause(t.Context()) }
	if err := old.Commit(t.Context(), write); !errors.Is(err, work.ErrLost) || !successor.Resumed {
		t.Fatalf("the old holder's commit: %v; resumed: %t", err, successor.Resumed)
	}
	if paused, err := database.IsPaused(t.Context()); err != nil || paused {
		t.Fatalf("its write was kept: %v", err)
	}
	must(t, successor.Commit(t.Context(), write))
}

func TestFailedAndPanickingWorkIsTriedAgainButARolledBackWakeIsNotRun(t *testing.T) {
	t.Parallel()
	runs := make(chan int64, 10)
	engine, database := start(t, dbtest.Migrated(t), work.Options{}, func(_ context.Context, claim *work.Claim) error {
		if runs <- claim.Key; claim.Failures == 1 {
			panic("the second failure")
		} else if claim.Failures == 0 {
			return errors.New("the first failure")
		}
		return nil
	})
	err := database.InTx(t.Context(), func(tx *db.Tx) error {
		engine.Wake(t.Context(), tx, kind, 1)
		tx.Last("zz", func() error { return errors.New("rolled back") })
		return nil
	})
	must(t, engine.Ensure(t.Context(), kind, 2))
	must(t, engine.Done(t.Context(), kind, 2))
	if err == nil || len(runs) != 3 || <-runs != 2 {
		t.Fatalf("%v; %d runs", err, len(runs))
	}
}

func TestFinishEndsAClaimUnlessItWasWokenMeanwhile(t *testing.T) {
	t.Parallel()
	var engine *work.Engine
	var runs atomic.Int64
	engine, _ = start(t, dbtest.Migrated(t), work.Options{}, func(ctx context.Context, claim *work.Claim) error {
		if runs.Add(1) == 1 {
			if err := engine.Ensure(ctx, kind, claim.Key); err != nil {
				return err
			}
		}
		return claim.Finish(ctx, func(*db.Tx) error { return nil })
	})
	must(t, engine.Ensure(t.Context(), kind, 1))
	if must(t, engine.Done(t.Context(), kind, 1)); runs.Load() != 2 {
		t.Fatalf("%d runs for two wakes", runs.Load())
	}
}

func TestLoneInstanceRunsAScheduledWake(t *testing.T) {
	t.Parallel()
	runs := make(chan int64, 1)
	engine, database := start(t, dbtest.Migrated(t), work.Options{}, func(_ context.Context, claim *work.Claim) error {
		runs <- claim.Key
		return nil
	})
	must(t, database.InTx(t.Context(), func(tx *db.Tx) error { return engine.WakeAt(t.Context(), tx, kind, 7, time.Now()) }))
	if key := receive(t, runs); key != 7 {
		t.Fatalf("it ran %d", key)
	}
}

func TestBacklogOfALoneInstanceIsSharedWithOneThatJoins(t *testing.T) {
	t.Parallel()
	url, runs := dbtest.Migrated(t), make(chan int64, 3)
	first, database := start(t, url, work.Options{Slots: 1}, func(ctx context.Context, claim *work.Claim) error {
		runs <- claim.Key
		<-ctx.Done()
		return nil
	})
	// The scheduled wake runs only after a sweep, which has also found the instance alone.
	must(t, database.InTx(t.Context(), func(tx *db.Tx) error { return first.WakeAt(t.Context(), tx, kind, 1, time.Now()) }))
	receive(t, runs)
	must(t, first.Ensure(t.Context(), kind, 2))
	start(t, url, work.Options{Slots: 1}, func(_ context.Context, claim *work.Claim) error {
		runs <- claim.Key
		return nil
	})
	if key := receive(t, runs); key != 2 {
		t.Fatalf("the second instance ran %d", key)
	}
}

func TestTimedWakeIsPromptAndAskingTwiceWakesOnce(t *testing.T) {
	t.Parallel()
	runs := make(chan time.Time, 2)
	engine, database := start(t, dbtest.Migrated(t), work.Options{}, func(context.Context, *work.Claim) error {
		runs <- time.Now()
		return nil
	})
	at := time.Now().Add(time.Second)
	for range 2 {
		must(t, database.InTx(t.Context(), func(tx *db.Tx) error { return engine.WakeAt(t.Context(), tx, kind, 1, at) }))
	}
	var jobs int
	must(t, database.Pool.QueryRow(t.Context(), "SELECT count(*) FROM river_job WHERE state <> 'scheduled'").Scan(&jobs))
	if ran := receive(t, runs); ran.Before(at) || jobs != 1 {
		t.Fatalf("it ran %v after its time, from %d jobs that need no scheduler", ran.Sub(at), jobs)
	}
}

func TestPeriodicWorkRunsAtTheStartAndThenAgain(t *testing.T) {
	t.Parallel()
	runs := make(chan int64, 1000)
	start(t, dbtest.Migrated(t), work.Options{Every: time.Second}, func(_ context.Context, claim *work.Claim) error {
		runs <- claim.Key
		return nil
	})
	receive(t, runs)
	receive(t, runs)
}

func TestPostponedWorkIgnoresWakesButNotANewInstance(t *testing.T) {
	t.Parallel()
	url, failures := dbtest.Migrated(t), make(chan int, 10)
	handler := func(_ context.Context, claim *work.Claim) error {
		failures <- claim.Failures
		return work.RetryAfter(time.Hour)
	}
	engine, _ := start(t, url, work.Options{}, handler)
	for range 2 {
		must(t, engine.Ensure(t.Context(), kind, 1))
		must(t, engine.Idle(t.Context()))
	}
	if len(failures) != 1 {
		t.Fatalf("%d runs within the pause", len(failures))
	}
	start(t, url, work.Options{}, handler)
	if first, second := <-failures, receive(t, failures); first != 0 || second != 1 {
		t.Fatalf("the runs counted %d and %d failures", first, second)
	}
}

func TestCommandLineRetriesItsOwnWork(t *testing.T) {
	t.Parallel()
	var runs atomic.Int64
	engine, _ := start(t, dbtest.Migrated(t), work.Options{OwnOnly: true}, func(context.Context, *work.Claim) error {
		if runs.Add(1) == 1 {
			return errors.New("the first failure")
		}
		return nil
	})
	must(t, engine.Ensure(t.Context(), kind, 1))
	must(t, engine.Idle(t.Context()))
	if runs.Load() != 2 {
		t.Fatalf("%d runs", runs.Load())
	}
}

func TestInstanceWhoseRoleHasNoWorkStarts(t *testing.T) {
	t.Parallel()
	database, err := db.Open(t.Context(), dbtest.Migrated(t))
	must(t, err)
	defer database.Close()
	engine := work.New(database, string(work.Channels))
	engine.Handle(kind, work.Options{Every: time.Minute}, nil)
	must(t, engine.Start(t.Context()))
	engine.Stop(0)
}

func TestContinuousWorkThatFailsKeepsItsLeader(t *testing.T) {
	t.Parallel()
	url, runs := dbtest.Migrated(t), make(chan struct{}, 10)
	first, database := start(t, url, work.Options{Continuous: true}, func(context.Context, *work.Claim) error {
		runs <- struct{}{}
		return work.RetryAfter(time.Second)
	})
	receive(t, runs)
	receive(t, runs)
	var takings int
	must(t, database.Pool.QueryRow(t.Context(), "SELECT wakes FROM claims WHERE holder IS NOT NULL").Scan(&takings))
	if takings != 1 || !first.Leads(kind) {
		t.Fatalf("the work was taken %d times; its first leader leads: %t", takings, first.Leads(kind))
	}
}

func TestWakeThatAnOlderVersionHasScheduledStillRuns(t *testing.T) {
	t.Parallel()
	runs := make(chan int64, 1)
	_, database := start(t, dbtest.Migrated(t), work.Options{}, func(_ context.Context, claim *work.Claim) error {
		runs <- claim.Key
		return nil
	})
	_, err := database.Pool.Exec(t.Context(), `INSERT INTO river_job (kind, queue, args, state, max_attempts)
		VALUES ('wake', 'test', '{"work": "test", "key": 7}', 'scheduled', 25)`)
	must(t, err)
	if key := receive(t, runs); key != 7 {
		t.Fatalf("it ran %d", key)
	}
}

func TestCommandLineTakesWorkThatAStoppedServerHasPostponed(t *testing.T) {
	t.Parallel()
	url, runs := dbtest.Migrated(t), make(chan int64, 1)
	server, _ := start(t, url, work.Options{}, func(context.Context, *work.Claim) error { return work.RetryAfter(time.Hour) })
	must(t, server.Ensure(t.Context(), kind, 1))
	must(t, server.Idle(t.Context()))
	server.Stop(0)
	commandLine, _ := start(t, url, work.Options{OwnOnly: true}, func(_ context.Context, claim *work.Claim) error {
		runs <- claim.Key
		return nil
	})
	must(t, commandLine.Ensure(t.Context(), kind, 1))
	receive(t, runs)
}

func TestAListenerHearsNotificationsAndEachNewConnection(t *testing.T) {
	t.Parallel()
	database, err := db.Open(t.Context(), dbtest.Migrated(t))
	must(t, err)
	engine, heard := work.New(database), make(chan struct{}, 1)
	engine.Listen("news", heard)
	must(t, engine.Start(t.Context()))
	t.Cleanup(func() { engine.Stop(0); database.Close() })
	receive(t, heard)
	const cut = `SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	for _, event := range []string{"NOTIFY news", cut, "NOTIFY news"} {
		_, err := database.Pool.Exec(t.Context(), event)
		must(t, err)
		receive(t, heard)
	}
}
