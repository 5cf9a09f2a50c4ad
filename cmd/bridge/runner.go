package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/channels/terminal"
	"bridge/console"
	"bridge/db"
	"bridge/db/settingstore"
)

// generation is everything that is built from one reading of the settings.
type generation struct {
	*home
	instance
	served []channels.Channel
	// inbox takes what is typed in the terminal.
	inbox channels.Inbox
}

// runner keeps a generation running, and holds the terminal and the HTTP server, which outlast a reload.
type runner struct {
	// guest is set for a terminal chat, which serves neither channels nor HTTP.
	guest  bool
	screen *terminal.Terminal // nil without a chat
	web    console.Server
	// storeChanged says that the stored settings may have changed.
	storeChanged chan struct{}
	draining     sync.WaitGroup

	mu sync.Mutex
	// generations has the old ones that are still draining, and then the current one.
	generations []*generation
}

func (r *runner) all() []*generation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.generations)
}

// current must not be called before start.
func (r *runner) current() *generation {
	all := r.all()
	return all[len(all)-1]
}

// start runs until h is closed, and reloads on each signal and each change in the store.
func (r *runner) start(ctx context.Context, h *home, signals <-chan os.Signal) error {
	r.storeChanged = make(chan struct{}, 1)
	if err := r.add(ctx, &generation{home: h.clone()}); err != nil {
		return err
	}
	watchCtx, stopWatching := context.WithCancel(ctx)
	drainCtx, stopDraining := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() { r.watch(watchCtx, drainCtx, signals) })
	h.onClose(func() {
		stopWatching()
		watching.Wait()
		time.AfterFunc(stopGrace, stopDraining)
		r.current().close()
		r.draining.Wait()
		r.web.Close()
	})
	return nil
}

// add starts a generation and makes it the current one, or else closes it.
func (r *runner) add(ctx context.Context, g *generation) error {
	if err := r.build(ctx, g); err != nil {
		g.close()
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.generations = append(r.generations, g)
	return nil
}

// build starts a generation. Unless it is a guest's, it has its channels and its HTTP routes.
func (r *runner) build(ctx context.Context, g *generation) (err error) {
	if g.instance, err = g.newInstance(r.guest); err != nil {
		return err
	}
	g.work.Listen(settingstore.Changes, r.storeChanged)
	g.agent.Install(r.signIn(g).Feature())
	if r.screen != nil {
		g.inbox = g.relay.Attach(r.screen, g.agent)
	}
	if r.guest {
		return g.start(ctx, g.instance)
	}
	if g.served, err = g.openChannels(); err != nil {
		return err
	}
	for _, adapter := range g.served {
		g.relay.Serve(adapter, g.agent)
	}
	return r.web.Switch(ctx, g.HTTP.Listen, g.routes(func() bool { return r.current() == g }), func() error {
		if err := g.db.InTx(ctx, func(tx *db.Tx) error { return people.ApplyLists(ctx, tx, g.allowLists()) }); err != nil {
			return err
		}
		g.warm(ctx)
		return g.start(ctx, g.instance)
	})
}

// warm prepares a local model in the background, until the generation closes.
func (g *generation) warm(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var warming sync.WaitGroup
	warming.Go(func() { g.agent.Warm(ctx, filepath.Join(g.Workspaces(), "main")) })
	g.onClose(func() {
		cancel()
		warming.Wait()
	})
}
