package discord

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

const (
	// responseTime is how long Discord waits for the first response to an interaction.
	responseTime = 3 * time.Second
	// noteTime bounds the attempts to show a note.
	noteTime = 10 * time.Second

	maxModalLine                           = 45
	labelComponent discordgo.ComponentType = 18

	// ackLayout is an Ack: the interaction's type, the application, and the interaction's token.
	ackLayout = "%d/%d/%s"
)

// interaction is a slash command, a button press, or the submission of a modal.
type interaction struct {
	ID          snowflake                 `json:"id"`
	Application snowflake                 `json:"application_id"`
	Type        discordgo.InteractionType `json:"type"`
	Token       string                    `json:"token"`
	Guild       snowflake                 `json:"guild_id"`
	Channel     channel                   `json:"channel"`
	ChannelID   snowflake                 `json:"channel_id"`
	Locale      string                    `json:"locale"`
	Message     message                   `json:"message"`
	User        user                      `json:"user"`
	Member      struct {
		User user `json:"user"`
	} `json:"member"`
	Data struct {
		Name    string `json:"name"`
		Options []struct {
			Value string `json:"value"`
		} `json:"options"`
		CustomID   string      `json:"custom_id"`
		Components []component `json:"components"`
	} `json:"data"`
}

// callback is the first response to an interaction.
type callback struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data callbackData                      `json:"data,omitzero"`
}

type callbackData struct {
	Flags      discordgo.MessageFlags `json:"flags,omitempty"`
	CustomID   string                 `json:"custom_id,omitempty"`
	Title      string                 `json:"title,omitempty"`
	Components []component            `json:"components,omitempty"`
}

// onInteraction responds at once, and stores afterwards. An interaction is in no history, so
// it waits for no catch-up, and its sender is told if it is lost.
func (r *receiver) onInteraction(ctx context.Context, i interaction) {
	response, typed := i.interpret()
	if response.Type == 0 {
		return
	}
	responded := make(chan struct{})
	r.queues.running.Go(func() {
		defer close(responded)
		r.bot.respond(ctx, i, response)
	})
	if typed == "" {
		return
	}
	m := i.convert(typed)
	storing, cancel := context.WithTimeout(ctx, r.bot.timing.storing)
	r.queues.add(i.sender().ID, func(*queue) {
		defer cancel()
		<-responded // Acknowledge must not come first.
		if r.store(storing, "", 0, m) {
			return
		}
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), responseTime)
		defer cancel()
		note := text.For(i.Locale).Sprintf("I could not save that. Please try again.")
		if err := r.bot.Acknowledge(last, m.Ack, note); err != nil {
			slog.WarnContext(ctx, "discord: cannot say that an interaction was lost", "error", err)
		}
	})
}

// interpret returns the first response, and the text that i stands for if it is complete.
func (i interaction) interpret() (callback, string) {
	command, question, ours := parseCustomID(i.Data.CustomID)
	silently := callback{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	switch {
	case i.Type == discordgo.InteractionApplicationCommand:
		typed := "/" + i.Data.Name
		if len(i.Data.Options) > 0 {
			typed += " " + i.Data.Options[0].Value
		}
		privately := callbackData{Flags: discordgo.MessageFlagsEphemeral}
		return callback{discordgo.InteractionResponseDeferredChannelMessageWithSource, privately}, typed
	case ours && i.Type == discordgo.InteractionMessageComponent && question != "":
		return i.modal(question), ""
	case ours && i.Type == discordgo.InteractionMessageComponent:
		return silently, command
	case ours && i.Type == discordgo.InteractionModalSubmit:
		for _, label := range i.Data.Components {
			if label.Child != nil {
				command += " " + label.Child.Value
			}
		}
		return silently, command
	default:
		return callback{}, ""
	}
}

// modal asks a button's question, under the button's label.
func (i interaction) modal(question string) callback {
	title := question
	for _, button := range i.Message.buttons() {
		if button.CustomID == i.Data.CustomID {
			title = button.Label
		}
	}
	box := component{Type: discordgo.TextInputComponent, CustomID: "answer", Style: int(discordgo.TextInputParagraph)}
	label := component{Type: labelComponent, Label: markup.Clip(question, maxModalLine), Child: &box}
	if label.Label != question {
		label.Description = question
	}
	return callback{discordgo.InteractionResponseModal, callbackData{
		CustomID: i.Data.CustomID, Title: markup.Clip(title, maxModalLine), Components: []component{label},
	}}
}

func (i interaction) sender() user { return cmp.Or(i.Member.User, i.User) }

func (i interaction) convert(typed string) channels.Message {
	chat := i.Channel
	chat.ID = cmp.Or(chat.ID, i.ChannelID)
	return channels.Message{
		Key:     i.ID.String(),
		Address: chat.address(),
		Group:   i.Guild != 0 || chat.Type == discordgo.ChannelTypeGroupDM,
		From:    channels.Sender{ID: i.sender().ID.String(), Name: i.sender().name(), Language: i.Locale},
		Text:    strings.TrimSpace(typed),
		Pressed: i.Type != discordgo.InteractionApplicationCommand,
		Anchor:  anchor{id: i.ID}.String(),
		Ack:     fmt.Sprintf(ackLayout, uint8(i.Type), i.Application, i.Token),
	}
}

func (b *Bot) respond(ctx context.Context, i interaction, response callback) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), responseTime)
	defer cancel()
	err := retry(ctx, func() error {
		_, err := submit(ctx, b.rest, http.MethodPost, fmt.Sprintf("interactions/%s/%s/callback", i.ID, url.PathEscape(i.Token)), response)
		return err
	})
	if err != nil && !hasCode(err, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged) {
		slog.WarnContext(ctx, "discord: cannot respond to an interaction", "error", err)
	}
}

