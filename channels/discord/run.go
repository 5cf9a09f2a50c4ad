package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"bridge/channels"
	"bridge/internal/backoff"
	"bridge/internal/text"
)

var errOutdated = text.Errorf("this way of connecting is no longer served by Discord: update Bridge")

// fatalCloses holds the gateway's close codes after which connecting again cannot help.
var fatalCloses = map[int]error{
	4004: errToken,
	4010: errOutdated,
	4011: text.Errorf("the bot is in too many servers for one connection: give Bridge a bot of its own"),
	4012: errOutdated,
	4013: errOutdated,
	4014: text.Errorf("the bot may not read messages: turn on Message Content Intent, under Privileged Gateway Intents " +
		"on the Bot page at https://discord.com/developers/applications, and restart Bridge"),
}

// Run implements [channels.Channel]. Every connection is a new session followed by a catch-up
// from history, so a dropped connection and a restart recover in the same way.
func (b *Bot) Run(ctx context.Context, in channels.Inbox) error {
	ctx, cancel := context.WithCancel(ctx)
	r := &receiver{bot: b, in: in, queues: queues{all: map[snowflake]*queue{}}}
	defer r.queues.running.Wait()
	defer cancel()

	var lastLogin time.Time
	for failures := 1; ; failures++ {
		err := b.prepare(ctx, r, lastLogin)
		if err == nil {
			lastLogin = time.Now()
			var wasReady bool
			if wasReady, err = b.listen(ctx, r.handler(ctx)); wasReady {
				failures = 1
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if closed, is := errors.AsType[*websocket.CloseError](err); is && fatalCloses[closed.Code] != nil {
			return fatalCloses[closed.Code]
		}
		if errors.Is(err, errToken) {
			return errToken
		}
		err = b.rest.classify(err)
		slog.InfoContext(ctx, "discord: connecting again", "cause", err)
		r.reportGateway(channels.Retrying, err.Error())
		if backoff.Sleep(ctx, channels.Pause(err, failures)) != nil {
			return nil
		}
	}
}

// prepare returns once a login is both safe and possible.
func (b *Bot) prepare(ctx context.Context, r *receiver, lastLogin time.Time) error {
	info, err := get[discordgo.GatewayBotResponse](ctx, b.rest, "gateway/bot")
	if err != nil {
		return err
	}
	if err := r.load(ctx); err != nil {
		return err
	}
	logins := info.SessionStartLimit
	wait := loginWait(logins)
	if wait > 0 {
		r.reportGateway(channels.Retrying, fmt.Sprintf(
			"only %d of the day's %d logins are left, so the next waits %s; look for a crash loop, or another program with this token",
			logins.Remaining, logins.Total, wait.Round(time.Second)))
	}
	return backoff.Sleep(ctx, max(wait, b.timing.spacing-time.Since(lastLogin)))
}

// loginWait gives the first half of the day's logins freely, and spreads the rest over the time left. Discord
// resets the token of a bot that goes past them. Since Discord does the counting, the count outlasts a crash.
func loginWait(l discordgo.SessionInformation) time.Duration {
	if l.Remaining >= l.Total/2 {
		return 0
	}
	// One attempt can cost two logins: see [socket.Write].
	const reserve, cost = 10, 2
	attempts := max((l.Remaining-reserve)/cost, 1)
	return time.Duration(l.ResetAfter) * time.Millisecond / time.Duration(attempts)
}
