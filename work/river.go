package work

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"bridge/db"
	"bridge/internal/backoff"
)

// job is the only River job: a wake-up.
type job struct {
	Work Kind  `json:"work"`
	Key  int64 `json:"key"`
}

func (job) Kind() string { return "wake" }

// waker turns a job into a claim. The job then ends, so River never has to rescue work.
type waker struct {
	river.WorkerDefaults[job]
	engine *Engine
}

func (w *waker) Work(ctx context.Context, j *river.Job[job]) error {
	// Waiting for a slot leaves the rest of the queue to other instances.
	if slots := w.engine.services[j.Args.Work].slots; slots != nil {
		select {
		case slots <- struct{}{}:
			<-slots
		case <-ctx.Done():
			return river.JobSnooze(0)
		}
	}
	return w.engine.db.InTx(ctx, func(tx *db.Tx) error { return w.engine.wake(ctx, tx, j.Args, true) })
}

func (*waker) NextRetry(j *river.Job[job]) time.Time {
	return time.Now().Add(backoff.Delay(j.Attempt))
}

func (e *Engine) newRiver() (*river.Client[pgx.Tx], error) {
	settings := &river.Config{
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{},
		Logger:                      slog.New(warnings{slog.Default().Handler()}),
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           20 * time.Second, // The sweep finds work whose notice was dropped.
		JobTimeout:                  30 * time.Second,
		RescueStuckJobsAfter:        time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
	}
	river.AddWorker(settings.Workers, &waker{engine: e})
	for _, kind := range e.sharedKinds() {
		settings.Queues[kind] = river.QueueConfig{MaxWorkers: 8}
	}
	return river.NewClient(riverpgxv5.New(e.db.Pool), settings)
}

// runRiver takes jobs for as long as there are any, or another instance that may make some. The
// rest of the time, River's connection and its polling are saved.
func (e *Engine) runRiver(ctx context.Context) {
	for running := false; ctx.Err() == nil || running; {
		wanted := false
		select {
		case wanted = <-e.riverWanted:
		case <-ctx.Done():
		}
		if wanted && !running {
			running = e.river.Start(ctx) == nil // Otherwise the next sweep asks again.
		} else if !wanted && running {
			running = false
			_ = e.river.Stop(context.WithoutCancel(ctx)) // only a context makes it fail
		}
	}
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

// enqueue queues a wake-up: now, if at is zero.
func (e *Engine) enqueue(ctx context.Context, tx *db.Tx, j job, at time.Time) error {
	raw, err := tx.Raw(ctx)
	if err != nil {
		return err
	}
	_, err = e.river.InsertTx(ctx, raw, j, &river.InsertOpts{Queue: string(j.Work), ScheduledAt: at})
	return err
}

// warnings keeps River's routine reports out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
