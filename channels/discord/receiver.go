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
	"bridge/internal/text"
)

// receiver turns gateway events into accepted messages, for the length of one Run. Its lanes
// outlast a connection, so what is waiting for the database is not dropped with it.
//
// Its jobs return no errors: they try until they succeed or Run ends. From then on nothing is
// stored, so the cursors stay where they were, and the next start finds the messages in history.
type receiver struct {
	bot     *Bot
	in      channels.Inbox
	self    user
	lanes   lanes
	cursors table[string, snowflake]
	// directs holds the direct channel of each person who is let in, roles the role that Discord
	// made for the bot in each server, and addresses the channels and threads there.
	directs, roles table[snowflake, snowflake]
	addresses      table[snowflake, channels.Address]

	mu      sync.Mutex
	gateway channels.Health
	// stalled counts the reads that keep failing, behind which messages wait.
	stalled int
}

// connection stands for one gateway session.
type connection struct {
	// began is a time before the login, by Discord's clock.
	began time.Time
}

// report makes a change to gateway or stalled, and tells the inbox of the outcome.
func (r *receiver) report(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	now := r.gateway
	if now.State == channels.Connected && r.stalled > 0 {
		now.State = channels.Retrying
		now.Detail = text.Key("some messages are waiting, because Discord fails to give a chat's history; the log has the cause")
	}
	r.in.Report(now)
}

func (r *receiver) reportGateway(state channels.State, detail string) {
	r.report(func() { r.gateway = channels.Health{State: state, Detail: detail} })
}

// handler takes the events of a new connection. It waits for neither Discord nor the database.
func (r *receiver) handler(ctx context.Context) func(*discordgo.Event) {
	conn := &connection{began: r.bot.rest.transport.now()}
	return func(event *discordgo.Event) {
		switch event.Type {
		case "READY":
			r.reportGateway(channels.Connected, r.self.Username)
			r.lanes.running.Go(func() { r.sweepDirects(ctx, conn) })
		case "GUILD_CREATE":
			read(event, func(g guild) { r.onServer(ctx, conn, g) })
		case "GUILD_ROLE_CREATE":
			read(event, func(e roleEvent) { r.onRole(e.Guild, e.Role) })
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
	for _, role := range g.Roles {
		r.onRole(g.ID, role)
	}
	for _, chat := range slices.Concat(g.Channels, g.Threads) {
		r.addresses.set(chat.ID, chat.address())
	}
	r.lanes.add(g.ID, func(l *lane) { r.catchUpServer(ctx, conn, l, g) })
}

func (r *receiver) onRole(server snowflake, role role) {
	if role.Tags.Bot == r.self.ID {
		r.roles.set(server, role.ID)
	}
}

func (r *receiver) onMessage(ctx context.Context, conn *connection, m message) {
	if !r.reader(m.Guild).addressed(m) {
		if m.Guild != 0 && r.checkpointDue(m.Guild, m.ID.time()) {
			r.lanes.add(m.Guild, func(l *lane) {
				if l.caughtUp == conn {
					r.checkpoint(ctx, m.Guild, m.ID.time())
				}
			})
		}
		return
	}
	// A message must not overtake the /new before it.
	interactions := r.lanes.add(m.Author.ID, func(*lane) {})
	r.lanes.add(cmp.Or(m.Guild, m.Channel), func(l *lane) {
		<-interactions
		cursor := "" // A server may have yet to be announced, and its catch-up needs the gap.
		if m.Guild == 0 {
			r.catchUpDirect(ctx, conn, l, m.Channel)
			cursor = directCursor + m.Channel.String()
		} else if l.caughtUp == conn {
			cursor = channelCursor + m.Channel.String()
		}
		if !l.found[m.ID] {
			r.store(ctx, cursor, m.ID, r.reader(m.Guild).convert(m, r.addressOf(ctx, m)))
		}
	})
}

// onEdit has an edit follow the original in its lane.
func (r *receiver) onEdit(ctx context.Context, conn *connection, m message) {
	// An embed that unfurls is an update too, but sets no time.
	if m.Edited.IsZero() || !r.reader(m.Guild).addressed(m) {
		return
	}
	r.lanes.add(cmp.Or(m.Guild, m.Channel), func(l *lane) {
		cursor := ""
		if m.Guild == 0 {
			r.catchUpDirect(ctx, conn, l, m.Channel)
			cursor = editCursor + m.Channel.String()
		}
		r.store(ctx, cursor, snowflakeAt(m.Edited), r.reader(m.Guild).convertEdit(m, r.addressOf(ctx, m)))
	})
}

// addressOf asks Discord about a server channel that is new, since a message does not say
// whether it is in a thread.
func (r *receiver) addressOf(ctx context.Context, m message) channels.Address {
	if known := r.addresses.get(m.Channel); known.Chat != "" {
		return known
	}
	var chat channel
	if m.Guild != 0 {
		chat = fetch[channel](ctx, r, "channels/"+m.Channel.String())
	}
	chat.ID = m.Channel
	r.addresses.set(chat.ID, chat.address())
	return chat.address()
}

func (r *receiver) reader(server snowflake) reader {
	return reader{self: r.self.ID, role: r.roles.get(server), group: server != 0}
}
