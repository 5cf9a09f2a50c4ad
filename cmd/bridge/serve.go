package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"bridge/channels"
	"bridge/config"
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
		if err := h.runWizard(ctx, (*setup.Wizard).FirstRun); err != nil {
			return err
		}
		if err := r.openTerminal(h, ""); err != nil {
			return err
		}
	}
	if err := h.saveVariableNames(ctx); err != nil {
		return err
	}
	if err := r.start(ctx, h, hangUps); err != nil {
		return err
	}
	if err := r.offerConsole(ctx); err != nil {
		return err
	}
	if err := h.reportMissing(ctx, r.current().served); err != nil {
		return err
	}
	if attended {
		return r.chat(ctx)
	}
	<-ctx.Done()
	return nil
}

// reportMissing says at the start what is not set up, and how to become the owner if there is none.
func (h *home) reportMissing(ctx context.Context, adapters []channels.Channel) error {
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
		_, err := setup.OfferPairing(ctx, os.Stdout, h.db.Queries, all)
		return err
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
	if offered, err := setup.OfferPairing(ctx, os.Stdout, h.db.Queries, h.describeChannels(h.Config)); err != nil || offered {
		return err
	}
	return text.Errorf("the owner is on every channel already; /invite lets someone else in")
}

// limitMemory makes the garbage collector run sooner while large files are handled, unless GOMEMLIMIT is set.
func limitMemory(limits config.Limits) {
	const filesAtOnce, leastMiB = 5, 250
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(max(filesAtOnce*limits.FileMiB, leastMiB)) << 20)
	}
}

// saveVariableNames stores the names of this server's BRIDGE_ variables, so that other processes know which settings they override.
func (h *home) saveVariableNames(ctx context.Context) error {
	var names []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "BRIDGE_") {
			names = append(names, name+"=")
		}
	}
	return h.store.SaveNote(ctx, settingstore.ServerVariables, strings.Join(names, " "))
}
