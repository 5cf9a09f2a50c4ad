package discord

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bridge/channels"
	far "bridge/e2e/fake/discord"
	"bridge/e2e/fake/inbox"
)

func TestDirectMessageSentWhileDownIsFoundOnce(t *testing.T) {
	w := connected(t)
	var id string
	w.whileDown(func() { id = w.Post(t, far.Post{User: 1, Text: "missed"}) })
	equal(t, w.waitText("missed").Key, id)
	w.whileDown(func() {})
	w.Say(t, 1, "next")
	w.expectTexts("missed", "next")
	equal(t, w.in.State().Repeats, 0)
}

func TestFirstStartAnswersNoOldHistory(t *testing.T) {
	for _, skew := range []time.Duration{0, time.Hour, -time.Hour} {
		t.Run(fmt.Sprint("clock off by ", skew), func(t *testing.T) {
			w := newWorld(t)
			w.Advance(skew - 5*time.Second)
			w.Say(t, 1, "old")
			w.Mention(t, 1, far.General, "old")
			w.Advance(5 * time.Second)
			w.start()
			w.whileDown(func() { w.Advance(time.Second); w.Say(t, 1, "new") })
			w.waitText("new")
			w.Mention(t, 1, far.General, "newer")
			w.expectTexts("new", "newer")
		})
	}
}

func TestAnotherBotsCursorsAreIgnored(t *testing.T) {
	w := newWorld(t)
	w.must(w.in.Accept(t.Context(), channels.Batch{Cursor: channels.Cursor{Name: "7/start", Value: "1"}}))
	w.Say(t, 1, "old")
	w.start()
	w.Say(t, 1, "new")
	w.expectTexts("new")
}

func TestCatchUpCoversKnownDirectChannelsOfOthers(t *testing.T) {
	w := connected(t)
	w.Say(t, 2, "hello")
	w.waitText("hello")
	w.whileDown(func() { w.Say(t, 2, "/link CODE") })
	w.expectTexts("hello", "/link CODE")
}

func TestCursorsNameNoPerson(t *testing.T) {
	w := connected(t)
	w.Say(t, 1, "helo")
	w.waitText("helo")
	w.Advance(time.Second)
	w.EditLast(t, 1, "hello")
	w.waitText("hello")
	cursors, err := w.in.Cursors(t.Context())
	w.must(err)
	equal(t, len(cursors), 3)
	equal(t, strings.Contains(fmt.Sprint(cursors), w.UserID(1)), false)
}

func TestCatchUpCoversChannelsAndThreadsNeverSeen(t *testing.T) {
	w := connected(t)
	want := map[string]channels.Address{}
	w.whileDown(func() {
		w.Advance(time.Second)
		hidden, fresh := w.NewChannel(), w.NewChannel()
		w.Deny(hidden, far.View)
		w.SayIn(t, 2, hidden, "out of sight")
		want["channel"] = channels.Address{Chat: fresh}
		want["thread"] = channels.Address{Chat: fresh, Thread: w.NewThread(fresh, "")}
		want["archived"] = channels.Address{Chat: fresh, Thread: w.NewThread(fresh, "")}
		want["private"] = channels.Address{Chat: fresh, Thread: w.NewPrivateThread(fresh)}
		for text, address := range want {
			chat, _ := channelOf(address)
			w.SayIn(t, 1, chat.String(), "<@&"+far.RoleID+"> "+text)
			w.SayIn(t, 2, chat.String(), "chatter")
		}
		w.Advance(2 * time.Hour)
		w.Archive(want["archived"].Thread)
		w.Archive(want["private"].Thread)
		for range pageSize {
			w.Archive(w.NewThread(fresh, ""))
			w.Archive(w.NewPrivateThread(fresh))
		}
	})
	for text, address := range want {
		m := w.waitText(text)
		equal(t, m.Address, address)
		equal(t, m.Group, true)
	}
}

func TestQuietChannelsAreNotRead(t *testing.T) {
	w := newWorld(t)
	w.in = inbox.New()
	w.start()
	for range 20 {
		w.SayIn(t, 2, w.NewChannel(), "chatter")
	}
	w.Advance(20 * time.Minute)
	w.SayIn(t, 2, far.General, "chatter")
	w.Mention(t, 1, far.General, "before")
	w.waitText("before")
	reads := w.Seen().HistoryReads
	w.whileDown(func() {})
	w.Mention(t, 1, far.General, "after")
	w.waitText("after")
	if extra := w.Seen().HistoryReads - reads; extra > 0 {
		t.Fatalf("%d reads of history, with nothing new", extra)
	}
}

