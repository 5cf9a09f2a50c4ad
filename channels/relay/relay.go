// Package relay stands between the adapters and the agent. It stores what comes in before a
// platform is told, and delivers what goes out in order, at the platform's pace, until it
// is accepted or refused for good.
package relay

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"bridge/channels"
	"bridge/db"
	"bridge/internal/backoff"
	"bridge/internal/text"
	"bridge/work"
)

// Core is the agent, as the relay sees it.
type Core interface {
	// Admit returns the sender and their chat, or nil for a stranger. It may rewrite m.
	Admit(ctx context.Context, tx *db.Tx, channel string, m *channels.Message) (*db.Sender, error)
	// Route takes charge of a message that has just been stored behind the sender's others. It
	// reports whether the core will acknowledge the message itself.
	Route(ctx context.Context, tx *db.Tx, from db.Sender, m channels.Message, stored db.StoreInboundRow) (bool, error)
	// Menu lists the commands for a platform's menu.
	Menu() []channels.Command
}

// Relay serves any number of adapters.
type Relay struct {
	db        *db.DB
	work      *work.Engine
	endpoints map[string]*endpoint
}

// endpoint is the relay's side of one adapter. It is that adapter's Inbox.
type endpoint struct {
	*Relay
	adapter channels.Channel
	core    Core
	name    string
	limits  channels.Limits
	overall *rate.Limiter
	// served is set by Serve. Only such a channel's health is stored.
	served bool

	mu     sync.Mutex
	chats  map[int64]*chatState
	rates  map[string]*chatRate
	health channels.Health
}

// New returns a relay with no adapters.
func New(database *db.DB, engine *work.Engine) *Relay {
	return &Relay{db: database, work: engine, endpoints: map[string]*endpoint{}}
}

const receivePrefix = "receive_"

func sendKind(channel string) work.Kind { return work.Kind("send_" + channel) }

// Attach has this instance deliver for an adapter, and returns the inbox for whoever runs it.
// Like Serve, it must be called before the engine starts.
func (r *Relay) Attach(adapter channels.Channel, core Core) channels.Inbox {
	e := r.newEndpoint(adapter, core)
	r.work.Handle(sendKind(e.name), work.Options{Role: work.Always, ShortDrain: true}, e.deliver)
	return e
}

func (r *Relay) newEndpoint(adapter channels.Channel, core Core) *endpoint {
	limits := adapter.Limits()
	e := &endpoint{
		Relay: r, adapter: adapter, core: core, name: adapter.Name(), limits: limits,
		overall: limiter(limits.Overall), chats: map[int64]*chatState{}, rates: map[string]*chatRate{},
	}
	r.endpoints[e.name] = e
	return e
}

// Serve runs an adapter whenever no other instance does. The instance that runs it also makes all
// of its deliveries, so that rates, and the waits that a platform asks for, are kept in one place.
func (r *Relay) Serve(adapter channels.Channel, core Core) {
	e := r.newEndpoint(adapter, core)
	e.served = true
	r.work.Handle(e.receiver(), work.Options{Role: work.Channels, Continuous: true}, e.receive)
	r.work.Handle(sendKind(e.name), work.Options{Role: work.Channels, ShortDrain: true, OnLeaderOf: e.receiver()}, e.deliver)
}

func (e *endpoint) receiver() work.Kind { return work.Kind(receivePrefix + e.name) }

func (e *endpoint) receive(ctx context.Context, _ *work.Claim) error {
	// Previews are forgotten at the start too, since one may have been on its way when the last run ended.
	e.forgetPreviews()
	defer e.forgetPreviews()
	var menu sync.WaitGroup
	defer menu.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	menu.Go(func() { e.setMenu(ctx) })

	e.Report(channels.Health{State: channels.Connecting})
	if err := e.adapter.Run(ctx, e); err != nil && ctx.Err() == nil {
		e.Report(channels.Health{State: channels.Stopped, Detail: err.Error()})
	}
	return ctx.Err()
}

func (e *endpoint) setMenu(ctx context.Context) {
	menu, ok := e.adapter.(channels.Menu)
	for failures := 1; ok; failures++ {
		err := menu.SetCommands(ctx, e.core.Menu())
		if err == nil || channels.Refusal(err) != nil || backoff.Sleep(ctx, channels.Pause(err, failures)) != nil {
			return
		}
	}
}

// Report implements [channels.Inbox].
func (e *endpoint) Report(health channels.Health) {
	e.mu.Lock()
	known := e.health == health
	e.mu.Unlock()
	if known || !e.served {
		return
	}
	level := slog.LevelInfo
	if health.State == channels.Retrying || health.State == channels.Stopped {
		level = slog.LevelWarn
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if e.db.SaveHealth(ctx, e.name, health.State, health.Detail) == nil {
		e.mu.Lock()
		e.health = health
		e.mu.Unlock()
	}
	if health.State != channels.Connecting {
		slog.Log(ctx, level, "channel", "name", e.name, "state", health.State, "detail", health.Detail)
	}
}

// Health returns the last report of each channel that has been served, and whether any
// instance is running it now.
func (r *Relay) Health(ctx context.Context, q *db.Queries) ([]db.ListHealthRow, error) {
	return q.ListHealth(ctx, receivePrefix)
}

// Has reports whether this instance has a channel's adapter.
func (r *Relay) Has(channel string) bool { return r.endpoints[channel] != nil }

// Limits returns a channel's limits, which are zero if this instance does not have it.
func (r *Relay) Limits(channel string) channels.Limits {
	if e := r.endpoints[channel]; e != nil {
		return e.limits
	}
	return channels.Limits{}
}

var errChannelOff = &channels.Refused{Reason: text.Key("that channel is switched off")}

// Fetch copies an incoming file into dst, from its start, and waits out passing faults for
// about a minute. It stops after limit+1 bytes, and returns how many it wrote.
func (r *Relay) Fetch(ctx context.Context, channel string, file channels.File, dst io.WriterAt, limit int64) (size int64, err error) {
	if file.Ref == "" {
		return file.Bytes(), r.db.CopyFile(ctx, io.NewOffsetWriter(dst, 0), file)
	}
	e := r.endpoints[channel]
	if e == nil {
		return 0, errChannelOff
	}
	err = retryRead(ctx, func() error {
		body, err := e.adapter.Open(ctx, file)
		if err != nil {
			return err
		}
		defer body.Close()
		size, err = io.Copy(io.NewOffsetWriter(dst, 0), io.LimitReader(body, limit+1))
		return err
	})
	return size, err
}

// History returns what a message's History field stands for.
func (r *Relay) History(ctx context.Context, channel, ref string) (quotes []channels.Quote, err error) {
	e := r.endpoints[channel]
	if e == nil {
		return nil, errChannelOff
	}
	if historian, ok := e.adapter.(channels.Historian); ok {
		err = retryRead(ctx, func() error {
			quotes, err = historian.History(ctx, ref)
			return err
		})
	}
	return quotes, err
}

// retryRead tries a read until it works, is refused, or has failed for about a minute.
func retryRead(ctx context.Context, try func() error) error {
	const tries = 20
	for failures := 1; ; failures++ {
		err := try()
		if err == nil || channels.Refusal(err) != nil || failures == tries {
			return err
		}
		if err := backoff.Sleep(ctx, channels.Pause(err, failures)); err != nil {
			return err
		}
	}
}
