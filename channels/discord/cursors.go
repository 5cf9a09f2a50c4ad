package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"bridge/channels"
	"bridge/internal/backoff"
)

// A cursor's value is an id up to which nothing is left to accept. Its name is the bot's id, a
// slash, one of these, and the id of a channel or server. None names a person, as cursors outlast
// /forget: without them, the erased messages would be found in history again.
const (
	startCursor   = "start"    // the first start, before which nothing is answered
	directCursor  = "dm/"      // the messages of a direct channel
	editCursor    = "edit/"    // the edits among them, by their time
	channelCursor = "channel/" // a server's channel or thread
	serverCursor  = "server/"  // all of a server, so that a channel needs no cursor before its first mention
)

// position returns a cursor, or the first start if there is none.
func (r *receiver) position(cursor string) snowflake {
	return max(r.cursors.get(startCursor), r.cursors.get(cursor))
}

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
		return fmt.Errorf("reading the cursors: %w", err)
	}
	for name, value := range stored {
		if name, mine := strings.CutPrefix(name, r.self.ID.String()+"/"); mine {
			id, _ := parseSnowflake(value)
			r.cursors.set(name, id)
		}
	}
	if r.cursors.get(startCursor) != 0 {
		return nil
	}
	if err := r.storeOnce(ctx, startCursor, snowflakeAt(r.bot.rest.transport.now())); err != nil {
		return err
	}
	// The cursor covers a whole millisecond, which must be over before the login.
	return backoff.Sleep(ctx, time.Millisecond)
}

// store hands in messages and raises a cursor, if one is named. Only the end of ctx stops it.
func (r *receiver) store(ctx context.Context, cursor string, to snowflake, messages ...channels.Message) (stored bool) {
	return retry(ctx, func() error { return r.storeOnce(ctx, cursor, to, messages...) }) == nil
}

func (r *receiver) storeOnce(ctx context.Context, cursor string, to snowflake, messages ...channels.Message) error {
	// A job that was cut short has left messages unstored, so no later job may move the cursor past them.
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
		return errors.New("cannot store what was received: " + err.Error())
	}
	if moves {
		r.cursors.set(cursor, to)
	}
	return nil
}
