package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/channels/telegram"
	"bridge/db"
	"bridge/internal/setup"
	"bridge/internal/text"
)

// greet says what is missing at the start, and how to become the owner if nobody is.
func (h *home) greet(ctx context.Context, adapters []channels.Channel) error {
	if !h.LLM.On() {
		slog.Warn("no model is set, so only commands work; run `bridge setup`, or set llm.base_url and llm.model")
	}
	if len(adapters) == 0 {
		slog.Warn("no channel is set, so only the terminal works; run `bridge setup`, or set telegram.token")
	}
	if paired, err := h.db.OwnerIsPaired(ctx); err != nil || paired {
		return err
	}
	return h.offerPairing(ctx, adapters)
}

// offerPairing prints how the owner gets in on the first channel where they are not yet.
func (h *home) offerPairing(ctx context.Context, adapters []channels.Channel) error {
	known, err := h.db.ListIdentities(ctx)
	if err != nil {
		return err
	}
	unpaired := slices.DeleteFunc(slices.Clone(adapters), func(adapter channels.Channel) bool {
		return slices.ContainsFunc(known, func(row db.ListIdentitiesRow) bool {
			return row.Person.IsOwner && row.Identity.Channel == adapter.Name() && row.Identity.State == db.IdentityStateActive
		})
	})
	if len(unpaired) == 0 {
		return nil
	}
	code, err := people.PairingCode(ctx, h.db.Queries)
	if err != nil {
		return err
	}
	if bot, ok := unpaired[0].(*telegram.Bot); ok {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if name, err := bot.Username(ctx); err == nil {
			link := fmt.Sprintf("https://t.me/%s?start=%s", name, code)
			fmt.Println(text.For("").Sprintf("Open this link and press Start. It works once, for a day, and makes you the owner:"))
			if isTerminal(os.Stdout) {
				setup.NewTerminal(os.Stdin, os.Stdout).ShowLink(link)
			} else {
				fmt.Println(link)
			}
			return nil
		}
	}
	fmt.Println(text.For("").Sprintf("Send this to Bridge in private, by %s. It works once, for a day, and makes you the owner there:\n/link %s", unpaired[0].Name(), code))
	return nil
}
