package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/config"
	"bridge/console"
	"bridge/db"
	"bridge/db/settingstore"
	"bridge/internal/text"
	"bridge/ops/setup"
)

// serve runs the channels until a signal. With a person at the terminal it first sets up what
// is missing, and then chats until they leave.
func serve(ctx context.Context, attended bool) (err error) {
	defer func() {
		// A signal is how a server is meant to end, even while it starts.
		if ctx.Err() != nil {
			err = nil
		}
	}()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	h, r := &home{log: logging{served: !attended}}, &runner{}
	defer h.close()
	if err := h.open(ctx); err != nil {
		return err
	}
	limitMemory(h.Limits)
	if attended {
		if err := h.ask(ctx, (*setup.Wizard).FirstRun); err != nil {
			return err
		}
		if err := r.openTerminal(h, ""); err != nil {
			return err
		}
	}
	if err := h.noteVariables(ctx); err != nil {
		return err
	}
	if err := r.start(ctx, h, hangUps); err != nil {
		return err
	}
	if err := r.offerConsole(ctx); err != nil {
		return err
	}
	if err := h.greet(ctx, r.current().served); err != nil {
		return err
	}
	if attended {
		return r.chat(ctx)
	}
	<-ctx.Done()
	return nil
}

// greet says what is missing at the start, and how to become the owner if nobody is.
func (h *home) greet(ctx context.Context, adapters []channels.Channel) error {
	warn := func(line string) { slog.Warn(line) }
	if !h.log.served {
		warn = func(line string) { fmt.Println(line) }
	}
	if !h.HasModel() {
		warn(say.Sprintf("No model is set, so only commands work; run `bridge setup`, or set llm.base_url and llm.model."))
	}
	all := h.describeChannels(h.Config)
	if len(adapters) == 0 {
		key := "[" + all[0].Name + "]"
		if fields := all[0].Form.Fields; len(fields) > 0 {
			key = all[0].Name + "." + fields[0].Key
		}
		warn(say.Sprintf("No channel is set, so only the terminal and the console work; run `bridge setup`, or set %s.", key))
	}
	if paired, err := h.db.OwnerIsPaired(ctx); err != nil || paired {
		return err
	}
	if isTerminal(os.Stdout) {
		return setup.OfferPairing(ctx, os.Stdout, h.db.Queries, all)
	}
	if len(adapters) > 0 {
		slog.Warn(say.Sprintf("There is no owner yet; for a link that makes you the owner, run `bridge pair`."))
	}
	return nil
}

// pair is `bridge pair`.
func (h *home) pair(ctx context.Context, _ []string) error {
	adapters, err := h.openChannels()
	if err != nil {
		return err
	}
	if len(adapters) == 0 {
		return text.Errorf("no channel is set; run `bridge setup`, or give this command the server's BRIDGE_ variables")
	}
	all := h.describeChannels(h.Config)
	if unpaired, err := setup.Unpaired(ctx, h.db.Queries, all); err != nil {
		return err
	} else if unpaired == nil {
		return text.Errorf("the owner is on every channel already; /invite lets someone else in")
	}
	return setup.OfferPairing(ctx, os.Stdout, h.db.Queries, all)
}

// limitMemory has garbage collected sooner while large files are handled, unless GOMEMLIMIT is set.
func limitMemory(limits config.Limits) {
	const filesAtOnce, leastMiB = 5, 250
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(max(filesAtOnce*limits.FileMiB, leastMiB)) << 20)
	}
}

// noteVariables lets a terminal beside this server know which settings its environment decides.
func (h *home) noteVariables(ctx context.Context) error {
	var names []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "BRIDGE_") {
			names = append(names, name+"=")
		}
	}
	return h.store.SaveNote(ctx, settingstore.ServerVariables, strings.Join(names, " "))
}

// serve starts a generation with its channels and its HTTP routes.
func (r *runner) serve(ctx context.Context, g *generation) (err error) {
	if g.served, err = g.openChannels(); err != nil {
		return err
	}
	for _, adapter := range g.served {
		g.relay.Serve(adapter, g.agent)
	}
	return r.web.switchTo(ctx, g.HTTP.Listen, g.routes(), func() error {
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

// listener is an HTTP server whose socket outlasts a reload that keeps its address.
type listener struct {
	address string
	stop    func()
	bound   atomic.Pointer[string]
	handler atomic.Pointer[http.Handler]
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*l.handler.Load()).ServeHTTP(w, r)
}

// switchTo changes nothing unless the address can be had and start succeeds.
func (l *listener) switchTo(ctx context.Context, address string, handler http.Handler, start func() error) error {
	// A request that comes before the first start has ended waits for that.
	started := make(chan struct{})
	defer close(started)
	l.handler.CompareAndSwap(nil, new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-started:
			handler.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))))
	if address == l.address {
		err := start()
		if err == nil {
			l.handler.Store(&handler)
		}
		return err
	}
	bound, stop, err := console.Listen(ctx, address, l)
	if err != nil {
		return err
	}
	// A message can ask for the console's link as soon as start has begun.
	before := l.bound.Swap(&bound)
	if err := start(); err != nil {
		l.bound.Store(before)
		stop()
		return err
	}
	l.close()
	l.address, l.stop = address, stop
	l.handler.Store(&handler)
	return nil
}

func (l *listener) close() {
	if l.stop != nil {
		l.stop()
	}
}
