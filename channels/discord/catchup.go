package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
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

type recipient struct {
	ID snowflake `json:"recipient_id"`
}

// sweepDirects starts the catch-up of everyone who is let in or has written before. Discord
// does not list a bot's direct channels.
func (r *receiver) sweepDirects(ctx context.Context, conn *connection) {
	var people []snowflake
	err := persist(ctx, func() error {
		senders, err := r.in.Senders(ctx)
		for _, sender := range senders {
			if person, err := parseSnowflake(sender); err == nil {
				people = append(people, person)
			}
		}
		return err
	})
	if err != nil {
		return
	}
	pace := rate.NewLimiter(10, 10)
	others := r.directory.allDirects()
	for _, person := range people {
		delete(others, person)
	}
	for _, person := range slices.AppendSeq(people, maps.Keys(others)) {
		if pace.Wait(ctx) != nil {
			return
		}
		r.enqueue(person, func(p *progress) { _ = r.catchUpDirect(ctx, conn, p, person) })
	}
}

// catchUpDirect reads one person's missed direct messages, once for each connection.
func (r *receiver) catchUpDirect(ctx context.Context, conn *connection, p *progress, person snowflake) error {
	if p.caughtUp == conn {
		return nil
	}
	p.found = map[snowflake]bool{}
	chat := r.directory.direct(person)
	if chat == 0 {
		err := r.insist(ctx, func() error {
			opened, err := decode[channel](submit(ctx, r.bot.rest, http.MethodPost, "users/@me/channels", recipient{person}))
			chat = opened.ID
			return err
		})
		if err != nil || chat == 0 {
			return err
		}
		r.directory.addDirect(person, chat)
	}
	cursor := directCursor(person, chat)
	after := max(r.cursors.get(startCursor), r.cursors.get(cursor))
	if err := r.catchUpEdits(ctx, person, chat); err != nil {
		return err
	}
	if err := r.catchUpChannel(ctx, p, r.reader(0), channel{ID: chat}, cursor, after); err != nil {
		return err
	}
	p.caughtUp = conn
	return nil
}

// catchUpEdits finds missed edits in the latest page of a direct channel. A message that has
// yet to be accepted needs none, since history gives it as it now stands.
func (r *receiver) catchUpEdits(ctx context.Context, person, chat snowflake) error {
	accepted := r.cursors.get(directCursor(person, chat))
	if accepted == 0 {
		return nil
	}
	var page []message
	if err := fetch(ctx, r, fmt.Sprintf("channels/%s/messages?limit=%d", chat, pageSize), &page); err != nil {
		return err
	}
	reader, since := r.reader(0), max(r.cursors.get(startCursor), r.cursors.get(editCursor(person)))
	page = slices.DeleteFunc(page, func(m message) bool { return snowflakeAt(m.Edited) <= since || !reader.addressed(m) })
	if len(page) == 0 {
		return nil
	}
	slices.SortFunc(page, func(a, b message) int { return a.Edited.Compare(b.Edited) })
	var edits []channels.Message
	for _, m := range page {
		if m.ID <= accepted {
			edits = append(edits, reader.convertEdit(m, channel{ID: chat}.address()))
		}
	}
	return r.store(ctx, edits, editCursor(person), snowflakeAt(page[len(page)-1].Edited))
}

// catchUpServer reads each channel and thread that has a message newer than its cursor.
func (r *receiver) catchUpServer(ctx context.Context, conn *connection, p *progress, g guild) error {
	p.found = map[snowflake]bool{}
	since := max(r.cursors.get(startCursor), r.cursors.get(serverCursor(g.ID)), snowflakeAt(g.Joined))
	chats := slices.Concat(g.Channels, g.Threads)
	if r.bot.rest.transport.now().Sub(since.time()) > soonestArchive {
		for _, parent := range g.Channels {
			archived, err := r.archivedThreads(ctx, parent, since)
			if err != nil {
				return err
			}
			chats = append(chats, archived...)
		}
	}
	for _, chat := range chats {
		cursor := channelCursor(chat.ID)
		after := max(since, r.cursors.get(cursor))
		if chat.LastMessage <= after || chat.isForum() {
			continue
		}
		if err := r.catchUpChannel(ctx, p, r.reader(g.ID), chat, cursor, after); err != nil {
			return err
		}
	}
	p.caughtUp = conn
	return r.checkpoint(ctx, g.ID, conn.began)
}

