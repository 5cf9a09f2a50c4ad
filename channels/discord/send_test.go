package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
)

// failOnce makes an attempt that must fail, and returns the part for the next.
func (w *world) failOnce(p channels.Part) channels.Part {
	w.t.Helper()
	_, err := w.bot.Send(w.t.Context(), w.direct(), p)
	passing(w.t, err)
	p.Repeat = true
	return p
}

func TestReplyIsDeliveredOnceAfterTheNetworkReturns(t *testing.T) {
	w := newWorld(t)
	w.SetOffline(true)
	again := w.failOnce(w.failOnce(part("Done.")))
	w.SetOffline(false)
	w.send(w.direct(), again)
	equal(t, len(w.Messages(1)), 1)
}

func TestSendMakesOneAttempt(t *testing.T) {
	w := newWorld(t)
	w.FailSends(1)
	w.failOnce(part("Done."))
	equal(t, len(w.Messages(1)), 0)
}

func TestLostResponseLeavesOneMessage(t *testing.T) {
	file := part("")
	file.Files = []channels.File{{Name: "a.txt", Data: []byte("milk")}}
	for kind, p := range map[string]channels.Part{"text": part("Done.\n", confirm), "file": file} {
		for _, wait := range []time.Duration{0, 2 * time.Minute, time.Hour} {
			for _, restart := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s after %s, restart %t", kind, wait, restart), func(t *testing.T) {
					w, p := newWorld(t), p
					w.LoseResponses(1)
					again := w.failOnce(p)
					w.Advance(wait)
					w.Say(t, 1, "hello?")
					if restart {
						w.newBot()
					}
					w.send(w.direct(), again)
					equal(t, len(w.Messages(1)), 1)
				})
			}
		}
	}
}

func TestEqualEarlierMessageIsNotTakenForTheLostOne(t *testing.T) {
	w := newWorld(t)
	first := w.send(w.direct(), part("Take your pills."))
	w.FailSends(1)
	again := w.failOnce(part("Take your pills."))
	again.After = channels.MessageID(first.ID)
	w.newBot()
	w.Advance(time.Hour)
	w.send(w.direct(), again)
	equal(t, len(w.Messages(1)), 2)
}

func TestNothingPingsOrEmbedsOnCreateOrEdit(t *testing.T) {
	w := connected(t)
	question := w.Mention(t, 1, far.General, "lunch")
	asked := w.waitText("lunch")
	p := part("@everyone lunch? <@&" + far.RoleID + "> <@" + w.UserID(2) + "> https://example.com/menu")
	p.Anchor = asked.Anchor
	sent := w.send(asked.Address, p)
	w.must(w.bot.Edit(t.Context(), asked.Address, channels.MessageID(sent.ID), p))
	equal(t, w.Seen().Edits[0].Text, p.Text.Rich)
	equal(t, w.Detail(t, sent.ID).ReplyTo, question)
	equal(t, append(w.Seen().Pings, w.Seen().Embeds...), nil)
}

func TestAnswerArrivesWhenItCannotBeAReply(t *testing.T) {
	w := connected(t)
	w.Mention(t, 1, far.General, "lunch")
	asked := w.waitText("lunch")
	answer := func() {
		p := part("Soup.")
		p.Anchor = asked.Anchor
		equal(t, w.Detail(t, w.send(asked.Address, p).ID).ReplyTo, "")
	}
	w.Deny(far.General, far.ReadHistory)
	answer()
	w.Deny(far.General, 0)
	w.Remove(t, asked.Key)
	answer()
}

func TestAnswerOf2001CharactersIsTwoMessages(t *testing.T) {
	w := newWorld(t)
	answer := strings.Repeat("a", 2001)
	_, err := w.bot.Send(t.Context(), w.direct(), part(answer))
	equal(t, isRefused(err), true)
	var shown string
	for _, text := range w.bot.Render(answer) {
		shown += w.send(w.direct(), part(text.Rich)).Text
	}
	equal(t, len(w.Messages(1)), 2)
	equal(t, shown, answer)
}

