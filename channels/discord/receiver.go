package discord

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/internal/text"
)

// receiver turns gateway events into accepted messages, for the length of one Run. Its queues
// outlast a connection, so what is waiting for the database is not dropped with it.
//
// Its jobs return no errors: they try until they succeed or Run ends. From then on nothing is
// stored, so the cursors stay where they were, and the next start finds the messages in history.
type receiver struct {
	bot     *Bot
	in      channels.Inbox
	self    user
	queues  queues
	cursors sharedMap[string, snowflake]
	// directChannels holds the direct channel of each person who is let in, roles the role that Discord
	// made for the bot in each server, and addresses the channels and threads there.
	directChannels, roles sharedMap[snowflake, snowflake]
	addresses             sharedMap[snowflake, channels.Address]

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

// report makes a change to gateway or stalled, and tells the inbox the resulting health.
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
			r.queues.running.Go(func() { r.catchUpDirects(ctx, conn) })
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

func read[T any](event *discordgo.Event, use func(T)) {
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
	r.queues.add(g.ID, func(q *queue) { r.catchUpServer(ctx, conn, q, g) })
}

func (r *receiver) onRole(server snowflake, role role) {
	if role.Tags.Bot == r.self.ID {
		r.roles.set(server, role.ID)
	}
}

func (r *receiver) onMessage(ctx context.Context, conn *connection, m message) {
	if !r.reader(m.Guild).addressed(m) {
		if m.Guild != 0 && r.checkpointDue(m.Guild, m.ID.time()) {
			r.queues.add(m.Guild, func(q *queue) {
				if q.caughtUp == conn {
					r.checkpoint(ctx, m.Guild, m.ID.time())
				}
			})
		}
		return
	}
	// A message must not overtake the /new before it.
	interactions := r.queues.add(m.Author.ID, func(*queue) {})
	r.queues.add(cmp.Or(m.Guild, m.Channel), func(q *queue) {
		<-interactions
		// A server's cursor must not move before its catch-up, which would then skip the missed messages.
		cursor := ""
		if m.Guild == 0 {
			r.catchUpDirect(ctx, conn, q, m.Channel)
			cursor = directCursor + m.Channel.String()
		} else if q.caughtUp == conn {
			cursor = channelCursor + m.Channel.String()
		}
		if !q.found[m.ID] {
			r.store(ctx, cursor, m.ID, r.reader(m.Guild).convert(m, r.addressOf(ctx, m)))
		}
	})
}

// onEdit queues an edit behind the original message.
func (r *receiver) onEdit(ctx context.Context, conn *connection, m message) {
	// An embed that unfurls is an update too, but sets no time.
	if m.Edited.IsZero() || !r.reader(m.Guild).addressed(m) {
		return
	}
	r.queues.add(cmp.Or(m.Guild, m.Channel), func(q *queue) {
		cursor := ""
		if m.Guild == 0 {
			r.catchUpDirect(ctx, conn, q, m.Channel)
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

// queues runs jobs in order within a queue, and queues side by side. There is a queue for the
// messages of each server and of each direct channel, and for the interactions of each person.
type queues struct {
	mu      sync.Mutex
	all     map[snowflake]*queue
	running sync.WaitGroup
}

type queue struct {
	// done closes when the last job so far has run.
	done chan struct{}

	// Only the queue's jobs use these. caughtUp is the latest connection whose catch-up is done, and
	// found holds the messages that it accepted, which the gateway may still deliver too.
	caughtUp *connection
	found    map[snowflake]bool
}

// add appends a job to an owner's queue, and never blocks. The channel that it returns closes once the job has run.
func (q *queues) add(owner snowflake, job func(*queue)) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.all[owner] == nil {
		q.all[owner] = &queue{}
	}
	target := q.all[owner]
	previous, done := target.done, make(chan struct{})
	target.done = done
	q.running.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		job(target)
	})
	return done
}

// sharedMap is a map that queues share. The zero value is ready.
type sharedMap[K, V comparable] struct {
	mu     sync.Mutex
	values map[K]V
}

func (t *sharedMap[K, V]) get(key K) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.values[key]
}

func (t *sharedMap[K, V]) set(key K, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[K]V{}
	}
	t.values[key] = value
}

func (t *sharedMap[K, V]) snapshot() map[K]V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.values)
}
