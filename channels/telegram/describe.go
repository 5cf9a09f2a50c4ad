package telegram

import (
	"context"
	"fmt"
	"os"

	"github.com/go-telegram/bot/models"

	"bridge/channels"
	"bridge/config"
	"bridge/internal/questions"
	"bridge/internal/text"
)

// Describe returns the channel's description under these settings.
func Describe(settings config.Telegram) channels.Description {
	return channels.Description{
		Name:  channelName,
		Title: "Telegram",
		On:    settings.Token != "",
		Allow: settings.Allow,
		Open:  func() (channels.Channel, error) { return New(settings) },
		Check: func(ctx context.Context, say *text.Printer) (string, error) { return check(ctx, say, settings) },
		Form: questions.Form{
			Help:   "In Telegram, send /newbot to @BotFather, and paste the token that it gives you.",
			Fields: []questions.Field{{Key: "token", Question: "Telegram bot token", Hidden: true}},
		},
		Keep: []string{"files_dir"},
		PairingLink: func(ctx context.Context, say *text.Printer, code string) (string, string, error) {
			account, err := accountOf(ctx, settings)
			link := fmt.Sprintf("https://t.me/%s?start=%s", account.Username, code)
			const instructions = "Open this link on your phone and press Start. It works once, for a day, and makes you the owner:\n%s\n"
			return link, say.Sprintf(instructions, link), err
		},
	}
}

func accountOf(ctx context.Context, settings config.Telegram) (models.User, error) {
	bot, err := New(settings)
	if err != nil {
		return models.User{}, err
	}
	return bot.Account(ctx)
}

func check(ctx context.Context, say *text.Printer, settings config.Telegram) (string, error) {
	account, err := accountOf(ctx, settings)
	if err != nil {
		return "", err
	}
	if settings.FilesDir != "" {
		if _, err := os.Stat(settings.FilesDir); err != nil {
			return "", &channels.Warning{Err: text.Errorf("files cannot be fetched, because telegram.files_dir cannot be opened: %w", err)}
		}
	}
	found := say.Sprintf("the bot is @%s", account.Username)
	if !account.CanReadAllGroupMessages {
		found += "\n" + text.Label(say, privacyAdvice)
	}
	return found, nil
}
