package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/channels/terminal"
	"bridge/db"
	"bridge/internal/text"
	"bridge/ops/setup"
)

func doCommand() *cobra.Command {
	var yes, asJSON bool
	cmd := &cobra.Command{
		Use: "do ACTION [JSON]", Short: say.Sprintf("Run one action as the owner, with no model"), Args: cobra.RangeArgs(1, 2),
		Long:              say.Sprintf("Run one action as the owner, with no model. With - as its JSON, the input is read from standard input."),
		Example:           `  bridge do write_file '{"path": "notes.md", "content": "Buy milk\n"}' --yes`,
		ValidArgsFunction: completeActions,
		RunE: onHome((*home).open, func(h *home, ctx context.Context, args []string) error {
			input := append(args, "{}")[1]
			if input == "-" {
				piped, err := io.ReadAll(os.Stdin)
				if err != nil {
					return err
				}
				input = strings.TrimPrefix(string(piped), "\ufeff")
			}
			call, err := h.do(ctx, args[0], input, yes)
			if err != nil {
				return err
			}
			return printOutcome(call, asJSON)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, say.Sprintf("confirm the card without showing it"))
	cmd.Flags().BoolVar(&asJSON, "json", false, say.Sprintf("print the outcome as JSON"))
	return cmd
}

func completeActions(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, a := range documentedActions() {
			ids = append(ids, cobra.CompletionWithDesc(a.id, a.does))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (h *home) do(ctx context.Context, id, input string, yes bool) (db.Call, error) {
	in, err := h.newInstance(true)
	if err != nil {
		return db.Call{}, err
	}
	cards := in.agent.Cards()
	if !cards.Has(id) {
		if err := explainMissing(in.agent.Features(), id); err != nil {
			return db.Call{}, err
		}
	}
	if err := h.start(ctx, in); err != nil {
		return db.Call{}, err
	}
	owner, err := h.db.GetOwner(ctx)
	if err != nil {
		return db.Call{}, err
	}
	env, err := in.agent.LocalEnv(ctx, firstTerminal, owner)
	if err != nil {
		return db.Call{}, err
	}
	call, card, err := in.agent.Run(ctx, env, id, input)
	// The card comes back if its target has changed meanwhile.
	for err == nil && card != nil {
		decision := action.Decision(cards.Confirm)
		var askErr error
		if !yes {
			decision, askErr = askToConfirm(ctx, cards, *card)
		}
		// A card that nobody could be asked about must not stay waiting.
		call, card, err = in.agent.Decide(context.WithoutCancel(ctx), env, *card, decision)
		if askErr != nil {
			return call, askErr
		}
	}
	return call, err
}

func askToConfirm(ctx context.Context, cards *action.Cards, card db.Card) (action.Decision, error) {
	shown, err := cards.Render(ctx, cards.DB.Queries, card)
	if err != nil {
		return cards.Reject, err
	}
	if err := terminal.Print(os.Stderr, shown); err != nil {
		return cards.Reject, err
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		cause := text.Errorf("nothing was done: this action needs a confirmation, so run it at a terminal or add --yes")
		return cards.Reject, exit{exitUnconfirmed, cause}
	}
	if confirmed, err := setup.NewTerminal(os.Stdin, os.Stderr).Confirm(ctx, "Confirm?", false); err != nil || !confirmed {
		return cards.Reject, err
	}
	return cards.Confirm, nil
}

// outcome is what --json prints.
type outcome struct {
	Action string `json:"action"`
	// Status is "done", "failed", "declined" or "unknown".
	Status   db.CallState `json:"status"`
	Target   string       `json:"target,omitempty"`
	Result   string       `json:"result"`
	Undoable bool         `json:"undoable"`
}

func printOutcome(call db.Call, asJSON bool) (err error) {
	done := call.State == db.CallStateDone
	failure := exit{code: exitFailed}
	if call.State == db.CallStateDeclined {
		failure.code = exitUnconfirmed
	}
	switch {
	case asJSON:
		err = json.NewEncoder(os.Stdout).Encode(outcome{call.Action, call.State, call.Preview.Target, call.Result, done && call.Preview.Undoable})
	case !done:
		failure.cause = errors.New(markup.Terminal(markup.Escape(call.Result)).Plain)
	case isTerminal(os.Stdout):
		// A file's control characters must not drive the terminal.
		err = terminal.Print(os.Stdout, channels.Reply{Markdown: markup.Block("", call.Result)})
	default:
		_, err = fmt.Println(strings.TrimSuffix(call.Result, "\n"))
	}
	if err == nil && !done {
		return failure
	}
	return err
}
