package main

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"bridge/db/settingstore"
	"bridge/internal/backoff"
)

// drainLimit is how long work may go on under old settings. The rest resumes under the new ones.
const drainLimit = 10 * time.Minute

// watch reloads on each signal, and whenever the stored settings are no longer those of the version seen.
// Old generations drain until drainCtx ends.
func (r *runner) watch(ctx, drainCtx context.Context, signals <-chan os.Signal) {
	seen, failures := r.current().version, 0
	var retry <-chan time.Time
	for {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			signalled = true
		case <-r.storeChanged:
		case <-retry:
		}
		old := r.current()
		version, err := settingstore.Version(ctx, old.db.Queries)
		if err != nil {
			// A change is announced only once, so it must not be lost with one query.
			failures++
			retry = time.After(backoff.Delay(failures))
		} else {
			failures = 0
		}
		if !signalled && (err != nil || version == seen) {
			continue
		}
		seen = version
		if err := r.reload(ctx, old); err == nil {
			r.draining.Go(func() { r.retire(drainCtx, old) })
			slog.Info("reloaded the settings")
		} else if ctx.Err() == nil {
			slog.Error("the settings were not reloaded, and the old ones stay", "error", err)
		}
	}
}

// reload reads the settings again, and starts a whole new generation beside the running one.
func (r *runner) reload(ctx context.Context, old *generation) error {
	g := &generation{home: old.clone()}
	if err := g.load(ctx); err != nil {
		return err
	}
	needRestart := g.KeepFixed(old.Config)
	if err := r.add(ctx, g); err != nil {
		// The old level applies again, but the new secrets stay hidden, since the error may quote one.
		g.Log = old.Log
		g.applyLog()
		return err
	}
	if len(needRestart) > 0 {
		slog.Warn("these settings change only with a restart", "keys", needRestart)
	}
	return nil
}

// retire lets a generation that has been replaced finish its work, and closes it.
func (r *runner) retire(ctx context.Context, old *generation) {
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	old.work.Drain(ctx)
	old.close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.generations = slices.DeleteFunc(r.generations, func(g *generation) bool { return g == old })
}
