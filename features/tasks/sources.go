package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/singleflight"

	"bridge/agent/action"
	"bridge/db"
	"bridge/features/tasks/task"
	"bridge/features/tasks/tracker"
	"bridge/internal/text"
)

const (
	// A tracker is asked again after freshFor, and its last good list is shown for keptFor.
	freshFor, keptFor = 15 * time.Second, time.Hour
	// A list waits this long for a slow tracker, whose fetch goes on for up to fetchTime.
	patience, fetchTime = 8 * time.Second, 3 * time.Minute
)

// Source says how current a tracker's tasks are.
type Source struct {
	Name      string     `json:"name"`
	Error     string     `json:"error,omitempty" doc:"Why it cannot be read now. Its tasks are then those of fetched_at."`
	FetchedAt *time.Time `json:"fetched_at,omitempty" doc:"Missing if none of its tasks can be shown."`
}

// fromTrackers returns the tasks of trackers, which are asked side by side, but never from
// inside a transaction.
func (s *Service) fromTrackers(
	ctx context.Context, env action.Env, asked []tracker.Tracker,
) (all []task.Task, sources []Source, err error) {
	snapshots, fetches := make([]db.TaskSnapshot, len(asked)), make([]<-chan singleflight.Result, len(asked))
	for i, from := range asked {
		if snapshots[i], err = env.DB.GetTaskSnapshot(ctx, from.Account()); err != nil && !db.Missing(err) {
			return nil, nil, err
		} else if env.Tx == nil && time.Since(snapshots[i].TriedAt) >= freshFor {
			fetches[i] = s.fetches.DoChan(from.Name(), func() (any, error) { return s.fetch(context.WithoutCancel(ctx), env.Say, from) })
		}
	}
	start := time.Now()
	for i, snapshot := range snapshots {
		if fetches[i] != nil {
			if snapshot, err = s.await(env.Say, fetches[i], snapshot, start); err != nil {
				return nil, nil, err
			}
		}
		source := Source{Name: asked[i].Name(), Error: snapshot.Failure}
		if at := snapshot.FetchedAt; at != nil && time.Since(*at) < keptFor {
			var tasks []task.Task
			if err := json.Unmarshal(snapshot.Tasks, &tasks); err != nil {
				return nil, nil, err
			}
			all = append(all, tasks...)
			source.FetchedAt = at
		}
		sources = append(sources, source)
	}
	return all, sources, nil
}

// await returns the new snapshot, or the old one if the tracker is slow. One that failed last
// time is waited for less long.
func (s *Service) await(
	say *text.Printer, fetch <-chan singleflight.Result, old db.TaskSnapshot, start time.Time,
) (db.TaskSnapshot, error) {
	wait := s.patience
	if old.Failure != "" {
		wait /= 4
	}
	select {
	case result := <-fetch:
		return result.Val.(db.TaskSnapshot), result.Err
	case <-time.After(max(wait-time.Since(start), time.Millisecond)):
		old.Failure = cmp.Or(old.Failure, say.Sprintf("it is slow to answer"))
		return old, nil
	}
}

// fetch replaces a tracker's snapshot as a whole, or notes why it could not.
func (s *Service) fetch(ctx context.Context, say *text.Printer, from tracker.Tracker) (db.TaskSnapshot, error) {
	limited, stop := context.WithTimeout(ctx, fetchTime)
	defer stop()
	tasks, failure := from.List(limited)
	if failure != nil {
		return s.services.DB.FailTaskSnapshot(ctx, from.Account(), text.Explain(say, failure))
	}
	encoded, err := json.Marshal(tasks)
	if err != nil {
		return db.TaskSnapshot{}, err
	}
	return s.services.DB.SaveTaskSnapshot(ctx, from.Account(), encoded)
}
