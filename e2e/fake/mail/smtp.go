package mail

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"bridge/e2e/fake"
)

// sentMail is a mail from Bridge, as one recipient got it.
type sentMail struct {
	fake.Message
	header mail.Header
	raw    []byte
}

func (s *Server) serveSMTP(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &submission{server: s, conn: c.Conn()}, nil }))
	server.MaxMessageBytes = AnnouncedSize
	server.AllowInsecureAuth = true
	server.MaxLineLength = 1000
	go server.Serve(listener) //nolint:errcheck // it returns when it is closed
	t.Cleanup(func() {
		listener.Close()
		server.Close()
	})
	return listener.Addr().String()
}

// submission is one SMTP connection.
type submission struct {
	server   *Server
	conn     net.Conn
	loggedIn bool
	users    []int
}

func (*submission) AuthMechanisms() []string { return []string{sasl.Plain, "XOAUTH2"} }

func (c *submission) Auth(mechanism string) (sasl.Server, error) {
	off := false
	if c.server.state.Do(func() { off = c.server.smtpOff }); off {
		return nil, &smtp.SMTPError{
			Code: 535, EnhancedCode: smtp.EnhancedCode{5, 7, 139},
			Message: "Authentication unsuccessful, SmtpClientAuthentication is disabled for the Mailbox.",
		}
	}
	if mechanism != sasl.Plain {
		return c, nil
	}
	return sasl.NewPlainServer(func(_, username, password string) error {
		if c.loggedIn = username == Bot && password == Password; !c.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

// Next is XOAUTH2 as Gmail speaks it: a bad token gets a challenge first, and then the refusal.
func (c *submission) Next(response []byte) (challenge []byte, done bool, err error) {
	c.loggedIn = string(response) == "user="+Bot+"\x01auth=Bearer "+AccessToken+"\x01\x01"
	switch {
	case c.loggedIn:
		return nil, true, nil
	case len(response) > 0:
		return []byte(`{"status":"401","schemes":"bearer"}`), false, nil
	}
	return nil, true, smtp.ErrAuthFailed
}

func (c *submission) Mail(from string, _ *smtp.MailOptions) error {
	if !c.loggedIn || from != Bot {
		return &smtp.SMTPError{Code: 530, Message: "Authentication required"}
	}
	return nil
}

func (c *submission) Rcpt(to string, _ *smtp.RcptOptions) error {
	var user int
	if _, err := fmt.Sscanf(to, "user%d@", &user); err != nil || to != c.server.Address(user) {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No such user"}
	}
	c.users = append(c.users, user)
	return nil
}

var messageID = regexp.MustCompile(`(?mi)^Message-ID:\s+<[^>]*>`)

func (c *submission) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	s := c.server
	s.state.Do(func() {
		if s.failures > 0 {
			s.failures--
			err = &smtp.SMTPError{Code: 451, Message: "Try again later"}
			return
		}
		if len(raw) > s.sizeLimit {
			err = smtp.ErrDataTooLarge
			return
		}
		if s.rewriteIDs {
			raw = messageID.ReplaceAll(raw, fmt.Appendf(nil, "Message-ID: <rewritten-%d@provider.example>", len(s.sent)))
		}
		var m sentMail
		if m, err = parse(raw); err != nil {
			err = &smtp.SMTPError{Code: 554, Message: "Malformed mail: " + err.Error()}
			return
		}
		for _, m.User = range c.users {
			s.sent = append(s.sent, m)
		}
		if s.toLose > 0 {
			s.toLose--
			c.conn.Close()
		}
	})
	return err
}

func (c *submission) Reset()      { c.users = nil }
func (*submission) Logout() error { return nil }

var mailLink = regexp.MustCompile(`<a href="(mailto:[^"]*\?[^"]*)"[^>]*>([^<]*)</a>`)

func parse(raw []byte) (sentMail, error) {
	reader, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return sentMail{}, err
	}
	m := sentMail{header: reader.Header, raw: raw}
	if m.ID, err = reader.Header.MessageID(); err != nil {
		return m, err
	}
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return m, nil
		} else if err != nil {
			return m, err
		}
		content, err := io.ReadAll(part.Body)
		if err != nil {
			return m, err
		}
		kind := part.Header.Get("Content-Type")
		if attachment, ok := part.Header.(*mail.AttachmentHeader); ok {
			name, _ := attachment.Filename()
			m.Files = append(m.Files, fake.File{Name: name, Data: content, Voice: strings.HasPrefix(kind, "audio/")})
		} else if strings.HasPrefix(kind, "text/plain") {
			m.Text = strings.ReplaceAll(string(content), "\r\n", "\n")
		} else {
			for _, link := range mailLink.FindAllStringSubmatch(string(content), -1) {
				m.Buttons = append(m.Buttons, fake.Button{Label: html.UnescapeString(link[2]), Data: html.UnescapeString(link[1])})
			}
		}
	}
}

// FailSends implements [fake.Platform].
func (s *Server) FailSends(n int) { s.state.Do(func() { s.failures = n }) }

// LoseResponses has the next n mails taken, and their connections cut before the response.
func (s *Server) LoseResponses(n int) { s.state.Do(func() { s.toLose = n }) }

// AnnouncedSize is the SIZE that SMTP announces, which is Gmail's.
const AnnouncedSize = 35_882_577

// LimitSize has SMTP refuse smaller mails than it has announced, as a filter behind it can. At first it takes 25 MiB.
func (s *Server) LimitSize(bytes int) { s.state.Do(func() { s.sizeLimit = bytes }) }

// TurnOffSMTPLogin has SMTP refuse every login, as Microsoft does for many mailboxes.
func (s *Server) TurnOffSMTPLogin() { s.state.Do(func() { s.smtpOff = true }) }

// RewriteIDs makes SMTP replace each Message-ID with one of its own, as some providers do.
func (s *Server) RewriteIDs() { s.state.Do(func() { s.rewriteIDs = true }) }

func (s *Server) sentTo(user int) (mails []sentMail) {
	s.state.Do(func() {
		mails = slices.DeleteFunc(slices.Clone(s.sent), func(m sentMail) bool { return m.User != user })
	})
	return mails
}

// Messages implements [fake.Platform]. Text is the text part, and ID the Message-ID.
func (s *Server) Messages(user int) (messages []fake.Message) {
	s.state.Do(func() { messages = s.messages(user) })
	return messages
}

func (s *Server) messages(user int) (messages []fake.Message) {
	for _, m := range s.sent {
		if m.User == user {
			messages = append(messages, m.Message)
		}
	}
	return messages
}

// Raw returns the same mails as Messages, as they were received.
func (s *Server) Raw(user int) (mails [][]byte) {
	for _, m := range s.sentTo(user) {
		mails = append(mails, m.raw)
	}
	return mails
}

// Wait implements [fake.Platform].
func (s *Server) Wait(t testing.TB, user int, match func(fake.Message) bool) fake.Message {
	t.Helper()
	return s.state.AwaitMessage(t, func() []fake.Message { return s.messages(user) }, match)
}
