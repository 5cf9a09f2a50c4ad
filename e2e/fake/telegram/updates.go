package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

type update struct {
	ID         int64           `json:"update_id"`
	Message    json.RawMessage `json:"message,omitempty"`
	Edit       json.RawMessage `json:"edited_message,omitempty"`
	Press      json.RawMessage `json:"callback_query,omitempty"`
	Stop       json.RawMessage `json:"stopped_message_generation,omitempty"`
	Membership json.RawMessage `json:"my_chat_member,omitempty"`
}

// queue holds the updates that the bot has not confirmed.
type queue struct {
	updates    []update
	nextUpdate int64
	confirmed  int64
	latest     map[int]update // of each user
	posts      []*wireMessage // what users have sent, as it stands now
	polls      int            // only the last may keep waiting
	allowed    string         // the kinds of update that the bot has asked for, if it has
	webhook    bool
	closed     bool

	// A bot starts by asking who it is, and then polls without waiting.
	greeted         bool
	starts, awaited int
}

func (q *queue) wants(kind string) bool {
	return q.allowed == "" || strings.Contains(q.allowed, `"`+kind+`"`)
}

func (s *Server) enqueue(user int, u update) {
	u.ID = s.nextUpdate
	s.nextUpdate++
	s.updates = append(s.updates, u)
	if s.latest == nil {
		s.latest = map[int]update{}
	}
	s.latest[user] = u
}

// getUpdates serves an update again and again, until a higher offset confirms it.
func (s *Server) getUpdates(ctx context.Context, params url.Values) (result json.RawMessage, failure *Failure) {
	wait := time.Duration(min(number(params, "timeout"), 50)) * time.Second
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var poll int
	var bot int64
	s.state.Do(func() {
		if offset := number(params, "offset"); offset > 0 && !s.webhook {
			s.confirmed = offset
			s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.ID < offset })
		}
		if allowed := params.Get("allowed_updates"); allowed != "" {
			s.allowed = allowed
		}
		if s.greeted && wait == 0 {
			s.greeted = false
			s.starts++
		}
		s.polls++
		poll, bot = s.polls, s.bot
	})
	s.state.Until(ctx.Done(), func() bool {
		switch {
		case s.closed:
			failure = errGateway
		case bot != s.bot:
			failure = errUnauthorized
		case s.webhook:
			failure = conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
		case poll != s.polls:
			failure = conflict("terminated by other getUpdates request; make sure that only one bot instance is running")
		}
		result = encode(append([]update{}, s.updates[:min(len(s.updates), 100)]...))
		return failure != nil || len(s.updates) > 0
	})
	return result, failure
}

func conflict(description string) *Failure {
	return &Failure{Code: http.StatusConflict, Description: "Conflict: " + description}
}

// WaitConnected returns once a bot that started since the previous call has polled.
func (s *Server) WaitConnected(t testing.TB) {
	t.Helper()
	s.state.Await(t, func() bool { return s.starts > s.awaited }, func() string { return "the bot to poll Telegram" })
	s.state.Do(func() { s.awaited = s.starts })
}

// Confirmed returns the last offset that the bot sent, and how many updates still wait.
func (s *Server) Confirmed() (offset int64, waiting int) {
	s.state.Do(func() { offset, waiting = s.confirmed, len(s.updates) })
	return offset, waiting
}

// WaitConfirmed returns once the bot has confirmed every update.
func (s *Server) WaitConfirmed(t testing.TB) {
	t.Helper()
	s.state.Await(t, func() bool { return len(s.updates) == 0 },
		func() string { return fmt.Sprintf("the bot to confirm %d updates", len(s.updates)) })
}

// Redeliver queues the user's latest message or press again.
func (s *Server) Redeliver(t testing.TB, user int) {
	t.Helper()
	var found bool
	s.state.Do(func() {
		var u update
		if u, found = s.latest[user]; found {
			s.enqueue(user, u)
		}
	})
	if !found {
		t.Fatalf("user %d has sent nothing", user)
	}
}

// PushMessage queues a Message object, given as JSON.
func (s *Server) PushMessage(object string) {
	s.state.Do(func() { s.enqueue(0, update{Message: json.RawMessage(object)}) })
}

// PushPress queues a CallbackQuery object, given as JSON.
func (s *Server) PushPress(object string) {
	s.state.Do(func() { s.enqueue(0, update{Press: json.RawMessage(object)}) })
}

// RestartUpdateIDs gives the next update an id, as Telegram does at random after an idle week.
func (s *Server) RestartUpdateIDs(id int64) { s.state.Do(func() { s.nextUpdate = id }) }

// SetWebhook says whether another program has set a webhook, which makes polls fail with 409.
func (s *Server) SetWebhook(set bool) { s.state.Do(func() { s.webhook = set }) }