func TestLiveMessagesWaitBehindALongCatchUp(t *testing.T) {
	for name, chat := range map[string]string{"direct": "", "server": far.General} {
		t.Run(name, func(t *testing.T) {
			w := connected(t)
			var want []string
			say := func(n int) {
				for range n {
					want = append(want, fmt.Sprint(len(want)))
					w.Mention(t, 1, chat, want[len(want)-1])
				}
			}
			w.whileDown(func() {
				w.Advance(time.Second)
				say(250)
				w.FailHistory(w.Direct(1), far.General)
				w.SetRateLimit(2, 100*time.Millisecond)
			})
			say(3)
			w.Say(t, 2, "elsewhere")
			w.expectTexts("elsewhere")

			// A restart at this point must not find the gap hidden by the live messages.
			w.whileDown(func() {})
			say(3)
			w.FailHistory()
			say(3)
			w.expectTexts(append([]string{"elsewhere"}, want...)...)
			equal(t, w.in.State().Repeats, 0)
		})
	}
}

func TestCursorDoesNotPassWhatWasNotAccepted(t *testing.T) {
	w := connected(t)
	w.in.Set(inbox.Hangs)
	w.Mention(t, 1, far.General, "stuck")
	w.Advance(30 * time.Minute)
	w.SayIn(t, 2, far.General, "chatter that makes a checkpoint due")
	w.Mention(t, 1, far.General, "behind")
	w.in.Wait(t, func(s inbox.State) bool { return s.Failures > 0 })
	w.whileDown(func() { w.in.Set(inbox.Works) })
	w.expectTexts("stuck", "behind")
}

func TestNoSequenceOfFaultsLosesOrReordersAMessage(t *testing.T) {
	t.Parallel()
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{
		"say", "say", "say", "say", "chatter", "later", "restart", "drop", "database fails", "database works",
	}), 30, 40)
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := connected(t)
			w.Advance(time.Second)
			chats := []string{"", far.General, w.NewThread(far.General, "")}
			var said []string
			for i, step := range steps.Example(seed) {
				switch step {
				case "say":
					said = append(said, fmt.Sprintf("%d:%02d", i%3, i))
					w.Mention(t, 1, chats[i%3], said[len(said)-1])
				case "chatter":
					w.SayIn(t, 2, far.General, step)
				case "later":
					w.Advance(40 * time.Minute)
				case "restart":
					w.whileDown(func() {})
				case "drop":
					w.Disconnect()
				case "database fails":
					w.in.Set(inbox.Fails)
				case "database works":
					w.in.Set(inbox.Works)
				}
			}
			w.in.Set(inbox.Works)
			got := w.in.Wait(t, func(s inbox.State) bool { return len(s.Messages) >= len(said) }).Texts()
			slices.SortStableFunc(got, func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
			slices.Sort(said)
			equal(t, got, said)
		})
	}
}

func TestAStalledCatchUpIsNotReportedAsConnected(t *testing.T) {
	w := connected(t)
	w.whileDown(func() {
		w.Advance(time.Second)
		w.Mention(t, 1, far.General, "missed")
		w.FailHistory(far.General)
	})
	w.in.Wait(t, func(s inbox.State) bool {
		return s.Health.State == channels.Retrying && strings.Contains(s.Health.Detail, "history")
	})
	w.FailHistory()
	w.waitText("missed")
	equal(t, w.in.State().Health.State, channels.Connected)
}

func TestADirectMessageEditedWhileDownIsFoundOnce(t *testing.T) {
	w := connected(t)
	w.Advance(time.Second)
	w.Say(t, 1, "add mlik")
	original := w.waitText("add mlik").Key
	w.whileDown(func() {
		w.EditLast(t, 1, "add milk")
		w.Say(t, 1, "and braed")
		w.Advance(time.Second)
		w.EditLast(t, 1, "and bread")
	})
	equal(t, w.waitText("add milk").Edits, original)
	equal(t, w.waitText("and bread").Edits, "")
	w.whileDown(func() { w.Advance(time.Second) })
	w.EditLast(t, 1, "and jam")
	w.waitText("and jam")
	w.Say(t, 1, "next")
	w.waitText("next")
	repeats := w.in.State().Repeats // The last edit may have come both live and from history.
	w.whileDown(func() { w.Say(t, 1, "last") })
	w.expectTexts("add mlik", "add milk", "and bread", "and jam", "next", "last")
	equal(t, w.in.State().Repeats, repeats)
}
