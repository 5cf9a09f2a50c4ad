package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-telegram/bot/models"

	"bridge/channels"
	"bridge/internal/backoff"
	"bridge/internal/text"
)

const (
	longPoll = 50 * time.Second
	// conflictPoll is longer than another poller's pause between polls, so a conflict ends only when that one has stopped.
	conflictPoll = 10 * time.Second
)

var errNotStored = text.Errorf("cannot store messages, which wait at Telegram meanwhile")

// Run polls for updates. The library's own loop is not used, since it confirms an update before it is handled.
//
// No offset is stored. Telegram keeps what is unconfirmed, the inbox knows a repeat by its key,
// and an old offset would discard new updates once their ids restart at a lower number.
func (b *Bot) Run(ctx context.Context, in channels.Inbox) error {
	p := poller{bot: b, in: in, reader: reader{bot: b.id}}
	in.Report(channels.Health{State: channels.Connecting})
	for failures := 0; ; {
		err := p.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the failure is the stop that was asked for
		case err == nil:
			failures = 0
			p.wait, p.inboxFailed = longPoll, false
			continue
		case isBadToken(err) || errors.Is(err, errBadToken):
			in.Report(channels.Health{State: channels.Stopped, Detail: errBadToken.Reason})
			return errBadToken
		}
		failures++
		if backoff.Sleep(ctx, p.fail(err, failures)) != nil {
			return nil //nolint:nilerr // as above
		}
	}
}

type poller struct {
	bot    *Bot
	in     channels.Inbox
	reader reader
	// offset confirms the stored updates. It is used for one request only.
	offset int64
	// wait is how long Telegram may hold the next poll. With zero it answers at once, which shows that it works.
	wait time.Duration
	// inboxFailed says that the last failure was the inbox's.
	inboxFailed bool
}

// fail reports the last of some failures in a row, and returns the pause that it calls for.
func (p *poller) fail(err error, failures int) time.Duration {
	p.wait, p.inboxFailed = 0, errors.Is(err, errNotStored)
	classified := p.bot.client.classify(err)
	detail := classified.Error()
	switch {
	case code(err) == http.StatusConflict && says(err, "webhook"):
		detail = text.Key("the bot has a webhook, so Telegram refuses polling: " +
			"remove it with the Bot API's deleteWebhook, or give Bridge a bot of its own")
	case code(err) == http.StatusConflict:
		detail = text.Key("another program is polling with this bot token: stop it, or give Bridge a bot of its own")
		p.wait = conflictPoll
	}
	p.in.Report(channels.Health{State: channels.Retrying, Detail: detail})
	return max(channels.Pause(classified, failures), backoff.Delay(failures))
}

func (p *poller) poll(ctx context.Context) error {
	if p.reader.username == "" {
		account, err := p.bot.Account(ctx)
		if err != nil {
			return err
		}
		p.reader.username = account.Username
	}
	updates, err := p.fetch(ctx)
	if err != nil {
		return err
	}
	connected := channels.Health{State: channels.Connected, Detail: "@" + p.reader.username}
	if !p.inboxFailed {
		p.in.Report(connected)
	}
	if err := p.store(ctx, updates); err != nil {
		return fmt.Errorf("%w: %w", errNotStored, err)
	}
	if len(updates) > 0 {
		p.offset = updates[len(updates)-1].ID + 1
	}
	if p.inboxFailed {
		p.in.Report(connected)
	}
	return nil
}

func (p *poller) fetch(ctx context.Context) ([]update, error) {
	query := url.Values{
		"offset":          {strconv.FormatInt(p.offset, 10)},
		"timeout":         {strconv.Itoa(int(p.wait.Seconds()))},
		"allowed_updates": {`["message","edited_message","callback_query","stopped_message_generation","my_chat_member"]`},
	}
	p.offset = 0
	body, err := p.bot.client.get(ctx, p.bot.root+"/bot"+p.bot.token+"/getUpdates?"+query.Encode(), p.wait+callTimeout)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var answer struct {
		OK     bool     `json:"ok"`
		Result []update `json:"result"`
	}
	if err := json.NewDecoder(body).Decode(&answer); err != nil {
		return nil, text.Errorf("cannot read Telegram's answer: %w", err)
	}
	if !answer.OK {
		return nil, text.Errorf("the server's answer is not the Bot API's: check telegram.api_url")
	}
	return answer.Result, nil
}

// update leaves its content undecoded, so that one bad update cannot hold up the others.
type update struct {
	ID         int64           `json:"update_id"`
	Message    json.RawMessage `json:"message"`
	Edit       json.RawMessage `json:"edited_message"`
	Press      json.RawMessage `json:"callback_query"`
	Stop       json.RawMessage `json:"stopped_message_generation"`
	Membership json.RawMessage `json:"my_chat_member"`
}

// store hands in the messages, in order with any migrations between them.
func (p *poller) store(ctx context.Context, updates []update) error {
	var messages []channels.Message
	flush := func() error {
		if len(messages) == 0 {
			return nil
		}
		batch := channels.Batch{Messages: messages}
		messages = nil
		return p.in.Accept(ctx, batch)
	}
	for _, u := range updates {
		var m models.Message
		var press models.CallbackQuery
		var stop models.MessageGenerationStopped
		var membership models.ChatMemberUpdated
		switch {
		case json.Unmarshal(u.Message, &m) == nil:
			read := p.reader.message(&m)
			if len(read) == 0 && m.Chat.Type == models.ChatTypePrivate && !isNotice(u.Message) {
				read = p.reader.unreadable(u.Message)
			}
			messages = append(messages, read...)
			if from, to := migration(&m); from != 0 {
				if err := flush(); err != nil {
					return err
				}
				if err := p.in.Move(ctx, strconv.FormatInt(from, 10), strconv.FormatInt(to, 10)); err != nil {
					return err
				}
			}
		case json.Unmarshal(u.Edit, &m) == nil:
			messages = append(messages, p.reader.edit(&m)...)
		case json.Unmarshal(u.Press, &press) == nil:
			messages = append(messages, p.reader.press(&press))
		case json.Unmarshal(u.Stop, &stop) == nil:
			messages = append(messages, p.reader.stop(stop)...)
		case json.Unmarshal(u.Membership, &membership) == nil:
			if joinsAsMember(&membership) && p.inPrivacyMode(ctx) {
				messages = append(messages, p.reader.privacyNotice(&membership))
			}
		case u.Message != nil || u.Press != nil:
			slog.WarnContext(ctx, "a Telegram update cannot be decoded", "update", u.ID)
			messages = append(messages, p.reader.unreadable(u.Message)...)
		}
	}
	return flush()
}

// inPrivacyMode asks anew, since the owner may just have changed it. Without an answer it assumes the default.
func (p *poller) inPrivacyMode(ctx context.Context) bool {
	account, err := p.bot.Account(ctx)
	return err != nil || !account.CanReadAllGroupMessages
}

// migration reads the notice that a group became a supergroup. Both chats get one.
func migration(m *models.Message) (from, to int64) {
	if m.MigrateToChatID != 0 {
		return m.Chat.ID, m.MigrateToChatID
	}
	return m.MigrateFromChatID, m.Chat.ID
}
