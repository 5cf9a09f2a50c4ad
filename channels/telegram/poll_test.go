package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bridge/channels"
	"bridge/channels/telegram"
	"bridge/e2e/fake"
	faketelegram "bridge/e2e/fake/telegram"
)

// inbox records what an adapter hands in, repeats included.
type inbox struct {
	state    fake.Monitor
	messages []channels.Message
	moves    []string
	reports  []channels.Health
	broken   bool
}

func (in *inbox) Accept(_ context.Context, batch channels.Batch) (err error) {
	in.state.Do(func() {
		if in.broken {
			err = errors.New("the database is down")
		} else {
			in.messages = append(in.messages, batch.Messages...)
		}
	})
	return err
}

func (*inbox) Cursors(context.Context) (map[string]string, error) { return nil, nil }
func (*inbox) Senders(context.Context) ([]string, error)          { return nil, nil }

func (in *inbox) Move(_ context.Context, from, to string) error {
	in.state.Do(func() { in.moves = append(in.moves, fmt.Sprintf("%s to %s after %d", from, to, len(in.messages))) })
	return nil
}

func (in *inbox) Report(h channels.Health) {
	in.state.Do(func() { in.reports = append(in.reports, h) })
}

func (in *inbox) waitHealth(t testing.TB, state channels.State, detail string) {
	t.Helper()
	in.state.Await(t, func() bool {
		n := len(in.reports)
		return n > 0 && in.reports[n-1].State == state && strings.Contains(in.reports[n-1].Detail, detail)
	}, func() string { return fmt.Sprintf("%s %q; reports: %v", state, detail, in.reports) })
}

// rig is an adapter that polls a fake.
type rig struct {
	*faketelegram.Server
	bot  *telegram.Bot
	in   *inbox
	stop func()
}

func newBot(t testing.TB, s *faketelegram.Server) *telegram.Bot {
	t.Helper()
	bot, err := telegram.New(s.Config())
	if err != nil {
		t.Fatal(err)
	}
	return bot
}

func start(t testing.TB, s *faketelegram.Server) rig {
	ctx, cancel := context.WithCancel(t.Context())
	r := rig{Server: s, bot: newBot(t, s), in: &inbox{}}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := r.bot.Run(ctx, r.in); err != nil {
			t.Error(err)
		}
	}()
	r.stop = func() { cancel(); <-done }
	t.Cleanup(r.stop)
	s.WaitConnected(t)
	return r
}

// received returns what has been stored since the last call, once every update is confirmed.
func (r rig) received(t testing.TB) (messages []channels.Message) {
	t.Helper()
	r.WaitConfirmed(t)
	r.in.state.Do(func() { messages, r.in.messages = r.in.messages, nil })
	return messages
}

func (r rig) one(t testing.TB) channels.Message {
	t.Helper()
	messages := r.received(t)
	if len(messages) != 1 {
		t.Fatalf("got %d messages, want one: %+v", len(messages), messages)
	}
	return messages[0]
}

func TestAnUpdateIsConfirmedOnlyOnceItIsStored(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.in.state.Do(func() { r.in.broken = true })
	r.Say(t, 1, "add milk")
	r.in.waitHealth(t, channels.Retrying, "cannot store")
	r.WaitCalls(t, "getUpdates", len(r.Calls("getUpdates"))+1)
	if offset, waiting := r.Confirmed(); offset != 0 || waiting != 1 {
		t.Fatalf("offset %d with %d waiting, though nothing was stored", offset, waiting)
	}
	r.in.state.Do(func() { r.in.broken = false })
	if m := r.one(t); m.Text != "add milk" {
		t.Errorf("got %+v", m)
	}
	r.in.waitHealth(t, channels.Connected, "@"+faketelegram.Username)
}

func TestARepeatAfterARestartHasTheSameKey(t *testing.T) {
	s := faketelegram.New(t)
	s.Say(t, 1, "add milk")
	first := s.HoldResponse("getUpdates")
	before := start(t, s)
	first.Wait(t)
	confirming := s.Hold("getUpdates")
	first.Release()
	confirming.Wait(t)
	before.stop()
	if again := start(t, s).one(t); again.Key != before.in.messages[0].Key {
		t.Errorf("keys %q and %q differ", before.in.messages[0].Key, again.Key)
	}
}

