package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"

	"bridge/e2e/fake"
)

// Letter is a mail that a user writes.
type Letter struct {
	Subject, Text string
	Files         []fake.File
	// References is the thread so far, without brackets. It ends with the parent.
	References []string
	// Date is now if it is zero.
	Date time.Time
	// Forged has the provider record that DMARC failed.
	Forged bool
}

// Compose returns a letter as it would lie in the inbox, with the provider's verdict on top.
func (s *Server) Compose(t testing.TB, user int, l Letter) []byte {
	t.Helper()
	raw, _ := s.compose(t, user, l)
	return raw
}

func (s *Server) compose(t testing.TB, user int, l Letter) (raw []byte, id string) {
	t.Helper()
	s.state.Do(func() {
		s.written++
		id = fmt.Sprintf("letter-%d@people.example", s.written)
		// Nobody writes the same letter twice in one second, so its Date tells it from a copy.
		if same := fmt.Sprint(user, l.Subject, l.Text); l.Date.IsZero() {
			l.Date = time.Unix(max(time.Now().Unix(), s.dates[same]+1), 0)
			s.dates[same] = l.Date.Unix()
		}
	})
	var header mail.Header
	header.SetAddressList("From", []*mail.Address{{Name: fmt.Sprint("User ", user), Address: s.Address(user)}})
	header.SetAddressList("To", []*mail.Address{{Address: Bot}})
	header.SetSubject(l.Subject)
	header.SetDate(l.Date)
	header.SetMessageID(id)
	header.SetMsgIDList("In-Reply-To", l.References[max(len(l.References)-1, 0):])
	header.SetMsgIDList("References", l.References)
	whole := part(header.Header, "text/plain; charset=utf-8", "quoted-printable", []byte(l.Text))
	if len(l.Files) > 0 {
		parts := []*message.Entity{part(message.Header{}, "text/plain; charset=utf-8", "quoted-printable", []byte(l.Text))}
		for _, file := range l.Files {
			parts = append(parts, filePart(file))
		}
		header.Set("Content-Type", "multipart/mixed")
		var err error
		whole, err = message.NewMultipart(header.Header, parts)
		must(t, err)
	}
	outcome := "pass"
	if l.Forged {
		outcome = "fail"
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "Return-Path: <%[1]s>\r\nAuthentication-Results: %[2]s;\r\n\tspf=%[3]s smtp.mailfrom=%[1]s;\r\n"+
		"\tdmarc=%[3]s (p=none; dis=none) header.from=people.example\r\n", s.Address(user), Receiver, outcome)
	must(t, whole.WriteTo(&out))
	return out.Bytes(), id
}

func part(header message.Header, kind, encoding string, content []byte) *message.Entity {
	header = header.Copy()
	header.Set("Content-Type", kind)
	header.Set("Content-Transfer-Encoding", encoding)
	return &message.Entity{Header: header, Body: bytes.NewReader(content)}
}

// filePart marks a voice note as inline, as phones do.
func filePart(file fake.File) *message.Entity {
	kind, disposition := cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), "application/octet-stream"), "attachment"
	if file.Voice {
		kind, disposition = "audio/ogg", "inline"
	}
	var header message.Header
	header.SetContentDisposition(disposition, map[string]string{"filename": file.Name})
	return part(header, kind, "base64", file.Data)
}

// Write delivers a letter, and returns its Message-ID.
func (s *Server) Write(t testing.TB, user int, l Letter) string {
	t.Helper()
	raw, id := s.compose(t, user, l)
	s.state.Do(func() { s.latest[user] = raw })
	s.Deliver(t, raw)
	return id
}

// NewThread starts a thread, which Say, Speak and Attach then continue.
func (s *Server) NewThread(t testing.TB, user int, subject, text string) {
	t.Helper()
	id := s.Write(t, user, Letter{Subject: subject, Text: text})
	s.state.Do(func() { s.roots[user] = id })
}

// post continues the user's thread without answering any mail of Bridge's. If there is no
// thread yet, it starts one with no subject.
func (s *Server) post(t testing.TB, user int, l Letter) {
	t.Helper()
	var root string
	s.state.Do(func() { root = s.roots[user] })
	if root != "" {
		l.Subject, l.References = "Re:", []string{root}
	}
	id := s.Write(t, user, l)
	s.state.Do(func() { s.roots[user] = cmp.Or(root, id) })
}

// Say implements [fake.Platform].
func (s *Server) Say(t testing.TB, user int, text string) {
	t.Helper()
	s.post(t, user, Letter{Text: text})
}

// Speak implements [fake.Platform].
func (s *Server) Speak(t testing.TB, user int, audio []byte) {
	t.Helper()
	s.post(t, user, Letter{Files: []fake.File{{Name: "voice.ogg", Data: audio, Voice: true}}})
}

// Attach implements [fake.Platform].
func (s *Server) Attach(t testing.TB, user int, name string, data []byte, caption string) {
	t.Helper()
	s.post(t, user, Letter{Text: caption, Files: []fake.File{{Name: name, Data: data}}})
}

// Redeliver implements [fake.Platform].
func (s *Server) Redeliver(t testing.TB, user int) {
	t.Helper()
	var raw []byte
	s.state.Do(func() { raw = s.latest[user] })
	s.Deliver(t, raw)
}

// Reply answers one of Bridge's mails as a phone does: the text, a signature, and the quote.
// It returns the reply's Message-ID.
func (s *Server) Reply(t testing.TB, user int, m fake.Message, text string) string {
	t.Helper()
	return s.Write(t, user, s.ReplyTo(t, m, text))
}

// ReplyTo returns the letter that Reply sends, for a test to change.
func (s *Server) ReplyTo(t testing.TB, m fake.Message, text string) Letter {
	t.Helper()
	mails := s.sentTo(m.User)
	i := slices.IndexFunc(mails, func(sent sentMail) bool { return sent.ID == m.ID })
	if i < 0 {
		t.Fatalf("Bridge has sent no mail %q", m.ID)
	}
	subject, err := mails[i].header.Subject()
	must(t, err)
	references, err := mails[i].header.MsgIDList("References")
	must(t, err)
	return Letter{
		Subject: "Re: " + strings.TrimPrefix(subject, "Re: "), References: append(references, m.ID),
		Text: fmt.Sprintf("%s\n\nSent from my phone\n\nOn %s, Bridge <%s> wrote:\n\n> %s\n",
			text, time.Now().Format("2 Jan 2006, at 15:04"), Bot, strings.ReplaceAll(m.Text, "\n", "\n> ")),
	}
}

// Press implements [fake.Platform]: it sends the mail that the button's link opens.
func (s *Server) Press(t testing.TB, user int, m fake.Message, label string) {
	t.Helper()
	s.Correct(t, user, m, label, "")
}

// Correct implements [fake.Platform]: it types into the mail that the button's link opens.
func (s *Server) Correct(t testing.TB, user int, m fake.Message, label, text string) {
	t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b fake.Button) bool { return b.Label == label })
	if i < 0 {
		t.Fatalf("no button %q among %v", label, m.Buttons)
	}
	to, query, _ := strings.Cut(strings.TrimPrefix(m.Buttons[i].Data, "mailto:"), "?")
	if to != Bot {
		t.Fatalf("button %q writes to %q", label, to)
	}
	// To a mail client, a plus sign in the link is a plus sign.
	fields, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	must(t, err)
	s.Write(t, user, Letter{Subject: fields.Get("subject"), Text: fields.Get("body") + text + "\n\nSent from my phone\n"})
}
