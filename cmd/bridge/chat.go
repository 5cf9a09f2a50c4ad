package main

import (
	"context"
	"os"
	"strings"

	"bridge/channels"
	"bridge/channels/terminal"
)

// chat is `bridge chat`, which receives from no other channel. With a question or piped input, it fails if a turn fails.
func (h *home) chat(ctx context.Context, question []string) error {
	r := &runner{guest: true}
	if err := r.openTerminal(h, strings.Join(question, " ")); err != nil {
		return err
	}
	before, err := h.db.LastFailedTurn(ctx, r.screen.Name())
	if err != nil {
		return err
	}
	if err := r.start(ctx, h, nil); err != nil {
		return err
	}
	if err := r.chat(ctx); err != nil || len(question) == 0 && isTerminal(os.Stdin) {
		return err
	}
	after, err := h.db.LastFailedTurn(ctx, r.screen.Name())
	if after > before {
		return exit{code: exitFailed} // The reply has said why.
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// openTerminal makes this terminal a channel of each generation.
func (r *runner) openTerminal(h *home, question string) error {
	name, err := h.claimTerminal()
	if err != nil {
		return err
	}
	r.screen = terminal.New(terminal.Options{Name: name, In: os.Stdin, Out: os.Stdout, Question: question, Settled: r.idle})
	h.log.to = r.screen.Logs(os.Stderr)
	h.applyLog()
	return nil
}

func (r *runner) idle(ctx context.Context) error {
	for _, g := range r.all() {
		if err := g.work.Idle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) chat(ctx context.Context) error {
	return r.screen.Run(ctx, currentInbox{r.current().inbox, r})
}

// currentInbox hands each message to the generation that is current when it is typed.
type currentInbox struct {
	channels.Inbox
	runner *runner
}

func (in currentInbox) Accept(ctx context.Context, batch channels.Batch) error {
	return in.runner.current().inbox.Accept(ctx, batch)
}
