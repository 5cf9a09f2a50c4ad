package telegram

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

// noPreview keeps Telegram from fetching an address that the model wrote.
var noPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

var errNotOurs = &channels.Refused{Reason: "the message was sent by another bot, or before the chat moved"}

// Send sends text or a file. What is meant for a deleted or closed topic goes to its chat.
func (b *Bot) Send(ctx context.Context, to channels.Address, part channels.Part) (channels.MessageID, error) {
	send := b.sendText
	if len(part.Files) > 0 {
		send = b.sendFile
	}
	sent, err := send(ctx, to, part)
	if to.Thread != "" && says(err, "thread not found", "topic_deleted", "topic_closed") {
		to.Thread, part.Anchor = "", ""
		sent, err = send(ctx, to, part)
	}
	if err != nil {
		return "", b.client.classify(err)
	}
	return channels.MessageID(b.id.ref(to.Chat, sent.ID)), nil
}

func (b *Bot) sendText(ctx context.Context, to channels.Address, part channels.Part) (sent *models.Message, err error) {
	err = richOrPlain(part.Text, func(text string, mode models.ParseMode) error {
		sent, err = b.api.SendMessage(ctx, &bot.SendMessageParams{
			ChatID: to.Chat, MessageThreadID: topic(to), Text: text, ParseMode: mode, LinkPreviewOptions: noPreview,
			ReplyParameters: b.anchor(to, part), ReplyMarkup: keyboard(part.Buttons),
		})
		return err
	})
	return sent, err
}

// sendFile sends speech as a voice note, or as a document to someone who accepts no voice notes.
func (b *Bot) sendFile(ctx context.Context, to channels.Address, part channels.Part) (*models.Message, error) {
	file := part.Files[0]
	upload := func(unnamed string) models.InputFile {
		return &models.InputFileUpload{Filename: cmp.Or(file.Name, unnamed), Data: bytes.NewReader(file.Data)}
	}
	unnamed := "file"
	if file.Speech {
		unnamed = "voice.ogg"
		sent, err := b.api.SendVoice(ctx, &bot.SendVoiceParams{
			ChatID: to.Chat, MessageThreadID: topic(to), Voice: upload(unnamed),
			ReplyParameters: b.anchor(to, part), ReplyMarkup: keyboard(part.Buttons),
		})
		if !says(err, "voice_messages_forbidden", "voice note", "voice message") {
			return sent, err
		}
	}
	return b.api.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID: to.Chat, MessageThreadID: topic(to), Document: upload(unnamed),
		ReplyParameters: b.anchor(to, part), ReplyMarkup: keyboard(part.Buttons),
	})
}

// richOrPlain tries HTML, and then plain text if it is the markup that Telegram refuses.
func richOrPlain(text channels.Text, try func(string, models.ParseMode) error) error {
	if text.Rich != "" {
		err := try(text.Rich, models.ParseModeHTML)
		if code(err) != http.StatusBadRequest || !says(err, "entit", "url", "too long", "too_long", "empty") {
			return err
		}
	}
	return try(text.Plain, "")
}

func topic(to channels.Address) int {
	n, _ := strconv.Atoi(to.Thread)
	return n
}

func (b *Bot) anchor(to channels.Address, part channels.Part) *models.ReplyParameters {
	if n, ok := b.id.number(to.Chat, part.Anchor); ok {
		return &models.ReplyParameters{MessageID: n, AllowSendingWithoutReply: true}
	}
	return nil
}

var buttonStyles = map[channels.Style]string{channels.Positive: "success", channels.Negative: "danger"}

func keyboard(buttons []channels.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	keys := make([]models.InlineKeyboardButton, len(buttons))
	for i, button := range buttons {
		keys[i] = models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Command, Style: buttonStyles[button.Style]}
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: slices.Collect(slices.Chunk(keys, 3))}
}

// Edit replaces a message's text and buttons.
func (b *Bot) Edit(ctx context.Context, to channels.Address, id channels.MessageID, part channels.Part) error {
	n, ok := b.id.number(to.Chat, string(id))
	if !ok {
		return errNotOurs
	}
	err := richOrPlain(part.Text, func(text string, mode models.ParseMode) error {
		_, err := b.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: to.Chat, MessageID: n, Text: text, ParseMode: mode, LinkPreviewOptions: noPreview, ReplyMarkup: keyboard(part.Buttons),
		})
		return err
	})
	if says(err, "message is not modified") {
		return nil
	}
	return b.client.classify(err)
}

// Typing shows that the bot is writing.
func (b *Bot) Typing(ctx context.Context, to channels.Address) error {
	action := &bot.SendChatActionParams{ChatID: to.Chat, MessageThreadID: topic(to), Action: models.ChatActionTyping}
	_, err := b.api.SendChatAction(ctx, action)
	return b.client.classify(err)
}

// Draft shows a growing answer in a private chat, with a button that stops it.
func (b *Bot) Draft(ctx context.Context, to channels.Address, id int32, part channels.Part) error {
	if strings.HasPrefix(to.Chat, "-") {
		return &channels.Refused{Reason: "groups have no drafts"}
	}
	err := richOrPlain(part.Text, func(text string, mode models.ParseMode) error {
		_, err := b.api.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: to.Chat, MessageThreadID: topic(to), DraftID: strconv.Itoa(int(id)), Text: text, ParseMode: mode, CanStop: true,
		})
		return err
	})
	if code(err) == http.StatusNotFound {
		return &channels.Refused{Reason: "this Bot API server has no drafts"}
	}
	return b.client.classify(err)
}

// Acknowledge stops a button's spinner, and shows the first 200 characters of a note. It is
// refused once the press is too old.
func (b *Bot) Acknowledge(ctx context.Context, ack, note string) error {
	_, err := b.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: ack, Text: markup.Clip(note, 200)})
	return b.client.classify(err)
}

// SetCommands fills the bot's menu in each language. English is for clients in any other.
func (b *Bot) SetCommands(ctx context.Context, commands []channels.Command) error {
	for _, say := range slices.Backward(text.Languages()) {
		menu := &bot.SetMyCommandsParams{LanguageCode: strings.TrimPrefix(say.Tag, "en")}
		for _, command := range commands {
			summary := cmp.Or(text.Label(say, command.Summary), command.Name)
			menu.Commands = append(menu.Commands, models.BotCommand{Command: command.Name, Description: markup.Clip(summary, 256)})
		}
		if _, err := b.api.SetMyCommands(ctx, menu); err != nil {
			return b.client.classify(err)
		}
	}
	return nil
}
