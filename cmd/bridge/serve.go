package main

import (
	"context"
	"log/slog"
	"os"

	"bridge/agent/people"
	"bridge/console"
	"bridge/db"
)

// serve runs the channels until a signal. With a person at the terminal it first sets up what
// is missing, and then chats until they leave.
func serve(ctx context.Context, attended bool) error {
	h, err := openHome(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	if attended {
		if err := h.firstRun(ctx); err != nil {
			return err
		}
	} else {
		h.logTo(os.Stderr, slog.LevelInfo)
	}
	in, err := h.newInstance(false)
	if err != nil {
		return err
	}
	adapters, err := h.adapters()
	if err != nil {
		return err
	}
	for _, adapter := range adapters {
		in.relay.Serve(adapter, in.agent)
	}
	wait := func(ctx context.Context) error { <-ctx.Done(); return nil }
	if attended {
		if wait, err = h.attachTerminal(in, ""); err != nil {
			return err
		}
	}
	stopConsole, err := console.Listen(ctx, h.HTTP.Listen, h.db)
	if err != nil {
		return err
	}
	h.onClose(stopConsole)
	if err := h.db.InTx(ctx, func(tx *db.Tx) error { return people.ApplyLists(ctx, tx, h.allowLists()) }); err != nil {
		return err
	}
	if err := h.start(ctx, in); err != nil {
		return err
	}
	if err := h.greet(ctx, adapters); err != nil {
		return err
	}
	return wait(ctx)
}
