package telegram

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"bridge/e2e/fake"
)

type chat struct {
	wireChat
	user          int // zero in a group
	messages      []*message
	writes        int // sends and edits
	drafts, edits []string
	notes         []string
	typing        int
	blocked       bool
	// privacyMode passes on only replies to the bot, and commands with its name.
	privacyMode   bool
	stoppable     *wireStop
	deletedTopics []int
	rate          *rate.Limiter
}

// message is one of the bot's.
type message struct {
	fake.Message
	wire   wireMessage
	topic  int
	source string // with its markup
}

func messageID(bot int64, n int) string { return fmt.Sprintf("%d:%d", bot, n) }

func (m *message) onWire() *wireMessage {
	wire := m.wire
	wire.Text = m.Text
	return &wire
}

func (s *Server) newMessage(c *chat, topic int, from wireUser) wireMessage {
	s.lastID++
	return wireMessage{ID: s.lastID, Date: time.Now().Unix(), Chat: c.wireChat, From: from, Topic: topic, InTopic: topic != 0}
}

// chat finds a chat, by its old id too. The first million users have all started the bot.
func (s *Server) chat(id int64) *chat {
	if user := id - userID(0); s.chats[id] == nil && user > 0 && user <= 1e6 {
		s.chats[id] = &chat{wireChat: wireChat{id, "private"}, user: int(user), rate: rate.NewLimiter(1, 10)}
	}
	return s.chats[id]
}

func (c *chat) find(params url.Values) *message {
	for _, m := range c.messages {
		if int64(m.wire.ID) == number(params, "message_id") && m.wire.Chat == c.wireChat {
			return m
		}
	}
	return nil
}

// Chat is a private chat, a group or a topic, as its members see it.
type Chat struct {
	server *Server
	chat   *chat
	topic  int
}

// Private returns a user's chat with the bot.
func (s *Server) Private(user int) Chat {
	c := Chat{server: s}
	s.state.Do(func() { c.chat = s.chat(userID(user)) })
	return c
}

// NewGroup makes a group of the bot and every user. The bot gets all its messages, as an admin does.
func (s *Server) NewGroup() Chat {
	c := &chat{rate: rate.NewLimiter(rate.Every(3*time.Second), 20)}
	s.state.Do(func() {
		c.wireChat = wireChat{-4000 - int64(len(s.chats)), "group"}
		s.chats[c.ID] = c
	})
	return Chat{server: s, chat: c}
}

// AddToGroup has a user add the bot to a new group, as an admin or as a plain member.
func (s *Server) AddToGroup(user int, admin bool) Chat {
	group, status := s.NewGroup(), "member"
	if admin {
		status = "administrator"
	}
	s.state.Do(func() {
		group.chat.privacyMode = !admin && !s.readsAll
		change := wireMembership{group.chat.wireChat, person(user), time.Now().Unix(), wireMember{"left", s.self()}, wireMember{status, s.self()}}
		if s.wants("my_chat_member") {
			s.enqueue(user, update{Membership: encode(change)})
		}
	})
	return group
}

// DisablePrivacyMode does what /setprivacy does. It holds for the groups that the bot joins afterwards.
func (s *Server) DisablePrivacyMode() { s.state.Do(func() { s.readsAll = true }) }

// Topic returns one of the chat's topics, which are numbered from 2.
func (c Chat) Topic(n int) Chat { return Chat{c.server, c.chat, n} }

// ID returns the chat's id as it is now.
func (c Chat) ID() (id string) {
	c.server.state.Do(func() { id = strconv.FormatInt(c.chat.ID, 10) })
	return id
}

// Migrate turns a group into a supergroup with a new id. With announce false, the bot gets no
// update, and learns of it when it next sends.
func (c Chat) Migrate(announce bool) {
	s := c.server
	s.state.Do(func() {
		before := s.newMessage(c.chat, 0, person(1))
		c.chat.wireChat = wireChat{c.chat.ID - 1_000_000_000_000, "supergroup"}
		s.chats[c.chat.ID] = c.chat
		after := s.newMessage(c.chat, 0, person(1))
		before.MigrateTo, after.MigrateFrom = after.Chat.ID, before.Chat.ID
		if announce {
			s.enqueue(0, update{Message: encode(before)})
			s.enqueue(0, update{Message: encode(after)})
		}
	})
}

// DeleteTopic deletes this topic.
func (c Chat) DeleteTopic() {
	c.server.state.Do(func() { c.chat.deletedTopics = append(c.chat.deletedTopics, c.topic) })
}

// Block makes every call to the chat fail with 403.
func (c Chat) Block() { c.server.state.Do(func() { c.chat.blocked = true }) }

// Messages returns the bot's messages here as they stand now, oldest first. A chat's messages
// do not include those of its topics.
func (c Chat) Messages() (messages []fake.Message) {
	c.server.state.Do(func() { messages = c.standing() })
	return messages
}

func (c Chat) standing() (messages []fake.Message) {
	for _, m := range c.chat.messages {
		if m.topic == c.topic {
			messages = append(messages, m.Message)
		}
	}
	return messages
}

// Wait returns the bot's latest message here that matches, waiting for one if need be.
func (c Chat) Wait(t testing.TB, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return c.server.state.AwaitMessage(t, c.standing, match)
}

// Progress is what a chat, topics included, has shown besides new messages.
type Progress struct {
	// Drafts and Edits hold the text of each, oldest first.
	Drafts, Edits []string
	// Typing counts the signs that the bot is writing.
	Typing int
}

// Progress returns what has been shown so far.
func (c Chat) Progress() (p Progress) {
	c.server.state.Do(func() { p = c.progress() })
	return p
}

func (c Chat) progress() Progress {
	return Progress{slices.Clone(c.chat.drafts), slices.Clone(c.chat.edits), c.chat.typing}
}

// WaitProgress returns Progress once it matches.
func (c Chat) WaitProgress(t testing.TB, match func(Progress) bool) (p Progress) {
	t.Helper()
	c.server.state.Await(t, func() bool { p = c.progress(); return match(p) },
		func() string { return fmt.Sprintf("progress on Telegram; so far %+v", p) })
	return p
}

// Messages returns the bot's messages in a user's private chat.
func (s *Server) Messages(user int) []fake.Message { return s.Private(user).Messages() }

// Wait waits for a message in a user's private chat.
func (s *Server) Wait(t testing.TB, user int, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return s.Private(user).Wait(t, match)
}
