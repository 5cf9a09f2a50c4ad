package telegram

import (
	"cmp"
	"fmt"
	"mime"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
)

// Post is a message that a user sends.
type Post struct {
	// Text is the caption if there is a file.
	Text string
	// Mention puts the bot's @name before the text.
	Mention bool
	// ReplyTo is the message of the bot's that this one answers.
	ReplyTo *fake.Message
	// ForwardedFrom names who wrote it, and makes it a forward.
	ForwardedFrom string
	// OwnForward makes it a forward of the user's own message.
	OwnForward bool
	// Written is when the original of a forward was sent. The default is now.
	Written time.Time
	// File is a document or a voice note.
	File *fake.File
	// Album is shared by files that are sent together.
	Album    string
	Sticker  bool
	Location *Location
	Contact  *Contact
}

// Post sends a message in this chat.
func (c Chat) Post(t testing.TB, user int, p Post) {
	t.Helper()
	s := c.server
	var target *message
	if p.ReplyTo != nil {
		_, target = s.lookUp(t, *p.ReplyTo)
	}
	if p.Mention {
		p.Text = "@" + Username + " " + p.Text
	}
	s.state.Do(func() {
		m := s.newMessage(c.chat, c.topic, person(user))
		m.Album, m.Location, m.Contact = p.Album, p.Location, p.Contact
		if target != nil {
			m.ReplyTo = target.onWire()
		}
		if written := cmp.Or(p.Written, time.Now()).Unix(); p.ForwardedFrom != "" {
			m.Origin = &wireOrigin{Type: "hidden_user", Name: p.ForwardedFrom, Date: written}
		} else if p.OwnForward {
			m.Origin = &wireOrigin{Type: "user", User: &m.From, Date: written}
		}
		switch {
		case p.Sticker:
			m.Sticker = s.store(fake.File{})
		case p.File == nil:
			m.Text, m.Entities = p.Text, entities(p.Text)
		case p.File.Voice:
			m.Voice, m.Caption, m.CaptionEntities = s.store(*p.File), p.Text, entities(p.Text)
			m.Voice.Name, m.Voice.MIME = "", "audio/ogg"
		default:
			m.Document, m.Caption, m.CaptionEntities = s.store(*p.File), p.Text, entities(p.Text)
		}
		if c.chat.privacyMode && target == nil && !commandForBot.MatchString(p.Text) {
			return
		}
		s.posts = append(s.posts, &m)
		s.enqueue(user, update{Message: encode(m)})
	})
}

var commandForBot = regexp.MustCompile(`^/\w+@` + Username + `\b`)

// StopDraft presses the stop button of the latest draft in a user's private chat.
func (s *Server) StopDraft(t testing.TB, user int) {
	t.Helper()
	s.state.Do(func() {
		c := s.chat(userID(user))
		if c.stoppable == nil {
			t.Error("there is no draft with a stop button")
		} else if s.wants("stopped_message_generation") {
			s.enqueue(user, update{Stop: encode(c.stoppable)})
		}
	})
}

// Backdate makes every message that users have sent older.
func (s *Server) Backdate(by time.Duration) {
	s.state.Do(func() {
		for _, m := range s.posts {
			m.Date -= int64(by.Seconds())
		}
	})
}

// EditLast gives the user's latest message, in any chat, a new text.
func (s *Server) EditLast(t testing.TB, user int, text string) {
	t.Helper()
	s.EditEarlier(t, user, "", text)
}

// EditEarlier gives a new text to the user's latest message that contains old.
func (s *Server) EditEarlier(t testing.TB, user int, old, text string) {
	t.Helper()
	s.state.Do(func() {
		for _, m := range slices.Backward(s.posts) {
			if m.From.ID != userID(user) || !strings.Contains(m.Text+m.Caption, old) {
				continue
			}
			if m.EditDate = time.Now().Unix(); m.Text != "" {
				m.Text, m.Entities = text, entities(text)
			} else {
				m.Caption, m.CaptionEntities = text, entities(text)
			}
			if s.wants("edited_message") {
				s.enqueue(user, update{Edit: encode(m)})
			}
			return
		}
		t.Errorf("user %d has sent no message with %q", user, old)
	})
}

