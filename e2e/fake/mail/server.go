// Package mail is a mail provider on loopback: a real Dovecot for Bridge's inbox, an SMTP
// server for its replies, and the people who write to it.
package mail

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-imap/v2/imapclient"

	"bridge/config"
	"bridge/e2e/fake"
)

// Bridge's account.
const (
	Bot      = "bridge@provider.example"
	Password = "mail-password-for-tests"
	// AccessToken is what both servers take over XOAUTH2.
	AccessToken = "mail-access-token-for-tests"
	// Receiver is the name in the provider's Authentication-Results.
	Receiver = "mx.provider.example"
)

// Server is the provider. It implements [fake.Platform].
type Server struct {
	socket, imapAddress, smtpAddress string

	// postman is the connection that delivers mail.
	postman   *imapclient.Client
	postmanMu sync.Mutex

	state fake.Monitor
	front front
	sent  []sentMail
	// failures is how many more sends fail, and sizeLimit the largest that is taken.
	failures, sizeLimit int
	toLose              int
	rewriteIDs, smtpOff bool
	written             int
	// roots holds the Message-ID that began each user's thread, and latest their last mail.
	roots  map[int]string
	latest map[int][]byte
	// dates holds the last Date of each letter's content, in Unix seconds.
	dates map[string]int64
}

var _ fake.Platform = (*Server)(nil)

// New starts a provider that stops with the test. Without Dovecot it skips the test, or
// fails it in CI.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{socket: startDovecot(t), sizeLimit: 25 << 20, roots: map[int]string{}, latest: map[int][]byte{}, dates: map[string]int64{}}
	s.connectPostman(t)
	s.imapAddress, s.smtpAddress = s.serveFront(t), s.serveSMTP(t)
	return s
}

// Address is a user's address.
func (*Server) Address(user int) string { return fmt.Sprintf("user%d@people.example", user) }

// Channel implements [fake.Platform].
func (*Server) Channel() string { return "email" }

// Settings connects Bridge and allows the given users.
func (s *Server) Settings(allowed ...int) config.Email {
	settings := config.Email{
		Address: Bot, Password: Password, AuthservID: Receiver,
		IMAPURL: "imap://" + s.imapAddress, SMTPURL: "smtp://" + s.smtpAddress,
	}
	for _, user := range allowed {
		settings.Allow = append(settings.Allow, s.Address(user))
	}
	return settings
}

// Env implements [fake.Platform].
func (s *Server) Env(allowed ...int) []string {
	settings := s.Settings(allowed...)
	return []string{
		"BRIDGE_EMAIL_ADDRESS=" + settings.Address,
		"BRIDGE_EMAIL_PASSWORD=" + settings.Password,
		"BRIDGE_EMAIL_AUTHSERV_ID=" + settings.AuthservID,
		"BRIDGE_EMAIL_IMAP_URL=" + settings.IMAPURL,
		"BRIDGE_EMAIL_SMTP_URL=" + settings.SMTPURL,
		"BRIDGE_EMAIL_ALLOW=" + strings.Join(settings.Allow, ","),
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("fake mail: %v", err)
	}
}
