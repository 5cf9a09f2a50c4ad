package discord

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
)

// Post is a message as a person, or another bot, writes it.
type Post struct {
	User int
	// Channel is a server channel or a thread. Empty means the user's direct channel.
	Channel string
	// Text spells a mention as "<@ID>", and that of a role as "<@&ID>".
	Text  string
	Files []fake.File
	// ReplyTo is the id of the message that this one answers, without pinging its author.
	ReplyTo string
	// Forward is the id of a message, in any channel, that this one forwards.
	Forward string
	Sticker bool
	// Bot makes the author a bot.
	Bot bool
	// Type is Discord's number for a notice, such as 6 for a pin.
	Type int
	// Component adds a component of this type.
	Component int
}

// Post writes a message and returns its id.
func (s *Server) Post(t testing.TB, p Post) (id string) {
	t.Helper()
	s.state.Do(func() {
		c := s.place(t, p.User, p.Channel)
		m := &message{Type: p.Type, Author: s.person(p.User), Content: p.Text}
		m.Author.Bot = p.Bot
		for _, file := range p.Files {
			a := s.keep(file.Name, cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), http.DetectContentType(file.Data)), file.Data)
			if file.Voice {
				m.Flags |= voiceMessage
				a.Name, a.MIME, a.Seconds, a.Waveform = "voice-message.ogg", "audio/ogg", 1, []byte{0}
			} else if a.MIME == "application/ogg" {
				a.MIME = "audio/ogg"
			}
			m.Attachments = append(m.Attachments, a)
		}
		if p.ReplyTo != "" {
			m.Type, m.Referenced = replyMessage, c.find(p.ReplyTo)
		}
		if original := s.find(p.Forward); original != nil {
			m.Flags |= hasSnapshot
			m.Snapshots = []snapshot{{message{
				Content: original.Content, Flags: original.Flags, Mentions: original.Mentions, Attachments: original.Attachments,
				Sent: original.created.UTC(),
			}}}
		}
		if p.Sticker {
			m.Stickers = []object{{s.newID()}}
		}
		if p.Component != 0 {
			m.Components = []component{{Type: p.Component}}
		}
		s.publish(c, m)
		s.latest[p.User], id = m, m.ID
	})
	return id
}

// place returns a server channel, or the user's direct channel if id is empty.
func (s *Server) place(t testing.TB, user int, id string) *channel {
	t.Helper()
	if id == "" {
		return s.direct(user)
	}
	if s.channels[id] == nil {
		t.Fatalf("Discord has no channel %q", id)
	}
	return s.channels[id]
}

func (s *Server) find(id string) *message {
	if id == "" {
		return nil
	}
	for _, c := range s.channels {
		if m := c.find(id); m != nil {
			return m
		}
	}
	return nil
}

// Say implements [fake.Platform].
func (s *Server) Say(t testing.TB, user int, text string) {
	t.Helper()
	s.Post(t, Post{User: user, Text: text})
}

// Speak implements [fake.Platform].
func (s *Server) Speak(t testing.TB, user int, audio []byte) {
	t.Helper()
	s.Post(t, Post{User: user, Files: []fake.File{{Data: audio, Voice: true}}})
}

// Attach implements [fake.Platform].
func (s *Server) Attach(t testing.TB, user int, name string, data []byte, caption string) {
	t.Helper()
	s.Post(t, Post{User: user, Text: caption, Files: []fake.File{{Name: name, Data: data}}})
}

// SayIn writes in a server channel or a thread, and returns the message's id.
func (s *Server) SayIn(t testing.TB, user int, channel, text string) string {
	t.Helper()
	return s.Post(t, Post{User: user, Channel: channel, Text: text})
}

// Mention is SayIn with a mention of the bot before the text.
func (s *Server) Mention(t testing.TB, user int, channel, text string) string {
	t.Helper()
	return s.SayIn(t, user, channel, "<@"+BotID+"> "+text)
}

// Redeliver implements [fake.Platform].
func (s *Server) Redeliver(t testing.TB, user int) {
	t.Helper()
	s.state.Do(func() {
		if s.latest[user] == nil {
			t.Fatalf("user %d has written nothing", user)
		}
		s.announce(s.latest[user])
	})
}

// EditLast gives the user's latest message, in any channel, a new text.
func (s *Server) EditLast(t testing.TB, user int, text string) {
	t.Helper()
	s.EditEarlier(t, user, "", text)
}

// EditEarlier gives a new text to the user's latest message that contains old.
func (s *Server) EditEarlier(t testing.TB, user int, old, text string) {
	t.Helper()
	s.state.Do(func() {
		var found *message
		for _, c := range s.channels {
			for _, m := range c.messages {
				if m.Author == s.person(user) && strings.Contains(m.Content, old) && (found == nil || number(m.ID) > number(found.ID)) {
					found = m
				}
			}
		}
		if found == nil {
			t.Errorf("user %d has written no message with %q", user, old)
			return
		}
		found.Content, found.Edited, s.latest[user] = text, new(s.now()), found
		s.findMentions(found)
		s.announce(found)
	})
}

// Remove deletes a message and its files, as its author would.
func (s *Server) Remove(t testing.TB, id string) {
	t.Helper()
	s.state.Do(func() {
		m := s.find(id)
		if m == nil {
			t.Fatalf("Discord has no message %q", id)
		}
		for _, a := range m.Attachments {
			delete(s.files, a.ID)
		}
		c := s.channels[m.Channel]
		c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
	})
}

// NewChannel adds a text channel to the server.
func (s *Server) NewChannel() string { return s.open("CHANNEL_CREATE", channel{Type: textChannel}) }

// NewThread starts a public thread in a channel, from the message with that id if one is given.
func (s *Server) NewThread(parent, from string) string {
	id := s.open("THREAD_CREATE", channel{Type: publicThread, Parent: parent, Thread: &threadMetadata{}})
	s.state.Do(func() {
		if origin := s.find(from); origin != nil {
			s.publish(s.channels[id], &message{Type: starterMessage, Author: origin.Author, Referenced: origin})
		}
	})
	return id
}

// NewPrivateThread starts a private thread that the bot is in.
func (s *Server) NewPrivateThread(parent string) string {
	return s.open("THREAD_CREATE", channel{Type: privateThread, Parent: parent, Thread: &threadMetadata{}})
}

func (s *Server) open(event string, c channel) string {
	s.state.Do(func() {
		c.Guild = guildID
		s.addChannel(&c)
		for _, session := range s.sessions {
			if session.login != 0 && session.intents&intentGuilds != 0 {
				session.dispatch(event, encode(c))
			}
		}
	})
	return c.ID
}

// Archive archives a thread, until the next message in it.
func (s *Server) Archive(thread string) {
	s.state.Do(func() { s.channels[thread].Thread = &threadMetadata{Archived: true, Changed: s.now()} })
}
