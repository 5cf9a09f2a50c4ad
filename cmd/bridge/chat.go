package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"bridge/channels"
	"bridge/channels/terminal"
)

// chat is a terminal chat, or one question. It starts no receivers. A question, or piped input,
// fails if a turn does.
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
	return cmp.Or(ctx.Err(), err)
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
	for _, g := range r.generations() {
		if err := g.work.Idle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) chat(ctx context.Context) error {
	return r.screen.Run(ctx, currentInbox{r.current().inbox, r})
}

// currentInbox hands each message to the generation of the moment.
type currentInbox struct {
	channels.Inbox
	runner *runner
}

func (in currentInbox) Accept(ctx context.Context, batch channels.Batch) error {
	return in.runner.current().inbox.Accept(ctx, batch)
}
