package main

import (
	"context"
	"log/slog"
	"os"

	"bridge/channels/terminal"
)

// chat is a terminal chat, or one question. It starts no receivers.
func chat(ctx context.Context, question string) error {
	h, err := openHome(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	in, err := h.newInstance(true)
	if err != nil {
		return err
	}
	run, err := h.attachTerminal(in, question)
	if err != nil {
		return err
	}
	if err := h.start(ctx, in); err != nil {
		return err
	}
	return run(ctx)
}

// attachTerminal makes this terminal a channel, and returns the function that holds the chat.
func (h *home) attachTerminal(in instance, question string) (func(context.Context) error, error) {
	name, err := h.claimTerminal()
	if err != nil {
		return nil, err
	}
	screen := terminal.New(terminal.Options{Name: name, In: os.Stdin, Out: os.Stdout, Question: question, Settled: in.work.Idle})
	h.logTo(screen.Logs(os.Stderr), slog.LevelWarn)
	inbox := in.relay.Attach(screen, in.agent)
	return func(ctx context.Context) error { return screen.Run(ctx, inbox) }, nil
}
