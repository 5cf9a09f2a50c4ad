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

	"github.com/jhillyerd/enmime/v2"

	"bridge/internal/fake"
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
	})
	builder := enmime.Builder().From(fmt.Sprint("User ", user), s.Address(user)).To("", Bot).
		Subject(l.Subject).Date(cmp.Or(l.Date, time.Now())).Header("Message-ID", "<"+id+">").Text([]byte(l.Text))
	if n := len(l.References); n > 0 {
		builder = builder.Header("In-Reply-To", "<"+l.References[n-1]+">").Header("References", "<"+strings.Join(l.References, "> <")+">")
	}
	for _, file := range l.Files {
		if file.Voice {
			builder = builder.AddInline(file.Data, "audio/ogg", file.Name, "")
		} else {
			builder = builder.AddAttachment(file.Data, cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), "application/octet-stream"), file.Name)
		}
	}
	root, err := builder.Build()
	must(t, err)
	// Only Base64 keeps a text file's line ends.
	for _, part := range root.DepthMatchAll(func(p *enmime.Part) bool { return p.Disposition != "" }) {
		part.ContentTransferEncoding = "base64"
	}
	outcome := "pass"
	if l.Forged {
		outcome = "fail"
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "Return-Path: <%[1]s>\r\nAuthentication-Results: %[2]s;\r\n\tspf=%[3]s smtp.mailfrom=%[1]s;\r\n"+
		"\tdmarc=%[3]s (p=none; dis=none) header.from=people.example\r\n", s.Address(user), Receiver, outcome)
	must(t, root.Encode(&out))
	return out.Bytes(), id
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
