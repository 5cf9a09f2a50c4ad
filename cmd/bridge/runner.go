package main

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/channels/terminal"
	"bridge/console"
	"bridge/db"
	"bridge/db/settingstore"
	"bridge/ops/reload"
)

// generation is everything that is built from one reading of the settings.
type generation struct {
	*home
	instance
	served []channels.Channel
	// inbox takes what is typed in the terminal.
	inbox channels.Inbox
}

func (g *generation) Drain(ctx context.Context) { g.work.Drain(ctx) }
func (g *generation) Close()                    { g.close() }

// runner keeps a generation running, and holds the terminal and the HTTP server, which outlast a reload.
type runner struct {
	reload.Runner[*generation]
	// guest is set for a terminal chat, which serves neither channels nor HTTP.
	guest  bool
	screen *terminal.Terminal // nil without a chat
	web    console.Server
}

// start runs until h is closed, and reloads on each signal and each change in the store.
func (r *runner) start(ctx context.Context, h *home, signals <-chan os.Signal) error {
	first := &generation{home: h.clone()}
	if err := r.build(ctx, first); err != nil {
		first.close()
		return err
	}
	h.onClose(r.web.Close)
	h.onClose(r.Start(ctx, first, reload.Options[*generation]{
		Signals: signals, Version: h.version, Next: r.next, StopGrace: stopGrace,
		ReadVersion: func(ctx context.Context) (string, error) { return settingstore.Version(ctx, h.db.Queries) },
	}))
	return nil
}

// next reads the settings again, and starts a generation from them.
func (r *runner) next(ctx context.Context, old *generation) (*generation, error) {
	g := &generation{home: old.clone()}
	if err := g.load(ctx); err != nil {
		return nil, err
	}
	needRestart := g.KeepFixed(old.Config)
	if err := r.build(ctx, g); err != nil {
		g.close()
		// The old level applies again, but the new secrets stay hidden, since the error may quote one.
		g.Log = old.Log
		g.applyLog()
		return nil, err
	}
	if len(needRestart) > 0 {
		slog.Warn("these settings change only with a restart", "keys", needRestart)
	}
	return g, nil
}

// build starts a generation. Unless it is a guest's, it has its channels and its HTTP routes.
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
	if g.served, err = g.openChannels(); err != nil {
		return err
	}
	for _, adapter := range g.served {
		g.relay.Serve(adapter, g.agent)
	}
	return r.web.Switch(ctx, g.HTTP.Listen, g.routes(), func() error {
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