func TestButtonsWrapAndAnEditRemovesThem(t *testing.T) {
	w := newWorld(t)
	p := part("Pick")
	for range 12 {
		p.Buttons = append(p.Buttons, confirm)
	}
	id := channels.MessageID(w.send(w.direct(), p).ID)
	equal(t, w.Detail(t, string(id)).Rows, []int{5, 5, 2})
	for range 2 {
		w.must(w.bot.Edit(t.Context(), w.direct(), id, part("Picked")))
		equal(t, w.Detail(t, string(id)).Rows, nil)
	}
	w.Remove(t, string(id))
	equal(t, isRefused(w.bot.Edit(t.Context(), w.direct(), id, part("Gone"))), true)
}

func TestFileKeepsItsBytesWhateverItsName(t *testing.T) {
	w := newWorld(t)
	p := part("")
	p.Files = []channels.File{{Name: "a\"b\r\nX: y.txt", MIME: "text/plain\r\n\r\nstray", Data: []byte("milk")}}
	equal(t, w.send(w.direct(), p).Files, []fake.File{{Name: `a"b X: y.txt`, Data: []byte("milk")}})

	p = part("")
	p.Files = []channels.File{{Data: make([]byte, w.bot.Limits().Upload+1)}}
	_, err := w.bot.Send(t.Context(), w.direct(), p)
	equal(t, isRefused(err), true)
}

func TestRefusalNamesTheFix(t *testing.T) {
	w := newWorld(t)
	for chat, fix := range map[string]string{w.Direct(1): "share a server", far.General: "permissions of the invite link"} {
		w.Deny(chat, far.Send)
		_, err := w.bot.Send(t.Context(), channels.Address{Chat: chat}, part("Hello"))
		if !isRefused(err) || !strings.Contains(err.Error(), fix) {
			t.Errorf("got %v, want a refusal with %q", err, fix)
		}
	}
}

func TestOnlyDiscordItselfCanRefuse(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		refused bool
	}{
		{403, `{"message":"403: Forbidden","code":0}`, true},
		{403, `{"message":"Forbidden"}`, false},
		{403, `{"message":"internal network error","code":40333}`, false},
		{404, `<html>Not here</html>`, false},
		{429, `<html>Banned for a while</html>`, false},
		{500, `{"message":"500: Internal Server Error","code":0}`, false},
		{200, `{"id":"not an id"}`, false},
	} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		t.Cleanup(proxy.Close)
		bot, err := New(config.Discord{Token: far.Token, APIURL: proxy.URL})
		if err != nil {
			t.Fatal(err)
		}
		if _, err = bot.Send(t.Context(), channels.Address{Chat: far.General}, part("Hello")); err == nil || isRefused(err) != c.refused {
			t.Errorf("%d %s: got %v", c.status, c.body, err)
		}
	}
}

func TestReplyOutlastsAResetToken(t *testing.T) {
	w := newWorld(t)
	w.CloseWith(4004)
	w.failOnce(part("Hello"))
}

func TestSpentBucketThrottlesItsOwnChatWithoutACall(t *testing.T) {
	w := newWorld(t)
	w.SetRateLimit(2, time.Hour)
	w.send(w.direct(), part("one"))
	w.send(w.direct(), part("two"))
	_, err := w.bot.Send(t.Context(), w.direct(), part("three"))
	equal(t, throttledFor(t, err) > 50*time.Minute, true)
	equal(t, w.Seen().RateLimited, 0)
	w.send(channels.Address{Chat: far.General}, part("elsewhere"))
	w.must(w.bot.Typing(t.Context(), w.direct()))
	equal(t, w.Seen().Typing, 1)

	w.newBot()
	for range 2 {
		_, err = w.bot.Send(t.Context(), w.direct(), part("three"))
		equal(t, throttledFor(t, err) > 50*time.Minute, true)
	}
	equal(t, w.Seen().RateLimited, 1)
	w.send(channels.Address{Chat: far.General}, part("still elsewhere"))
}

func TestGlobalLimitThrottlesEveryChat(t *testing.T) {
	w := newWorld(t)
	w.Throttle(time.Hour)
	for _, chat := range []string{w.Direct(1), far.General} {
		_, err := w.bot.Send(t.Context(), channels.Address{Chat: chat}, part("Hello"))
		equal(t, throttledFor(t, err) > 50*time.Minute, true)
	}
	equal(t, w.Seen().RateLimited, 1)
}