// Acknowledge implements [channels.Acknowledger]. A slash command's "thinking" line turns into
// the note, or is removed. As there is no second call, it makes its own further attempts.
func (b *Bot) Acknowledge(ctx context.Context, ack, note string) error {
	var kind uint8
	var app uint64
	var token string
	if _, err := fmt.Sscanf(ack, ackLayout, &kind, &app, &token); err != nil {
		return &channels.Refused{Reason: "not a reference to a Discord interaction"}
	}
	thinking := discordgo.InteractionType(kind) == discordgo.InteractionApplicationCommand
	webhook := fmt.Sprintf("webhooks/%d/%s", app, url.PathEscape(token))
	original := webhook + "/messages/@original"
	p := post{Content: b.renderPlain(note), Components: []component{}, Flags: discordgo.MessageFlagsSuppressEmbeds}

	ctx, cancel := context.WithTimeout(ctx, noteTime)
	defer cancel()
	return retry(ctx, func() (err error) {
		switch {
		case thinking && p.Content == "":
			err = b.rest.callWithoutBody(ctx, http.MethodDelete, original)
		case thinking:
			_, err = submit(ctx, b.rest, http.MethodPatch, original, p)
		case p.Content != "":
			p.Flags |= discordgo.MessageFlagsEphemeral
			_, err = submit(ctx, b.rest, http.MethodPost, webhook, p)
		}
		return err
	})
}

// renderPlain renders plain text, as much of it as fits one message.
func (b *Bot) renderPlain(plain string) string {
	var markdown strings.Builder
	for line := range strings.Lines(plain) {
		markdown.WriteString(markup.Escape(line) + "  \n")
	}
	if texts := b.Render(markdown.String()); len(texts) > 0 {
		return texts[0].Rich
	}
	return ""
}

const (
	maxCommands    = 100
	maxDescription = 100
)

// command is a slash command, or its one option.
type command struct {
	Type        int    `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Localized holds the description by the locale of a person's client.
	Localized map[string]string `json:"description_localizations,omitempty"`
	Options   []command         `json:"options,omitempty"`
}

// SetCommands implements [channels.Menu]. Discord lists a hundred commands; the rest still work when they are typed.
func (b *Bot) SetCommands(ctx context.Context, commands []channels.Command) error {
	menu := []command{}
	for _, c := range commands[:min(len(commands), maxCommands)] {
		entry := command{
			Type: int(discordgo.ChatApplicationCommand), Name: c.Name,
			Description: markup.Clip(cmp.Or(c.Summary, c.Name), maxDescription), Localized: map[string]string{},
		}
		for _, locale := range []string{"ru", "zh-CN", "zh-TW"} {
			if worded := text.Label(text.For(locale), c.Summary); worded != c.Summary {
				entry.Localized[locale] = markup.Clip(worded, maxDescription)
			}
		}
		if c.Args != "" {
			description := markup.Clip(c.Args, maxDescription)
			entry.Options = []command{{Type: int(discordgo.ApplicationCommandOptionString), Name: "args", Description: description}}
		}
		menu = append(menu, entry)
	}
	app, err := get[object](ctx, b.rest, "applications/@me")
	if err == nil {
		_, err = submit(ctx, b.rest, http.MethodPut, fmt.Sprintf("applications/%s/commands", app.ID), menu)
	}
	return err
}
