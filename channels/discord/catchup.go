package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"

	"bridge/channels"
)

const (
	pageSize = 100
	// reordering bounds how far out of the order of their ids a server's events may come.
	reordering = time.Minute
	// checkpointEvery is the least time between two writes of a server's cursor.
	checkpointEvery = 10 * time.Minute
	// soonestArchive is the shortest quiet spell after which a thread archives itself.
	soonestArchive = time.Hour
)

// catchUpDirects starts the catch-up of everyone who is let in or has written before. Discord
// does not list a bot's direct channels.
func (r *receiver) catchUpDirects(ctx context.Context, conn *connection) {
	var senders []string
	r.retryRead(ctx, func() (err error) {
		senders, err = r.in.Senders(ctx)
		return err
	})
	pace := rate.NewLimiter(10, 10)
	catchUp := func(chat snowflake) {
		if chat != 0 {
			r.queues.add(chat, func(q *queue) { r.catchUpDirect(ctx, conn, q, chat) })
		}
	}
	for _, sender := range senders {
		if person, err := parseSnowflake(sender); err == nil && pace.Wait(ctx) == nil {
			r.queues.running.Go(func() { catchUp(r.directChannelOf(ctx, person)) })
		}
	}
	for name := range r.cursors.snapshot() {
		if chat, err := parseSnowflake(strings.TrimPrefix(name, directCursor)); err == nil && pace.Wait(ctx) == nil {
			catchUp(chat)
		}
	}
}

// directChannelOf returns a person's direct channel, or zero if Discord opens none.
func (r *receiver) directChannelOf(ctx context.Context, person snowflake) snowflake {
	if r.directChannels.get(person) == 0 {
		r.retryRead(ctx, func() error {
			opened, err := decode[object](submit(ctx, r.bot.rest, http.MethodPost, "users/@me/channels", recipient{person}))
			r.directChannels.set(person, opened.ID)
			return err
		})
	}
	return r.directChannels.get(person)
}

// catchUpDirect reads what a direct channel has missed, once for each connection.
func (r *receiver) catchUpDirect(ctx context.Context, conn *connection, q *queue, chat snowflake) {
	if q.caughtUp != conn {
		q.caughtUp, q.found = conn, map[snowflake]bool{}
		r.catchUpEdits(ctx, channel{ID: chat})
		cursor := directCursor + chat.String()
		r.catchUpChannel(ctx, q, r.reader(0), channel{ID: chat}, cursor, r.position(cursor))
	}
}

// catchUpEdits finds missed edits in the latest page of a direct channel. A message that has
// yet to be accepted needs none, since history gives it as it now stands.
func (r *receiver) catchUpEdits(ctx context.Context, chat channel) {
	accepted := r.cursors.get(directCursor + chat.ID.String())
	cursor := editCursor + chat.ID.String()
	if accepted == 0 {
		return
	}
	page := fetch[[]message](ctx, r, fmt.Sprintf("channels/%s/messages?limit=%d", chat.ID, pageSize))
	page = slices.DeleteFunc(page, func(m message) bool { return snowflakeAt(m.Edited) <= r.position(cursor) || !r.reader(0).addressed(m) })
	if len(page) == 0 {
		return
	}
	slices.SortFunc(page, func(a, b message) int { return a.Edited.Compare(b.Edited) })
	var edits []channels.Message
	for _, m := range page {
		if m.ID <= accepted {
			edits = append(edits, r.reader(0).convertEdit(m, chat.address()))
		}
	}
	r.store(ctx, cursor, snowflakeAt(page[len(page)-1].Edited), edits...)
}

