// Package discord is the Discord channel: direct messages, and server channels and threads
// where Bridge is mentioned or replied to.
//
// Events come over the gateway (run.go, connection.go) and wait in queues, one for each direct
// channel and each server, behind the catch-up from history that every connection begins with
// (receiver.go, catchup.go). Everything else is a REST call (rest.go).
package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/config"
	"bridge/internal/text"
)

const (
	channelName = "discord"

	permissionSendVoice = 1 << 46
	permissions         = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
		discordgo.PermissionSendMessagesInThreads | discordgo.PermissionReadMessageHistory |
		discordgo.PermissionAttachFiles | permissionSendVoice
)

// Bot is one Discord bot account.
type Bot struct {
	rest   *client
	timing timing
	// downloads carries no token.
	downloads *http.Client
	self      atomic.Pointer[user]
}

// timing holds the waits that tests shorten.
type timing struct {
	// handshake is how long a new connection may take to become ready.
	handshake time.Duration
	// silence ends a connection. Discord answers a heartbeat about every 41 seconds.
	silence time.Duration
	// spacing is the least time between two logins.
	spacing time.Duration
	// storing is how long an interaction may wait for the database.
	storing time.Duration
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.Acknowledger
	channels.Menu
	channels.Historian
} = (*Bot)(nil)

// New checks the settings. It makes no request.
func New(settings config.Discord) (*Bot, error) {
	token := strings.TrimPrefix(strings.TrimSpace(settings.Token), "Bot ")
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, text.Errorf("discord.token is not a bot token: " + tokenFix)
	}
	root, err := url.Parse(cmp.Or(settings.APIURL, discordgo.EndpointDiscord))
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, text.Errorf("discord.api_url must look like https://discord.com")
	}
	rest := &client{token: token, transport: newTransport(root)}
	rest.session = rest.newSession()
	return &Bot{
		rest:      rest,
		timing:    timing{handshake: 15 * time.Second, silence: 100 * time.Second, spacing: 5 * time.Second, storing: 10 * time.Second},
		downloads: &http.Client{Transport: rest.transport.base, Timeout: 10 * time.Minute},
	}, nil
}

// Name implements [channels.Channel].
func (*Bot) Name() string { return channelName }

// Render implements [channels.Channel].
func (*Bot) Render(markdown string) []channels.Text {
	return markup.Split(markdown, markup.ChatMarkdown, markup.Limits{Text: 2000, RichUnits: 2000})
}

// Limits implements [channels.Channel]. The rates only smooth the flow: Discord states the
// real ones in each response, and they come back as [*channels.Throttled].
func (*Bot) Limits() channels.Limits {
	chat := channels.Rate{Every: time.Second, Burst: 5}
	return channels.Limits{
		Upload:  10 << 20,
		Overall: channels.Rate{Every: 25 * time.Millisecond, Burst: 10},
		Private: chat,
		Group:   chat,
	}
}

// Invite checks the token, and returns the bot's name and the link that adds it to a server.
func (b *Bot) Invite(ctx context.Context) (account, link string, err error) {
	self, err := b.whoami(ctx)
	if err != nil {
		return "", "", err
	}
	app, err := get[object](ctx, b.rest, "applications/@me")
	if err != nil {
		return "", "", err
	}
	const page = "https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d"
	return self.Username, fmt.Sprintf(page, app.ID, int64(permissions)), nil
}

func (b *Bot) whoami(ctx context.Context) (user, error) {
	if self := b.self.Load(); self != nil {
		return *self, nil
	}
	self, err := get[user](ctx, b.rest, "users/@me")
	if err == nil {
		b.self.Store(&self)
	}
	return self, err
}
