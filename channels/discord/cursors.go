package discord

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"bridge/channels"
	"bridge/internal/backoff"
	"bridge/internal/text"
)

// A cursor's value is an id up to which nothing is left to accept. Its name is the bot's id, a
// slash, and one of these:
//
//	start              the first start, before which nothing is answered
//	dm/USER/CHANNEL    one person's direct messages
//	edit/USER          the edits among them, by their time
//	channel/CHANNEL    one server channel or thread
//	server/GUILD       all of a server, so that a channel needs no cursor before its first mention
const startCursor = "start"

func directCursor(person, chat snowflake) string { return fmt.Sprintf("dm/%s/%s", person, chat) }
func editCursor(person snowflake) string         { return "edit/" + person.String() }
func channelCursor(chat snowflake) string        { return "channel/" + chat.String() }
func serverCursor(server snowflake) string       { return "server/" + server.String() }

// load reads the cursors, once. On the very first start it stores that moment, before any login.
func (r *receiver) load(ctx context.Context) (err error) {
	if r.cursors.get(startCursor) != 0 {
		return nil
	}
	if r.self, err = r.bot.whoami(ctx); err != nil {
		return err
	}
	stored, err := r.in.Cursors(ctx)
	if err != nil {
		return text.Errorf("reading the cursors: %w", err)
	}
	for name, value := range stored {
		name, mine := strings.CutPrefix(name, r.self.ID.String()+"/")
		id, err := parseSnowflake(value)
		if !mine || err != nil {
			continue
		}
		r.cursors.raise(name, id)
		var person, chat uint64
		if _, err := fmt.Sscanf(name, "dm/%d/%d", &person, &chat); err == nil {
			r.directory.addDirect(snowflake(person), snowflake(chat))
		}
	}
	if r.cursors.get(startCursor) != 0 {
		return nil
	}
	if err := r.storeOnce(ctx, nil, startCursor, snowflakeAt(r.bot.rest.transport.now())); err != nil {
		return err
	}
	// The cursor covers a whole millisecond, which must be over before the login.
	return backoff.Sleep(ctx, time.Millisecond)
}

// store hands in messages and moves a cursor, if one is named. It fails only when ctx ends.
func (r *receiver) store(ctx context.Context, messages []channels.Message, cursor string, to snowflake) error {
	return persist(ctx, func() error { return r.storeOnce(ctx, messages, cursor, to) })
}

func (r *receiver) storeOnce(ctx context.Context, messages []channels.Message, cursor string, to snowflake) error {
	// A job that was cut short leaves a gap, which the next in its lane must not pass.
	if err := ctx.Err(); err != nil {
		return err
	}
	batch := channels.Batch{Messages: messages}
	moves := cursor != "" && to > r.cursors.get(cursor)
	if moves {
		batch.Cursor = channels.Cursor{Name: r.self.ID.String() + "/" + cursor, Value: to.String()}
	}
	if err := r.in.Accept(ctx, batch); err != nil {
		if ctx.Err() == nil {
			slog.WarnContext(ctx, "discord: cannot store what was received", "error", err)
		}
		// The cause is not wrapped, since no failure of the inbox is to be taken as final.
		return text.Errorf("cannot store what was received: %s", err.Error())
	}
	if moves {
		r.cursors.raise(cursor, to)
	}
	return nil
}
