package discord

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bridge/e2e/fake"
)

// Seen is what the bot has done so far.
type Seen struct {
	// Pings holds each mention that notified someone, and Embeds each link that Discord fetched.
	Pings, Embeds []string
	// Edits holds a message as each edit left it.
	Edits []fake.Message
	// Commands is the menu of slash commands.
	Commands []Command
	// Thinking counts the slash commands that still show their loading state.
	Thinking int
	// TokenLeaks counts the requests to the attachment host that carried credentials.
	TokenLeaks int
	// RateLimited counts the answers of 429.
	RateLimited int

	Logins, Heartbeats, HistoryReads, Downloads, Typing int
}

// Seen returns what the bot has done so far.
func (s *Server) Seen() (seen Seen) {
	s.state.Do(func() { seen = s.tally() })
	return seen
}

// WaitSeen waits until what the bot has done matches.
func (s *Server) WaitSeen(t testing.TB, match func(Seen) bool) (seen Seen) {
	t.Helper()
	s.state.Await(t, func() bool { seen = s.tally(); return match(seen) },
		func() string { return fmt.Sprintf("more from the bot than %+v", seen) })
	return seen
}

func (s *Server) tally() Seen {
	seen := s.seen
	seen.Commands = s.commands
	for _, i := range s.interactions {
		if i.original != nil && i.original.Content == "" {
			seen.Thinking++
		}
	}
	return seen
}

// Messages implements [fake.Platform].
func (s *Server) Messages(user int) []fake.Message { return s.MessagesIn(s.Direct(user)) }

// Wait implements [fake.Platform].
func (s *Server) Wait(t testing.TB, user int, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return s.WaitIn(t, s.Direct(user), match)
}

// MessagesIn returns the bot's messages in a channel or a thread, oldest first.
func (s *Server) MessagesIn(channel string) (messages []fake.Message) {
	s.state.Do(func() { messages = s.fromBot(channel) })
	return messages
}

// WaitIn is Wait for a channel or a thread.
func (s *Server) WaitIn(t testing.TB, channel string, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return s.state.AwaitMessage(t, func() []fake.Message { return s.fromBot(channel) }, match)
}

// Notes returns the ephemeral messages that a user has been shown, oldest first.
func (s *Server) Notes(user int) (notes []fake.Message) {
	s.state.Do(func() { notes = s.notes(user) })
	return notes
}

// WaitNote is Wait for a user's ephemeral messages.
func (s *Server) WaitNote(t testing.TB, user int, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return s.state.AwaitMessage(t, func() []fake.Message { return s.notes(user) }, match)
}

// Detail is what a [fake.Message] does not tell.
type Detail struct {
	// Source is the text with its markup.
	Source string
	// ReplyTo is the id of the message that it is shown as a reply to.
	ReplyTo string
	// Rows holds the number of buttons in each row.
	Rows []int
	// Seconds and Waveform are those of a voice message.
	Seconds  float64
	Waveform []byte
}

// Detail describes the message with that id.
func (s *Server) Detail(t testing.TB, id string) (d Detail) {
	t.Helper()
	s.state.Do(func() {
		m := s.find(id)
		if m == nil {
			t.Fatalf("Discord has no message %q", id)
		}
		d.Source = m.Content
		if m.Referenced != nil {
			d.ReplyTo = m.Referenced.ID
		}
		for _, row := range m.Components {
			d.Rows = append(d.Rows, len(row.Children))
		}
		for _, a := range m.Attachments {
			d.Seconds, d.Waveform = a.Seconds, a.Waveform
		}
	})
	return d
}

func (s *Server) fromBot(channel string) (messages []fake.Message) {
	for _, m := range s.channels[channel].messages {
		if m.Author.ID == BotID && m.Type != starterMessage {
			messages = append(messages, s.shown(m))
		}
	}
	return messages
}

func (s *Server) notes(user int) (notes []fake.Message) {
	for _, i := range s.interactions {
		for _, m := range append([]*message{i.original}, i.followUps...) {
			if i.user == user && m != nil && m.Content != "" && m.Flags&ephemeral != 0 {
				notes = append(notes, fake.Message{User: user, Text: rendered(m.Content)})
			}
		}
	}
	return notes
}

func (s *Server) shown(m *message) fake.Message {
	shown := fake.Message{ID: m.ID, User: s.channels[m.Channel].user, Text: rendered(m.Content)}
	for _, row := range m.Components {
		for _, b := range row.Children {
			shown.Buttons = append(shown.Buttons, fake.Button{Label: b.Label, Data: b.CustomID})
		}
	}
	for _, a := range m.Attachments {
		shown.Files = append(shown.Files, fake.File{Name: a.Name, Data: s.files[a.ID], Voice: m.Flags&voiceMessage != 0})
	}
	return shown
}

// markup matches, in this order: what is shown as it stands (an escaped sign, code, an
// address), then the marks of a link, a style, a quotation and a heading.
var markup = regexp.MustCompile(`\\([^\w\s]|_)|` + "(?s:```(?:[\\w+#.-]*\n)?(.*?)\n?```)|`` ?(.+?) ?``|`([^`]+)`|" +
	`(https?://[^\s<\\*]*[\w/])|\[|\]\(<[^>]*>\)|\*|__|~~|\|\||(?m:^> |^#{1,3} )`)

// rendered is close to what a reader sees. It takes every mark to have its partner.
func rendered(content string) string {
	var text strings.Builder
	end := 0
	for _, at := range markup.FindAllStringSubmatchIndex(content, -1) {
		text.WriteString(content[end:at[0]])
		text.Write(markup.ExpandString(nil, "$1$2$3$4$5", content, at))
		end = at[1]
	}
	return text.String() + content[end:]
}
