package telegram_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bridge/channels"
	"bridge/channels/telegram"
	"bridge/config"
	"bridge/e2e/fake"
	faketelegram "bridge/e2e/fake/telegram"
)

var card = channels.Part{Text: text("Write a.txt?").Text, Buttons: []channels.Button{
	{Label: "Confirm", Command: "/confirm 1", Style: channels.Positive},
	{Label: "Reject", Command: "/reject 1", Style: channels.Negative},
}}

func text(s string) channels.Part { return channels.Part{Text: channels.Text{Rich: s, Plain: s}} }

func send(t testing.TB, bot *telegram.Bot, to channels.Address, part channels.Part) channels.MessageID {
	t.Helper()
	id, err := bot.Send(t.Context(), to, part)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func wantError[E error](t *testing.T, err error) E {
	t.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v, want a %T", err, typed)
	}
	return typed
}

func wantRefused(t *testing.T, err error) {
	t.Helper()
	if wantError[*channels.Refused](t, err).Reason == "" {
		t.Error("the refusal gives no reason")
	}
}

func wantTexts(t *testing.T, messages []fake.Message, want ...string) {
	t.Helper()
	var got []string
	for _, m := range messages {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// sender returns a bot that does not poll, and the address of user 1.
func sender(t *testing.T) (*faketelegram.Server, *telegram.Bot, channels.Address) {
	s := faketelegram.New(t)
	return s, newBot(t, s), channels.Address{Chat: s.UserID(1)}
}

func TestALongAnswerArrivesWholeWithNoRefusal(t *testing.T) {
	s, bot, to := sender(t)
	code := strings.Repeat("if a < b && c { 😀 }\n", 275)
	for _, part := range bot.Render("**Ann <ann@example.com>**\n```go\n" + code + "```") {
		send(t, bot, to, channels.Part{Text: part})
	}
	shown := ""
	for _, m := range s.Messages(1) {
		shown += m.Text + "\n"
	}
	if shown != "Ann <ann@example.com>\n\n"+code || len(s.Calls("sendMessage")) != 2 {
		t.Errorf("%d calls showed %q", len(s.Calls("sendMessage")), shown)
	}
}

func TestRefusedMarkupFallsBackToPlainText(t *testing.T) {
	s, bot, to := sender(t)
	id := send(t, bot, to, channels.Part{Text: channels.Text{Rich: "<b>one", Plain: "one"}})
	broken := channels.Text{Rich: "<x>two</x>", Plain: "<two>"}
	if err := errors.Join(bot.Edit(t.Context(), to, id, channels.Part{Text: broken}), bot.Draft(t.Context(), to, 1, channels.Part{Text: broken})); err != nil {
		t.Fatal(err)
	}
	wantTexts(t, s.Messages(1), "<two>")
	if drafts := s.Private(1).Progress().Drafts; !slices.Equal(drafts, []string{"<two>"}) {
		t.Errorf("drafts: %q", drafts)
	}
	for _, call := range append(s.Calls("sendMessage"), s.Calls("editMessageText")...) {
		if !strings.Contains(call.Params.Get("link_preview_options"), `"is_disabled":true`) {
			t.Errorf("previews are on in %+v", call)
		}
	}
}

func TestAThrottledEditAsksForOneWaitAndSendsNoCopy(t *testing.T) {
	s, bot, to := sender(t)
	id := send(t, bot, to, text("so far"))
	s.Fail("editMessageText", 1, faketelegram.Failure{Code: http.StatusTooManyRequests, RetryAfter: 33})
	if wait := wantError[*channels.Throttled](t, bot.Edit(t.Context(), to, id, text("all"))).Wait; wait != 33*time.Second {
		t.Errorf("wait %s", wait)
	}
	if calls := s.Calls(""); len(calls) != 2 {
		t.Errorf("calls: %+v", calls)
	}
}

func TestSendingTooFastIsThrottled(t *testing.T) {
	s, bot, _ := sender(t)
	s.EnforceRates()
	to := channels.Address{Chat: s.NewGroup().ID()}
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		_, err = bot.Send(t.Context(), to, text("hi"))
	}
	if wait := wantError[*channels.Throttled](t, err).Wait; wait != 3*time.Second {
		t.Errorf("wait %s", wait)
	}
}

func TestEditsCanBeRepeated(t *testing.T) {
	s, bot, to := sender(t)
	id := send(t, bot, to, card)
	for range 2 {
		if err := bot.Edit(t.Context(), to, id, text("Written.")); err != nil {
			t.Fatal(err)
		}
	}
	if m := s.Messages(1)[0]; m.Text != "Written." || len(m.Buttons) != 0 {
		t.Errorf("got %+v", m)
	}
	wantRefused(t, bot.Edit(t.Context(), to, id+"0", text("gone")))
}

func TestDraftsAreRefusedWhereThereAreNone(t *testing.T) {
	s, bot, to := sender(t)
	draft := text("so far").Text
	wantRefused(t, bot.Draft(t.Context(), channels.Address{Chat: s.NewGroup().ID()}, 1, channels.Part{Text: draft}))
	s.Fail("sendMessageDraft", 1, faketelegram.Failure{Code: http.StatusNotFound})
	wantRefused(t, bot.Draft(t.Context(), to, 1, channels.Part{Text: draft}))
	s.RefuseDrafts()
	wantRefused(t, bot.Draft(t.Context(), to, 1, channels.Part{Text: draft}))
}

func TestAMigratedGroupGivesItsNewID(t *testing.T) {
	s, bot, _ := sender(t)
	group := s.NewGroup()
	to := channels.Address{Chat: group.ID()}
	id := send(t, bot, to, text("before"))
	group.Migrate(false)
	_, err := bot.Send(t.Context(), to, text("after"))
	if to.Chat = wantError[*channels.Moved](t, err).Chat; to.Chat != group.ID() {
		t.Errorf("moved to %s, want %s", to.Chat, group.ID())
	}
	wantRefused(t, bot.Edit(t.Context(), to, id, text("its number may be another's now")))
	if len(s.Calls("editMessageText")) != 0 {
		t.Error("an old number was used in the new chat")
	}
}

func TestAnswersAreAnchoredInGroupsOnly(t *testing.T) {
	r := start(t, faketelegram.New(t))
	r.NewGroup().Post(t, 1, faketelegram.Post{Text: "hi", Mention: true})
	r.Say(t, 1, "hi")
	for _, m := range r.received(t) {
		part := text("hello")
		part.Anchor = m.Anchor
		send(t, r.bot, m.Address, part)
	}
	calls := r.Calls("sendMessage")
	if calls[0].Params.Get("reply_parameters") != `{"message_id":1,"allow_sending_without_reply":true}` || calls[1].Params.Has("reply_parameters") {
		t.Errorf("calls: %+v", calls)
	}
}

func TestAnAnswerForADeletedTopicGoesToItsChat(t *testing.T) {
	s, bot, _ := sender(t)
	group := s.NewGroup()
	group.Topic(2).DeleteTopic()
	send(t, bot, channels.Address{Chat: group.ID(), Thread: "2"}, text("hello"))
	wantTexts(t, group.Messages(), "hello")
}

func TestFilesAndVoiceNotesGoOut(t *testing.T) {
	s, bot, to := sender(t)
	speech := channels.Part{Files: []channels.File{{Data: []byte("OggS"), Speech: true}}}
	send(t, bot, to, channels.Part{Files: []channels.File{{Name: `a "b" 名.diff`, Data: []byte("+a")}}})
	send(t, bot, to, speech)
	s.Fail("sendVoice", 1, faketelegram.Failure{Code: http.StatusBadRequest, Description: "Bad Request: VOICE_MESSAGES_FORBIDDEN"})
	send(t, bot, to, speech)
	got := ""
	for _, m := range s.Messages(1) {
		got += fmt.Sprintf("%s %s %t; ", m.Files[0].Name, m.Files[0].Data, m.Files[0].Voice)
	}
	if got != `a "b" 名.diff +a false; voice.ogg OggS true; voice.ogg OggS false; ` {
		t.Errorf("got %s", got)
	}
}

func TestTypingTheMenuAndTheName(t *testing.T) {
	s, bot, to := sender(t)
	account, err := bot.Account(t.Context())
	if err := errors.Join(err, bot.Typing(t.Context(), to), bot.SetCommands(t.Context(), []channels.Command{{Name: "new", Summary: "Start afresh"}})); err != nil {
		t.Fatal(err)
	}
	if account.Username != faketelegram.Username || s.Private(1).Progress().Typing != 1 || !slices.Equal(s.Commands(), []faketelegram.Command{{Name: "new", Description: "Start afresh"}}) {
		t.Errorf("name %q, calls %+v", account.Username, s.Calls(""))
	}
	s.SwitchBot()
	_, err = bot.Account(t.Context())
	wantRefused(t, err)
}

func TestOnlyLastingFailuresAreRefusals(t *testing.T) {
	s, bot, to := sender(t)
	for code, lasting := range map[int]bool{400: true, 403: true, 413: true, 401: false, 500: false, 502: false} {
		s.Fail("sendMessage", 1, faketelegram.Failure{Code: code})
		_, err := bot.Send(t.Context(), to, text("hi"))
		if _, refused := errors.AsType[*channels.Refused](err); err == nil || refused != lasting {
			t.Errorf("%d gave %T %v", code, err, err)
		}
	}
	s.Private(1).Block()
	_, err := bot.Send(t.Context(), to, text("hi"))
	wantRefused(t, err)
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"hang-up":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"proxy page": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusForbidden) },
		"echo":       func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) },
		"redirect":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"download": func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/getFile") {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, `{"ok":true,"result":{"file_path":"a"}}`)
		},
	} {
		server := httptest.NewServer(handler)
		bot, err := telegram.New(config.Telegram{Token: " 1:hidden\n", APIURL: server.URL + "/"})
		if err != nil {
			t.Fatal(err)
		}
		_, sendErr := bot.Send(t.Context(), channels.Address{Chat: "1"}, text("hi"))
		_, openErr := bot.Open(t.Context(), channels.File{Ref: "f"})
		_, nameErr := bot.Account(t.Context())
		for _, err := range []error{sendErr, openErr, nameErr} {
			if _, refused := errors.AsType[*channels.Refused](err); err == nil || refused || strings.Contains(err.Error(), "hidden") {
				t.Errorf("%s gave %T %v", name, err, err)
			}
		}
		server.Close()
	}
}

func TestBadSettingsNameTheirKey(t *testing.T) {
	for key, settings := range map[string]config.Telegram{
		"telegram.token":   {Token: "hidden"},
		"telegram.api_url": {Token: "1:hidden", APIURL: "example.com/bot1:hidden"},
	} {
		if _, err := telegram.New(settings); err == nil || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestSendsShareAConnection(t *testing.T) {
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"ok":true,"result":{"message_id":1}}`)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	bot, err := telegram.New(config.Telegram{Token: "1:a", APIURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	for range 10 {
		send(t, bot, channels.Address{Chat: "1"}, text("hi"))
	}
	if opened.Load() != 1 {
		t.Errorf("%d connections", opened.Load())
	}
}
