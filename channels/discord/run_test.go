package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
	"bridge/e2e/fake/inbox"
)

func (w *world) expectStop(fix string) {
	w.t.Helper()
	select {
	case err := <-w.ended:
		if err == nil || !strings.Contains(err.Error(), fix) {
			w.t.Fatalf("Run ended with %v, want %q named", err, fix)
		}
	case <-time.After(fake.Patience):
		w.t.Fatal("Run goes on")
	}
}

func TestFatalCloseStopsAndNamesTheFix(t *testing.T) {
	for code, fix := range map[int]string{
		4004: "Reset Token", 4010: "update Bridge", 4011: "a bot of its own", 4012: "update Bridge", 4013: "update Bridge",
		4014: "Message Content Intent",
	} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			w := newWorld(t)
			w.CloseWith(code)
			w.run()
			w.expectStop(fix)
			equal(t, w.Seen().Logins <= 1, true)
		})
	}
}

func TestIntentTurnedOffWhileConnectedStops(t *testing.T) {
	w := connected(t)
	w.CloseWith(4014)
	w.expectStop("Message Content Intent")
}

func TestConnectsAgainAndCatchesUp(t *testing.T) {
	for name, trouble := range map[string]func(*world){
		"close 4000":      func(w *world) { w.CloseWith(4000) },
		"close 4009":      func(w *world) { w.CloseWith(4009) },
		"dropped":         func(w *world) { w.Disconnect() },
		"told to":         func(w *world) { w.Dismiss(far.OpReconnect) },
		"invalid session": func(w *world) { w.Dismiss(far.OpInvalidSession) },
	} {
		t.Run(name, func(t *testing.T) {
			w := connected(t)
			w.Say(t, 1, "before")
			w.waitText("before")
			trouble(w)
			w.Say(t, 1, "in the gap")
			w.WaitConnected(t)
			w.Say(t, 1, "after")
			w.expectTexts("before", "in the gap", "after")
			equal(t, w.Seen().Logins, 2)
		})
	}
}

func TestReconnectAsFirstPacketDoesNotHang(t *testing.T) {
	w := newWorld(t)
	w.bot.timing.handshake = time.Second
	w.start()
	w.AnswerLogins(far.OpReconnect)
	w.Disconnect()
	w.Say(t, 1, "hello")
	w.WaitConnected(t)
	w.expectTexts("hello")
	equal(t, w.Seen().Logins >= 3, true)
}

func TestSilentConnectionIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.bot.timing.silence = 500 * time.Millisecond
	w.start()
	w.Silence()
	w.Say(t, 1, "hello")
	w.expectTexts("hello")
}

func TestHeartbeatsKeepAnIdleConnection(t *testing.T) {
	w := newWorld(t)
	w.bot.timing.silence = time.Second
	w.SetHeartbeat(300 * time.Millisecond)
	w.start()
	equal(t, w.WaitSeen(t, func(s far.Seen) bool { return s.Heartbeats >= 6 }).Logins, 1)
}

func TestRepeatedInvalidSessionCausesNoStormOfLogins(t *testing.T) {
	w := newWorld(t)
	w.bot.timing.spacing = time.Hour
	refusals := make([]int, 500)
	for i := range refusals {
		refusals[i] = far.OpInvalidSession
	}
	w.AnswerLogins(refusals...)
	w.run()
	w.in.Wait(t, func(s inbox.State) bool { return s.Health.State == channels.Retrying })
	equal(t, w.Seen().Logins, 2)
}

func TestNewProcessWaitsWhenFewLoginsAreLeft(t *testing.T) {
	w := newWorld(t)
	w.SetLoginsLeft(5, 3*time.Hour)
	w.run()
	w.in.Wait(t, func(s inbox.State) bool { return strings.Contains(s.Health.Detail, "waits 3h0m0s") })
	w.stop()
	w.must(<-w.ended)
	equal(t, w.Seen().Logins, 0)
}

func TestCrashLoopNeverSpendsTheDaysLogins(t *testing.T) {
	budget := discordgo.SessionInformation{Total: 1000, Remaining: 1000, ResetAfter: int((24 * time.Hour).Milliseconds())}
	for {
		if budget.ResetAfter -= int(loginWait(budget).Milliseconds()); budget.ResetAfter <= 0 {
			return
		}
		if budget.Remaining -= 2; budget.Remaining <= 0 {
			t.Fatalf("spent, with %d ms of the day left", budget.ResetAfter)
		}
	}
}

func TestOutageIsReportedAndSpendsNoLogins(t *testing.T) {
	w := connected(t)
	w.SetOffline(true)
	w.in.Wait(t, func(s inbox.State) bool { return s.Health.State == channels.Retrying })
	w.Say(t, 1, "hello")
	w.SetOffline(false)
	w.WaitConnected(t)
	w.expectTexts("hello")
	equal(t, w.Seen().Logins, 2)
}

func TestInviteNamesTheBotAndAsksForWhatItNeeds(t *testing.T) {
	w := newWorld(t)
	settings := w.Config()
	settings.Token = " Bot " + settings.Token + "\r\n"
	bot, err := New(settings)
	w.must(err)
	account, link, err := bot.Invite(t.Context())
	w.must(err)
	equal(t, account, far.BotName)
	equal(t, link, fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d",
		far.ApplicationID, int64(1<<10|1<<11|1<<15|1<<16|1<<38|1<<46)))
}

func TestErrorsNameTheSettingAndNeverTheToken(t *testing.T) {
	w := newWorld(t)
	const secret = "s3cret-value"
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"code":1,"message":"`+r.Header.Get("Authorization")+`"}`, http.StatusBadRequest)
	}))
	defer echo.Close()
	for settings, want := range map[[2]string]string{
		{"", ""}:                      "discord.token",
		{secret + " " + secret, ""}:   "discord.token",
		{secret, secret}:              "discord.api_url",
		{secret, w.Config().APIURL}:   "Reset Token",
		{secret, echo.URL + "/stray"}: "[token]",
	} {
		bot, err := New(config.Discord{Token: settings[0], APIURL: settings[1]})
		if err == nil {
			_, _, err = bot.Invite(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %q", settings, err, want)
		}
	}
}
