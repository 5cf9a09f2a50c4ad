package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"bridge/channels"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
	"bridge/e2e/fake/inbox"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// world is a bot, its inbox and Discord. User 1 is let in.
type world struct {
	*far.Server
	t   *testing.T
	in  *inbox.Inbox
	bot *Bot
	// stop ends Run and waits for it, and ended gives its result.
	stop  func()
	ended chan error
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	server := far.New(t)
	w := &world{Server: server, t: t, in: inbox.New(server.UserID(1))}
	w.newBot()
	return w
}

// connected is a world whose bot is listening.
func connected(t *testing.T) *world {
	w := newWorld(t)
	w.start()
	return w
}

func (w *world) newBot() {
	w.t.Helper()
	bot, err := New(w.Config())
	w.must(err)
	bot.timing.spacing = 0
	w.bot = bot
}

func (w *world) run() {
	ctx, cancel := context.WithCancel(w.t.Context())
	ended := make(chan error, 1)
	var running sync.WaitGroup
	bot := w.bot
	running.Go(func() { ended <- bot.Run(ctx, w.in) })
	w.ended, w.stop = ended, func() { cancel(); running.Wait() }
	w.t.Cleanup(w.stop)
}

func (w *world) start() {
	w.t.Helper()
	w.run()
	w.WaitConnected(w.t)
}

// whileDown stops the bot, lets things happen, and starts a new one on the same inbox.
func (w *world) whileDown(happen func()) {
	w.t.Helper()
	w.stop()
	happen()
	w.newBot()
	w.start()
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// waitText waits for the message with that text.
func (w *world) waitText(text string) channels.Message {
	w.t.Helper()
	state := w.in.Wait(w.t, func(s inbox.State) bool { return slices.Contains(s.Texts(), text) })
	return state.Messages[slices.Index(state.Texts(), text)]
}

// expectTexts waits for the last of the texts, and checks that the inbox holds just these.
func (w *world) expectTexts(texts ...string) {
	w.t.Helper()
	w.waitText(texts[len(texts)-1])
	equal(w.t, w.in.State().Texts(), texts)
}

func (w *world) direct() channels.Address { return channels.Address{Chat: w.Direct(1)} }

func (w *world) send(to channels.Address, p channels.Part) fake.Message {
	w.t.Helper()
	id, err := w.bot.Send(w.t.Context(), to, p)
	w.must(err)
	chat, err := channelOf(to)
	w.must(err)
	return w.WaitIn(w.t, chat.String(), func(m fake.Message) bool { return m.ID == string(id) })
}

func (w *world) read(file channels.File) string {
	w.t.Helper()
	body, err := w.bot.Open(w.t.Context(), file)
	w.must(err)
	defer body.Close()
	data, err := io.ReadAll(body)
	w.must(err)
	return string(data)
}

func part(text string, buttons ...channels.Button) channels.Part {
	return channels.Part{Text: channels.Text{Rich: text}, Buttons: buttons, Nonce: rand.Text()[:25]}
}

type compared interface {
	~string | ~int | ~bool | []string | []int | []channels.Quote | []far.Command | []fake.File |
		channels.Message | channels.Address | channels.Health
}

func equal[T compared](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func throttledFor(t *testing.T, err error) time.Duration {
	t.Helper()
	throttled, is := errors.AsType[*channels.Throttled](err)
	if !is {
		t.Fatalf("got %v, want to be throttled", err)
	}
	return throttled.Wait
}

func passing(t *testing.T, err error) {
	t.Helper()
	if err == nil || isRefused(err) {
		t.Fatalf("got %v, want an error that is retried", err)
	}
}