func TestAnotherBotStartsAfresh(t *testing.T) {
	s := faketelegram.New(t)
	old := start(t, s)
	s.Say(t, 1, "one")
	first := old.one(t)
	oldID := send(t, old.bot, first.Address, text("old"))
	old.stop()

	s.SwitchBot()
	r := start(t, s)
	s.Say(t, 1, "two")
	if second := r.one(t); second.Key == first.Key {
		t.Errorf("both bots gave the key %q", first.Key)
	}
	send(t, r.bot, first.Address, text("new"))
	wantRefused(t, r.bot.Edit(t.Context(), first.Address, oldID, text("wrong")))
	wantTexts(t, s.Messages(1), "new")
}

func TestUpdateIDsMayRestartLower(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.Say(t, 1, "before")
	r.one(t)
	held := r.Hold("getUpdates")
	r.SetWebhook(true) // ends the poll that waits, as a week without a network would
	held.Wait(t)
	r.SetWebhook(false)
	r.RestartUpdateIDs(5)
	r.Say(t, 1, "after")
	held.Release()
	if m := r.one(t); m.Text != "after" {
		t.Errorf("got %+v", m)
	}
}

func TestASecondPollerIsReportedAndClears(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.in.waitHealth(t, channels.Connected, "")
	rival := start(t, r.Server)
	r.in.waitHealth(t, channels.Retrying, "another program")
	rival.stop()
	r.Say(t, 1, "hello")
	r.one(t)
	r.in.waitHealth(t, channels.Connected, "")
}

func TestAWebhookIsReportedAndClears(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.SetWebhook(true)
	r.in.waitHealth(t, channels.Retrying, "deleteWebhook")
	r.SetWebhook(false)
	r.in.waitHealth(t, channels.Connected, "")
}

func TestARevokedTokenStopsWithTheFix(t *testing.T) {
	for _, method := range []string{"getMe", "getUpdates"} {
		s := faketelegram.New(t)
		s.Fail(method, 1, faketelegram.Failure{Code: http.StatusUnauthorized})
		in := &inbox{}
		if err := newBot(t, s).Run(t.Context(), in); err == nil || !strings.Contains(err.Error(), "@BotFather") {
			t.Errorf("%s: got %v", method, err)
		}
		in.waitHealth(t, channels.Stopped, "telegram.token")
	}
}

func TestAnOutageAtTheStartIsWaitedOut(t *testing.T) {
	s := faketelegram.New(t)
	s.Fail("getMe", 1, faketelegram.Failure{Code: http.StatusBadGateway})
	s.Say(t, 1, "hello")
	start(t, s).one(t)
}

func TestAnUndecodableUpdateHoldsUpNothing(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.PushMessage(`{"message_id":1,` + inPrivate + `,"text":"x","forward_origin":{}}`)
	r.PushMessage(`[1]`)
	r.PushPress(`{"id":7}`)
	r.Say(t, 1, "next")
	if got := r.received(t); len(got) != 2 || got[0].Unusable == "" || got[0].Text != "" || got[1].Text != "next" {
		t.Errorf("got %+v", got)
	}
}

func TestAMigrationMovesTheChatBetweenItsMessages(t *testing.T) {
	s := faketelegram.New(t)
	group := s.NewGroup()
	before := group.ID()
	group.Post(t, 1, faketelegram.Post{Text: "old", Mention: true})
	group.Migrate(true)
	group.Post(t, 1, faketelegram.Post{Text: "new", Mention: true})
	r := start(t, s)
	got := r.received(t)
	move := before + " to " + group.ID() + " after 1"
	if len(got) != 2 || got[1].Address.Chat != group.ID() || !slices.Equal(r.in.moves, []string{move, move}) {
		t.Errorf("got %+v and moves %q", got, r.in.moves)
	}
}

// BenchmarkUpdateToSend times an echo on loopback, the fake's own work included.
func BenchmarkUpdateToSend(b *testing.B) {
	r := start(b, faketelegram.New(b))
	for n := 1; b.Loop(); n++ {
		r.Say(b, 1, "hello")
		r.in.state.Await(b, func() bool { return len(r.in.messages) == n }, func() string { return "the update" })
		send(b, r.bot, channels.Address{Chat: r.UserID(1)}, channels.Part{Text: r.bot.Render("Hello, **you**.")[0]})
	}
}
