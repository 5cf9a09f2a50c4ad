package work

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"bridge/db"
	"bridge/internal/backoff"
)

const (
	// timedQueue has the timed jobs of every kind of work, so that only one queue is polled often.
	timedQueue = "timed"
	// timedPoll bounds how late a timed job runs.
	timedPoll = 200 * time.Millisecond
	// periodicGap keeps the kinds of periodic work apart. Running together, each would open a connection.
	periodicGap = timedPoll + 50*time.Millisecond
)

// job brings a piece of work to an instance that can do it. It waits in the queue of its kind of work.
type job struct {
	Work Kind  `json:"work"`
	Key  int64 `json:"key"`
}

func (job) Kind() string { return "wake" }

// timedJob wakes a piece of work at a time. Any serving instance can run it.
type timedJob struct {
	job
	At time.Time `json:"at"`
}

func (timedJob) Kind() string { return "wake_at" }

// unlessWaiting drops a job if an equal one has not finished yet.
var unlessWaiting = river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
}}

// runJob turns a job into a claim. The job then ends, so River never has to rescue a handler.
func (e *Engine) runJob(ctx context.Context, j *river.Job[job]) error {
	// Waiting for a slot leaves the rest of the queue to other instances.
	if slots := e.services[j.Args.Work].slots; slots != nil {
		select {
		case slots <- struct{}{}:
			<-slots
		case <-ctx.Done():
			return river.JobSnooze(0)
		}
	}
	return e.db.InTx(ctx, func(tx *db.Tx) error { return e.wake(ctx, tx, j.Args, true) })
}

// runTimedJob completes the job together with the wake, so that the handler can ask for the same time again.
func (e *Engine) runTimedJob(ctx context.Context, j *river.Job[timedJob]) error {
	return e.db.InTx(ctx, func(tx *db.Tx) error {
		e.Wake(ctx, tx, j.Args.Work, j.Args.Key)
		raw, err := tx.ForLibrary(ctx)
		if err == nil {
			_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, raw, j)
		}
		return err
	})
}

// openRiver gives River one connection of its own, so that its polling never takes one from a turn.
func (e *Engine) openRiver(ctx context.Context) (err error) {
	poolSettings := e.db.Pool.Config()
	poolSettings.MaxConns = 1
	if e.riverPool, err = pgxpool.NewWithConfig(ctx, poolSettings); err != nil {
		return err
	}
	e.river, err = river.NewClient(riverpgxv5.New(e.riverPool), e.riverSettings())
	return err
}

func (e *Engine) riverSettings() *river.Config {
	settings := &river.Config{
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{},
		LeaderElectionDisabled:      !e.serving,
		Hooks:                       []rivertype.Hook{river.HookInsertBeginFunc(skipScheduler)},
		RetryPolicy:                 retryPolicy{},
		Logger:                      slog.New(warnings{slog.Default().Handler()}),
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           20 * time.Second, // The sweep finds work whose notification was dropped.
		JobTimeout:                  30 * time.Second,
		RescueStuckJobsAfter:        time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
	}
	river.AddWorker(settings.Workers, river.WorkFunc(e.runJob))
	river.AddWorker(settings.Workers, river.WorkFunc(e.runTimedJob))
	for _, kind := range e.sharedKinds() {
		settings.Queues[kind] = river.QueueConfig{MaxWorkers: 8}
	}
	if e.serving {
		settings.PeriodicJobs = e.periodic
		settings.Queues[timedQueue] = river.QueueConfig{MaxWorkers: 8, FetchPollInterval: timedPoll}
	}
	return settings
}

// skipScheduler inserts a job that is due within an hour as available, which still runs no sooner than
// its time. River's scheduler would release it up to 5 s late, and later still while River has no leader.
func skipScheduler(_ context.Context, params *rivertype.JobInsertParams) error {
	if params.State == rivertype.JobStateScheduled && time.Until(*params.ScheduledAt) < time.Hour {
		params.State = rivertype.JobStateAvailable
	}
	return nil
}

// periodicJob wakes the key 0 of a kind of work at an interval.
func periodicJob(kind Kind, interval time.Duration) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) {
		return job{Work: kind}, &river.InsertOpts{Queue: string(kind), UniqueOpts: unlessWaiting}
	}, nil)
}

// runRiver takes jobs until ctx ends.
func (e *Engine) runRiver(ctx context.Context) {
	for failures := 1; e.river.Start(ctx) != nil; failures++ {
		if backoff.Sleep(ctx, backoff.Delay(failures)) != nil {
			return
		}
	}
	<-ctx.Done()
	_ = e.river.Stop(context.WithoutCancel(ctx)) // It fails only if its context ends.
}

// sharedKinds lists the kinds of work that this instance takes from the others.
func (e *Engine) sharedKinds() []string {
	kinds := []string{}
	for kind, service := range e.services {
		if !service.OwnOnly {
			kinds = append(kinds, string(kind))
		}
	}
	return kinds
}

// WakeAt wakes the work at a time, or a moment after it, if tx commits. Asking twice for one time wakes it once.
func (e *Engine) WakeAt(ctx context.Context, tx *db.Tx, kind Kind, key int64, at time.Time) error {
	options := &river.InsertOpts{Queue: timedQueue, ScheduledAt: at, UniqueOpts: unlessWaiting}
	raw, err := tx.ForLibrary(ctx)
	if err == nil {
		_, err = e.river.InsertTx(ctx, raw, timedJob{job{kind, key}, at.UTC()}, options)
	}
	return err
}

// enqueue offers the work to every instance that does its kind.
func (e *Engine) enqueue(ctx context.Context, tx *db.Tx, j job) error {
	raw, err := tx.ForLibrary(ctx)
	if err == nil {
		_, err = e.river.InsertTx(ctx, raw, j, &river.InsertOpts{Queue: string(j.Work)})
	}
	return err
}

// retryPolicy replaces River's own, whose pauses suit batch work.
type retryPolicy struct{}

func (retryPolicy) NextRetry(j *rivertype.JobRow) time.Time {
	return time.Now().Add(backoff.Delay(j.Attempt))
}

// warnings keeps River's routine reports out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
