package main

import (
	"context"
	"os"

	"bridge/channels/discord"
	"bridge/channels/email"
	"bridge/channels/telegram"
	"bridge/config"
	"bridge/internal/setup"
	"bridge/internal/text"
	"bridge/voice/local"
)

// wizard asks for settings, and stores each part as soon as it has been tested.
type wizard struct {
	*home
	*setup.Terminal
}

// firstRunNote marks a home whose first questions have been asked.
const firstRunNote = "first-run"

// firstRun asks, once, for what a first answer on the phone needs.
func (h *home) firstRun(ctx context.Context) error {
	if h.store.Note(firstRunNote) != "" {
		return nil
	}
	w := wizard{h, setup.NewTerminal(os.Stdin, os.Stdout)}
	if !h.LLM.On() {
		if err := w.model(ctx); err != nil {
			return err
		}
	}
	if !h.Telegram.On() && !h.Discord.On() && !h.Email.On() {
		if err := w.telegram(ctx); err != nil {
			return err
		}
		if h.Telegram.On() {
			if err := w.offerVoice(ctx); err != nil {
				return err
			}
		}
	}
	return h.store.SaveNote(ctx, firstRunNote, "done")
}

// setUp is the command `bridge setup`.
func setUp(ctx context.Context) error {
	if !attended() {
		return text.Errorf("setup asks questions, so it needs a terminal; without one, use bridge.toml or BRIDGE_* variables")
	}
	h, err := openHome(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	w := wizard{h, setup.NewTerminal(os.Stdin, os.Stdout)}
	steps := []func(context.Context) error{nil, w.model, w.telegram, w.discord, w.email, w.offerVoice}
	for {
		choice, err := w.Choose(ctx, "What would you like to set up?", "Nothing more", "The model", "Telegram", "Discord", "Email", "Voice notes")
		if err != nil {
			return err
		} else if choice == 0 {
			break
		}
		if err := steps[choice](ctx); err != nil {
			return err
		}
	}
	adapters, err := h.adapters()
	if err != nil {
		return err
	}
	w.Printf("Saved. A Bridge that is running takes these settings up by itself.\n")
	return h.offerPairing(ctx, adapters)
}

// save stores a section's settings, and says so if the file or the environment hides them.
func (w wizard) save(ctx context.Context, section string, settings map[string]string, inEffect func() bool) error {
	if err := w.store.Replace(ctx, section, settings); err != nil {
		return err
	}
	if err := w.reload(); err != nil {
		return err
	}
	if !inEffect() {
		w.Printf("That is saved, but bridge.toml or a BRIDGE_* variable sets %s too, and wins.\n", section)
	}
	return nil
}

func (w wizard) model(ctx context.Context) error {
	settings, err := setup.Model(ctx, w.Terminal, os.Environ(), newModel)
	if err != nil || len(settings) == 0 {
		return err
	}
	return w.save(ctx, "llm", settings, func() bool { return w.LLM.Model == settings["llm.model"] && w.LLM.APIKey == settings["llm.api_key"] })
}

func (w wizard) telegram(ctx context.Context) error {
	token, _, err := setup.Token(ctx, w.Terminal, "Telegram bot token", "In Telegram, send /newbot to @BotFather, and paste the token that it gives you.",
		func(ctx context.Context, token string) (string, error) {
			bot, err := telegram.New(config.Telegram{Token: token, APIURL: w.Telegram.APIURL})
			if err != nil {
				return "", err
			}
			return bot.Username(ctx)
		})
	if err != nil || token == "" {
		return err
	}
	settings := w.ServerOf("telegram.token")
	settings["telegram.token"] = token
	return w.save(ctx, "telegram", settings, func() bool { return w.Telegram.Token == token })
}

func (w wizard) discord(ctx context.Context) error {
	var invite string
	token, _, err := setup.Token(ctx, w.Terminal, "Discord bot token",
		"At https://discord.com/developers/applications, make an application. On its Bot page, turn on Message Content Intent, press Reset Token, and paste the token.",
		func(ctx context.Context, token string) (account string, err error) {
			bot, err := discord.New(config.Discord{Token: token, APIURL: w.Discord.APIURL})
			if err == nil {
				account, invite, err = bot.Invite(ctx)
			}
			return account, err
		})
	if err != nil || token == "" {
		return err
	}
	if invite != "" {
		w.Printf("Add the bot to a server of yours with this link:\n%s\n", invite)
	}
	settings := w.ServerOf("discord.token")
	settings["discord.token"] = token
	return w.save(ctx, "discord", settings, func() bool { return w.Discord.Token == token })
}

func (w wizard) email(ctx context.Context) error {
	settings, err := email.Setup(ctx, w.Terminal)
	if err != nil || len(settings) == 0 {
		return err
	}
	return w.save(ctx, "email", settings, func() bool { return w.Email.Address == settings["email.address"] })
}

// offerVoice fetches the local recogniser's files ahead of the first voice note.
func (w wizard) offerVoice(ctx context.Context) error {
	transcriber, release, err := newTranscriber(w.Config)
	if err != nil {
		return err
	}
	defer release()
	engine, isLocal := transcriber.(*local.Engine)
	if !isLocal || engine.Ready() {
		w.Printf("Voice notes need no further set-up.\n")
		return nil
	}
	now, err := w.Confirm(ctx, "Voice notes are understood on this machine, which takes a download of about 1 GB. Fetch it now, rather than at the first note?", false)
	if err != nil || !now {
		return err
	}
	var bar progressBar
	err = engine.Prepare(ctx, bar.show)
	if bar.end(); err != nil && ctx.Err() == nil {
		w.Printf("That failed, and the first voice note will try again: %v.\n", err)
	}
	return ctx.Err()
}