func (r *receiver) catchUpChannel(ctx context.Context, p *progress, reader reader, chat channel, cursor string, after snowflake) error {
	for {
		var page []message
		path := fmt.Sprintf("channels/%s/messages?limit=%d&after=%s", chat.ID, pageSize, after)
		if err := fetch(ctx, r, path, &page); err != nil {
			return err
		}
		slices.SortFunc(page, func(a, b message) int { return cmp.Compare(a.ID, b.ID) })
		var missed []channels.Message
		for _, m := range page {
			after = m.ID
			if reader.addressed(m) {
				missed = append(missed, reader.convert(m, chat.address()))
				p.found[m.ID] = true
			}
		}
		more := len(page) == pageSize
		if len(missed) > 0 || more {
			if err := r.store(ctx, missed, cursor, after); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}

// archivedThreads lists a channel's threads that went quiet after since. The gateway announces
// only the active ones.
func (r *receiver) archivedThreads(ctx context.Context, parent channel, since snowflake) ([]channel, error) {
	var found []channel
	// list pages for as long as next names a place to go on from.
	list := func(path string, next func(last channel) string) error {
		for query := ""; ; {
			var page threadPage
			if err := fetch(ctx, r, fmt.Sprintf("channels/%s/%s?limit=%d%s", parent.ID, path, pageSize, query), &page); err != nil {
				return err
			}
			found = append(found, page.Threads...)
			if !page.More || len(page.Threads) == 0 {
				return nil
			}
			before := next(found[len(found)-1])
			if before == "" {
				return nil
			}
			query = "&before=" + url.QueryEscape(before)
		}
	}
	isText := parent.Type == discordgo.ChannelTypeGuildText
	if !isText && !parent.isForum() && parent.Type != discordgo.ChannelTypeGuildNews {
		return nil, nil
	}
	err := list("threads/archived/public", func(last channel) string {
		if last.Thread == nil || last.Thread.Archived.Before(since.time()) {
			return ""
		}
		return last.Thread.Archived.Format(time.RFC3339Nano)
	})
	if err == nil && isText {
		err = list("users/@me/threads/archived/private", func(last channel) string { return last.ID.String() })
	}
	return found, err
}

func (r *receiver) checkpointDue(server snowflake, now time.Time) bool {
	last := max(r.cursors.get(startCursor), r.cursors.get(serverCursor(server)))
	return now.Sub(last.time()) > checkpointEvery+reordering
}

// checkpoint records, now and then, that a server's lane has dealt with all that came by now.
func (r *receiver) checkpoint(ctx context.Context, server snowflake, now time.Time) error {
	if !r.checkpointDue(server, now) {
		return nil
	}
	return r.store(ctx, nil, serverCursor(server), snowflakeAt(now.Add(-reordering)))
}

// insist persists at a read. It takes a refusal, such as that of a channel which the bot may
// not see, to mean that there is nothing to read, and so fails only when ctx ends.
func (r *receiver) insist(ctx context.Context, try func() error) error {
	var over func()
	err := persist(ctx, func() error {
		err := try()
		_, throttled := errors.AsType[*channels.Throttled](err)
		if err != nil && !throttled && !isRefused(err) && ctx.Err() == nil {
			slog.WarnContext(ctx, "discord: messages are waiting for a read that failed", "error", err)
			if over == nil {
				over = r.health.stall()
			}
		}
		return err
	})
	if over != nil {
		over()
	}
	if isRefused(err) {
		return nil
	}
	return err
}

// fetch insists on a GET, and leaves into as it is if that is refused.
func fetch[T incoming](ctx context.Context, r *receiver, path string, into *T) error {
	return r.insist(ctx, func() error {
		value, err := get[T](ctx, r.bot.rest, path)
		if err == nil {
			*into = value
		}
		return err
	})
}
