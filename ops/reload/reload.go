// Package reload applies new settings without a restart. It starts a whole new instance beside the
// running one. Only if that works does the old one finish its work and stop.
package reload

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// watchEvery is how often the stored settings are checked for a change by any process.
	watchEvery = time.Second
	// drainLimit is how long work may go on under old settings. The rest resumes under the new ones.
	drainLimit = 10 * time.Minute
)

// Instance is everything that is built from one reading of the settings.
type Instance interface {
	comparable
	// Drain takes no new work, and returns when the running work is done or ctx ends.
	Drain(ctx context.Context)
	Close()
}

// Options say when and how to reload.
type Options[T Instance] struct {
	// A reload follows each of Signals, and each change of ReadVersion's result, which is Version at first.
	Signals     <-chan os.Signal
	Version     string
	ReadVersion func(context.Context) (string, error)
	// Next reads the settings again, and starts the instance that replaces old.
	Next func(ctx context.Context, old T) (T, error)
	// StopGrace is how long old instances may go on draining once the runner is stopped.
	StopGrace time.Duration
}

// Runner holds the current instance, and the old ones that are still draining. The zero value is ready.
type Runner[T Instance] struct {
	draining sync.WaitGroup

	mu        sync.Mutex
	instances []T
}

// All returns the instances, oldest first.
func (r *Runner[T]) All() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.instances)
}

// Current returns the newest instance. It must not be called before Start.
func (r *Runner[T]) Current() T {
	all := r.All()
	return all[len(all)-1]
}

// Start takes over a running instance, and reloads it until stop is called. stop closes every instance.
func (r *Runner[T]) Start(ctx context.Context, first T, options Options[T]) (stop func()) {
	r.add(first)
	watchCtx, stopWatching := context.WithCancel(ctx)
	drainCtx, stopDraining := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() { r.watch(watchCtx, drainCtx, options) })
	return func() {
		stopWatching()
		watching.Wait()
		time.AfterFunc(options.StopGrace, stopDraining)
		r.Current().Close()
		r.draining.Wait()
	}
}

func (r *Runner[T]) watch(ctx, drainCtx context.Context, options Options[T]) {
	seen := options.Version
	for tick := time.Tick(watchEvery); ; {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-options.Signals:
			signalled = true
		case <-tick:
		}
		version, err := options.ReadVersion(ctx)
		if !signalled && (err != nil || version == seen) {
			continue
		}
		seen = version
		old := r.Current()
		if next, err := options.Next(ctx, old); err == nil {
			r.add(next)
			r.draining.Go(func() { r.retire(drainCtx, old) })
			slog.Info("reloaded the settings")
		} else if ctx.Err() == nil {
			slog.Error("the settings were not reloaded, and the old ones stay", "error", err)
		}
	}
}

func (r *Runner[T]) add(instance T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.instances = append(r.instances, instance)
}

func (r *Runner[T]) retire(ctx context.Context, old T) {
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	old.Drain(ctx)
	old.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.instances = slices.DeleteFunc(r.instances, func(instance T) bool { return instance == old })
}
