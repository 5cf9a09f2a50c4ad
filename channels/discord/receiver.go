package discord

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
)

// receiver turns gateway events into accepted messages, for the length of one Run. Its lanes
// outlast a connection, so what is waiting for the database is not dropped with it.
//
// A job in a lane fails only because Run is ending. It then leaves its cursor where it was,
// and the next start finds the messages in history.
type receiver struct {
	bot       *Bot
	in        channels.Inbox
	health    health
	self      user
	lanes     lanes
	cursors   marks[string]
	directory *directory

	mu sync.Mutex
	// progress is kept by the owner of a lane, and each entry is used by that lane alone.
	progress map[snowflake]*progress
}

// progress is how far a lane has come.
type progress struct {
	// caughtUp is the latest connection whose catch-up is done.
	caughtUp *connection
	// found holds what that catch-up accepted, which may yet arrive live as well.
	found map[snowflake]bool
}

// connection stands for one gateway session.
type connection struct {
	// began is a time before the login, by Discord's clock.
	began time.Time
}

func newReceiver(bot *Bot, in channels.Inbox) *receiver {
	return &receiver{
		bot:       bot,
		in:        in,
		health:    health{in: in},
		lanes:     lanes{waiting: map[lane][]func(){}},
		directory: newDirectory(),
		progress:  map[snowflake]*progress{},
	}
}

// enqueue adds a job to the lane of a server or of a person's direct messages.
func (r *receiver) enqueue(owner snowflake, job func(*progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.progress[owner]
	if p == nil {
		p = &progress{}
		r.progress[owner] = p
	}
	r.lanes.add(lane{owner: owner}, func() { job(p) })
}

// handler takes the events of a new connection. It waits for neither Discord nor the database.
func (r *receiver) handler(ctx context.Context) func(*discordgo.Event) {
	conn := &connection{began: r.bot.rest.transport.now()}
	return func(event *discordgo.Event) {
		switch event.Type {
		case "READY":
			r.health.set(channels.Connected, r.self.Username)
			r.lanes.aside(func() { r.sweepDirects(ctx, conn) })
		case "GUILD_CREATE":
			read(event, func(g guild) { r.onServer(ctx, conn, g) })
		case "GUILD_ROLE_CREATE":
			read(event, func(e roleEvent) { r.directory.addRoles(e.Guild, r.self.ID, e.Role) })
		case "MESSAGE_CREATE":
			read(event, func(m message) { r.onMessage(ctx, conn, m) })
		case "MESSAGE_UPDATE":
			read(event, func(m message) { r.onEdit(ctx, conn, m) })
		case "INTERACTION_CREATE":
			read(event, func(i interaction) { r.onInteraction(ctx, i) })
		}
	}
}

func read[T incoming](event *discordgo.Event, use func(T)) {
	value, err := decode[T](event.RawData, nil)
	if err != nil {
		slog.Warn("discord: skipped an event", "type", event.Type, "error", err)
		return
	}
	use(value)
}

func (r *receiver) onServer(ctx context.Context, conn *connection, g guild) {
	if g.Unavailable {
		return
	}
	r.directory.addRoles(g.ID, r.self.ID, g.Roles...)
	r.directory.addChannels(slices.Concat(g.Channels, g.Threads)...)
	r.enqueue(g.ID, func(p *progress) { _ = r.catchUpServer(ctx, conn, p, g) })
}

func (r *receiver) onMessage(ctx context.Context, conn *connection, m message) {
	switch addressed := r.reader(m.Guild).addressed(m); {
	case m.Guild == 0 && addressed:
		r.directory.addDirect(m.Author.ID, m.Channel)
		interactions := r.afterInteractions(m.Author.ID)
		r.enqueue(m.Author.ID, func(p *progress) {
			<-interactions
			if r.catchUpDirect(ctx, conn, p, m.Author.ID) == nil {
				_ = r.acceptLive(ctx, p, m, directCursor(m.Author.ID, m.Channel))
			}
		})
	case m.Guild != 0 && addressed:
		interactions := r.afterInteractions(m.Author.ID)
		r.enqueue(m.Guild, func(p *progress) {
			<-interactions
			cursor := channelCursor(m.Channel)
			if p.caughtUp != conn {
				cursor = "" // The server has yet to be announced, and its catch-up needs the gap.
			}
			_ = r.acceptLive(ctx, p, m, cursor)
		})
	case m.Guild != 0 && r.checkpointDue(m.Guild, m.ID.time()):
		r.enqueue(m.Guild, func(p *progress) {
			if p.caughtUp == conn {
				_ = r.checkpoint(ctx, m.Guild, m.ID.time())
			}
		})
	}
}

// onEdit has an edit follow the original in its lane.
func (r *receiver) onEdit(ctx context.Context, conn *connection, m message) {
	// An embed that unfurls is an update too, but sets no time.
	if m.Edited.IsZero() || !r.reader(m.Guild).addressed(m) {
		return
	}
	var cursor string
	if m.Guild == 0 {
		r.directory.addDirect(m.Author.ID, m.Channel)
		cursor = editCursor(m.Author.ID)
	}
	r.enqueue(cmp.Or(m.Guild, m.Author.ID), func(p *progress) {
		if m.Guild == 0 && r.catchUpDirect(ctx, conn, p, m.Author.ID) != nil {
			return
		}
		if address, err := r.addressOf(ctx, m.Guild, m.Channel); err == nil {
			_ = r.store(ctx, []channels.Message{r.reader(m.Guild).convertEdit(m, address)}, cursor, snowflakeAt(m.Edited))
		}
	})
}

func (r *receiver) acceptLive(ctx context.Context, p *progress, m message, cursor string) error {
	if p.found[m.ID] {
		delete(p.found, m.ID)
		return nil
	}
	address, err := r.addressOf(ctx, m.Guild, m.Channel)
	if err != nil {
		return err
	}
	return r.store(ctx, []channels.Message{r.reader(m.Guild).convert(m, address)}, cursor, m.ID)
}

// addressOf asks Discord about a server channel that is new, since a message does not say
// whether it is in a thread.
func (r *receiver) addressOf(ctx context.Context, server, chat snowflake) (channels.Address, error) {
	if address, known := r.directory.address(chat); known {
		return address, nil
	}
	found := channel{ID: chat}
	if server != 0 {
		if err := fetch(ctx, r, "channels/"+chat.String(), &found); err != nil {
			return channels.Address{}, err
		}
		r.directory.addChannels(found)
	}
	return found.address(), nil
}

func (r *receiver) reader(server snowflake) reader {
	return reader{self: r.self.ID, role: r.directory.role(server), group: server != 0}
}