// catchUpServer reads each channel and thread that has a message newer than its cursor.
func (r *receiver) catchUpServer(ctx context.Context, conn *connection, q *queue, g guild) {
	q.caughtUp, q.found = conn, map[snowflake]bool{}
	since := max(r.position(serverCursor+g.ID.String()), snowflakeAt(g.Joined))
	chats := slices.Concat(g.Channels, g.Threads)
	if r.bot.rest.transport.now().Sub(since.time()) > soonestArchive {
		for _, parent := range g.Channels {
			chats = append(chats, r.archivedThreads(ctx, parent, since)...)
		}
	}
	for _, chat := range chats {
		cursor := channelCursor + chat.ID.String()
		if after := max(since, r.position(cursor)); chat.LastMessage > after && !chat.isForum() {
			r.catchUpChannel(ctx, q, r.reader(g.ID), chat, cursor, after)
		}
	}
	r.checkpoint(ctx, g.ID, conn.began)
}

func (r *receiver) catchUpChannel(ctx context.Context, q *queue, reader reader, chat channel, cursor string, after snowflake) {
	for more := true; more; {
		page := fetch[[]message](ctx, r, fmt.Sprintf("channels/%s/messages?limit=%d&after=%s", chat.ID, pageSize, after))
		slices.SortFunc(page, func(a, b message) int { return cmp.Compare(a.ID, b.ID) })
		var missed []channels.Message
		for _, m := range page {
			after = m.ID
			if reader.addressed(m) {
				missed = append(missed, reader.convert(m, chat.address()))
				q.found[m.ID] = true
			}
		}
		more = len(page) == pageSize
		if more || len(missed) > 0 {
			r.store(ctx, cursor, after, missed...)
		}
	}
}

// archivedThreads lists a channel's threads that went quiet after since. The gateway announces
// only the active ones.
func (r *receiver) archivedThreads(ctx context.Context, parent channel, since snowflake) (found []channel) {
	// list fetches pages for as long as next returns a place to go on from.
	list := func(path string, next func(last channel) string) {
		for query := ""; ; {
			page := fetch[threadPage](ctx, r, fmt.Sprintf("channels/%s/%s?limit=%d%s", parent.ID, path, pageSize, query))
			found = append(found, page.Threads...)
			if !page.More || len(page.Threads) == 0 || next(found[len(found)-1]) == "" {
				return
			}
			query = "&before=" + url.QueryEscape(next(found[len(found)-1]))
		}
	}
	isText := parent.Type == discordgo.ChannelTypeGuildText
	if isText || parent.isForum() || parent.Type == discordgo.ChannelTypeGuildNews {
		list("threads/archived/public", func(last channel) string {
			if last.Thread.Archived.Before(since.time()) {
				return ""
			}
			return last.Thread.Archived.Format(time.RFC3339Nano)
		})
	}
	if isText {
		list("users/@me/threads/archived/private", func(last channel) string { return last.ID.String() })
	}
	return found
}

func (r *receiver) checkpointDue(server snowflake, now time.Time) bool {
	return now.Sub(r.position(serverCursor+server.String()).time()) > checkpointEvery+reordering
}

// checkpoint records, now and then, that a server's queue has dealt with all that came by now.
func (r *receiver) checkpoint(ctx context.Context, server snowflake, now time.Time) {
	if r.checkpointDue(server, now) {
		r.store(ctx, serverCursor+server.String(), snowflakeAt(now.Add(-reordering)))
	}
}

// retryRead retries a read until it works, and reports the wait. A refusal, such as that of a channel which the bot may not see,
// means that there is nothing to read.
func (r *receiver) retryRead(ctx context.Context, try func() error) {
	stalled := false
	_ = retry(ctx, func() error {
		err := try()
		_, throttled := errors.AsType[*channels.Throttled](err)
		if err != nil && !throttled && !isRefused(err) && ctx.Err() == nil {
			slog.WarnContext(ctx, "discord: messages are waiting for a read that failed", "error", err)
			if !stalled {
				stalled = true
				r.report(func() { r.stalled++ })
			}
		}
		return err
	})
	if stalled {
		r.report(func() { r.stalled-- })
	}
}

// fetch makes a GET with retryRead. It returns the zero value if that is refused, or Run is ending.
func fetch[T any](ctx context.Context, r *receiver, path string) (value T) {
	r.retryRead(ctx, func() (err error) {
		value, err = get[T](ctx, r.bot.rest, path)
		return err
	})
	return value
}
