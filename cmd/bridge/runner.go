package main

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"bridge/channels"
	"bridge/channels/terminal"
	"bridge/db/settingstore"
)

const (
	// watchEvery is how often the stored settings are checked for a change by any process.
	watchEvery = time.Second
	// drainLimit is how long work may go on under old settings. The rest resumes under the new.
	drainLimit = 10 * time.Minute
)

// generation is all that is built from one reading of the settings.
type generation struct {
	*home
	instance
	served []channels.Channel
	// inbox is the terminal's.
	inbox channels.Inbox
}

// runner keeps an instance running. A reload starts a whole new one beside it, and only if that
// works has the old one finish its work and stop, as instances that share a database can.
type runner struct {
	guest    bool
	screen   *terminal.Terminal // nil without a chat
	web      listener
	draining sync.WaitGroup

	mu   sync.Mutex
	live []*generation // the last is the current one
}

func (r *runner) generations() []*generation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.live)
}

func (r *runner) current() *generation {
	live := r.generations()
	return live[len(live)-1]
}

// start runs until h is closed, and reloads on each signal and each change in the store.
func (r *runner) start(ctx context.Context, h *home, signals <-chan os.Signal) error {
	if err := r.begin(ctx, h.fork()); err != nil {
		return err
	}
	watching, stopWatching := context.WithCancel(ctx)
	drains, endDrains := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		r.watch(watching, drains, signals)
	}()
	h.onClose(func() {
		stopWatching()
		<-watched
		time.AfterFunc(stopGrace, endDrains)
		r.current().close()
		r.draining.Wait()
		r.web.close()
	})
	return nil
}

func (r *runner) watch(ctx, drains context.Context, signals <-chan os.Signal) {
	seen := r.current().version
	for tick := time.Tick(watchEvery); ; {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			signalled = true
		case <-tick:
		}
		version, err := settingstore.Version(ctx, r.current().db.Queries)
		if !signalled && (err != nil || version == seen) {
			continue
		}
		seen = version
		if err := r.reload(ctx, drains); err != nil && ctx.Err() == nil {
			slog.Error("the settings were not reloaded, and the old ones stay", "error", err)
		}
	}
}

func (r *runner) reload(ctx, drains context.Context) error {
	old := r.current()
	h := old.fork()
	if err := h.load(ctx); err != nil {
		return err
	}
	fixed := h.KeepFixed(old.Config)
	if err := r.begin(ctx, h); err != nil {
		h.Log = old.Log // The cause may quote a new secret, so those stay out of the log.
		h.applyLog()
		return err
	}
	ctx, cancel := context.WithTimeout(drains, drainLimit)
	r.draining.Go(func() {
		defer cancel()
		old.work.Drain(ctx)
		old.close()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.live = slices.DeleteFunc(r.live, func(g *generation) bool { return g == old })
	})
	if len(fixed) > 0 {
		slog.Warn("these settings change only with a restart", "keys", fixed)
	}
	slog.Info("reloaded the settings")
	return nil
}

// begin builds and starts a generation, and makes it the current one. A failure leaves nothing of it.
func (r *runner) begin(ctx context.Context, h *home) error {
	g := &generation{home: h}
	if err := r.build(ctx, g); err != nil {
		h.close()
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.live = append(r.live, g)
	return nil
}

func (r *runner) build(ctx context.Context, g *generation) (err error) {
	if g.instance, err = g.newInstance(r.guest); err != nil {
		return err
	}
	g.agent.Install(r.signIn(g).Feature())
	if r.screen != nil {
		g.inbox = g.relay.Attach(r.screen, g.agent)
	}
	if r.guest {
		return g.start(ctx, g.instance)
	}
	return r.serve(ctx, g)
}