func (s *Server) store(file fake.File) *wireFile {
	id := fmt.Sprintf("file-%d-%d", s.bot, s.lastID)
	s.files[id] = file.Data
	kind, _, _ := mime.ParseMediaType(mime.TypeByExtension(path.Ext(file.Name)))
	return &wireFile{ID: id, Name: file.Name, MIME: kind, Size: len(file.Data)}
}

// lookUp finds a message of the bot's.
func (s *Server) lookUp(t testing.TB, wanted fake.Message) (in Chat, found *message) {
	t.Helper()
	s.state.Do(func() {
		for _, c := range s.chats {
			if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.ID == wanted.ID }); i >= 0 {
				in, found = Chat{s, c, c.messages[i].topic}, c.messages[i]
			}
		}
	})
	if found == nil {
		t.Fatalf("this bot has sent no message %q", wanted.ID)
	}
	return in, found
}

// Say sends text in a user's private chat.
func (s *Server) Say(t testing.TB, user int, text string) {
	s.Private(user).Post(t, user, Post{Text: text})
}

// Speak sends a voice note in a user's private chat.
func (s *Server) Speak(t testing.TB, user int, audio []byte) {
	s.Private(user).Post(t, user, Post{File: &fake.File{Data: audio, Voice: true}})
}

// Attach sends a document in a user's private chat.
func (s *Server) Attach(t testing.TB, user int, name string, data []byte, caption string) {
	s.Private(user).Post(t, user, Post{Text: caption, File: &fake.File{Name: name, Data: data}})
}

// Reply answers a message of the bot's, in whichever chat it is.
func (s *Server) Reply(t testing.TB, user int, m fake.Message, text string) {
	t.Helper()
	in, _ := s.lookUp(t, m)
	in.Post(t, user, Post{Text: text, ReplyTo: &m})
}

type press struct {
	from     *chat // the presser's private chat
	answered bool
}

// Press presses a button as it stood in m.
func (s *Server) Press(t testing.TB, user int, m fake.Message, label string) {
	t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b fake.Button) bool { return b.Label == label })
	if i < 0 {
		t.Fatalf("no button %q among %v under %q", label, m.Buttons, m.Text)
	}
	_, found := s.lookUp(t, m)
	s.state.Do(func() {
		id := strconv.Itoa(len(s.presses) + 1)
		s.presses[id] = &press{from: s.chat(userID(user))}
		s.enqueue(user, update{Press: encode(struct {
			ID      string       `json:"id"`
			From    wireUser     `json:"from"`
			Message *wireMessage `json:"message"`
			Data    string       `json:"data"`
		}{id, person(user), found.onWire(), m.Buttons[i].Data})})
	})
}

// Correct presses a button, waits for the bot's next message or edit in that chat, and then
// sends the text. In a group it mentions the bot.
func (s *Server) Correct(t testing.TB, user int, m fake.Message, label, text string) {
	t.Helper()
	in, _ := s.lookUp(t, m)
	var before int
	s.state.Do(func() { before = in.chat.writes })
	s.Press(t, user, m, label)
	s.state.Await(t, func() bool { return in.chat.writes > before }, func() string { return "the bot to ask for the correction" })
	in.Post(t, user, Post{Text: text, Mention: in.chat.user == 0})
}

// Notes returns the bot's answers to a user's presses, oldest first. One without text is "".
func (s *Server) Notes(user int) (notes []string) {
	s.state.Do(func() { notes = slices.Clone(s.chat(userID(user)).notes) })
	return notes
}

// WaitNotes returns Notes once there are at least n.
func (s *Server) WaitNotes(t testing.TB, user, n int) []string {
	t.Helper()
	c := s.Private(user).chat
	s.state.Await(t, func() bool { return len(c.notes) >= n },
		func() string { return fmt.Sprintf("%d answers to presses; so far %q", n, c.notes) })
	return s.Notes(user)
}
