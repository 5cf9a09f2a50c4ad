// Package mailio reads and writes mail: IMAP, SMTP, their logins, and MIME. It knows nothing
// of chats, or of who may write to Bridge.
package mailio

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/emersion/go-smtp"

	"bridge/internal/text"
)

// Account is a mailbox and the way into it.
type Account struct {
	// Address is in lower case. Preset is empty for a provider that is not known.
	Address string
	Preset  Preset
	// loginFix says what to do about a refused login.
	loginFix error

	IMAP, SMTP Server
	Username   string
	// Password is used unless there are tokens.
	Password string
	tokens   *tokens
	// Timeout is how long a server may take over one command. Zero means 30 seconds.
	Timeout time.Duration
}

// timeout allows for a command that carries size bytes over a slow line.
func (a *Account) timeout(size int64) time.Duration {
	const slowBytesPerSecond = 50 << 10
	return cmp.Or(a.Timeout, 30*time.Second) + time.Duration(size/slowBytesPerSecond)*time.Second
}

// LoginError says that a server refused the credentials themselves, and names the fix.
type LoginError struct{ error }

func (e *LoginError) Unwrap() error { return e.error }

// SendingError says that a mailbox can be read, but that its SMTP server cannot be used.
type SendingError struct{ error }

func (e *SendingError) Unwrap() error { return e.error }

// Check logs in to both servers. It reads and sends no mail. If only SMTP fails, the error is a [*SendingError].
func (a *Account) Check(ctx context.Context) error {
	folder, err := a.Open(ctx, "INBOX")
	if err != nil {
		return err
	}
	folder.Close()
	if err := a.submit(ctx, func(net.Conn, *smtp.Client) error { return nil }); err != nil {
		return &SendingError{err}
	}
	return nil
}

// CheckLogin is [Account.Check] for `bridge doctor`. It takes the arguments of [NewAccount], and says what it found.
func CheckLogin(ctx context.Context, say *text.Printer, section string, s Settings, save SaveToken) (string, error) {
	account, err := NewAccount(section, s, save)
	if err != nil {
		return "", err
	}
	return say.Sprintf("IMAP and SMTP accept the login of %s", s.Address), account.Check(ctx)
}

// redact makes a server's answer to a login fit to show, even if it echoes the secret.
func redact(answer, secret string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(answer, secret, "***")), " ")
}

// Server is where IMAP or SMTP is served, and how the connection is protected.
type Server struct {
	Host, Port string
	security   security
	// trust replaces the system's certificate authorities in tests.
	trust *tls.Config
}

type security int

const (
	implicitTLS security = iota
	startTLS
	cleartext
)

var defaultPorts = map[string]string{"imaps": "993", "imap": "143", "smtps": "465", "smtp": "587"}

// ParseServer reads a URL for the protocol "imap" or "smtp". The scheme with a final "s" means
// TLS; the one without demands STARTTLS, except on loopback.
func ParseServer(protocol, address string) (Server, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || strings.TrimSuffix(u.Scheme, "s") != protocol ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		// The address is left out, as it may hold a password.
		return Server{}, text.Errorf("write it as %[1]ss://HOST[:PORT] for TLS or %[1]s://HOST[:PORT] for STARTTLS, "+
			"with no login or path", protocol)
	}
	server := Server{Host: strings.ToLower(u.Hostname()), Port: cmp.Or(u.Port(), defaultPorts[u.Scheme])}
	if u.Scheme == protocol {
		server.security = startTLS
		if isLoopback(server.Host) {
			server.security = cleartext
		}
	}
	return server, nil
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (s Server) tlsConfig() *tls.Config {
	config := cmp.Or(s.trust, &tls.Config{}).Clone()
	config.ServerName = s.Host
	return config
}

func (s Server) dial(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	dialer, address := &net.Dialer{Timeout: timeout}, net.JoinHostPort(s.Host, s.Port)
	if s.security == implicitTLS {
		return (&tls.Dialer{NetDialer: dialer, Config: s.tlsConfig()}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// withTimeout runs work, and closes conn if time runs out or ctx ends first. That is the only way
// to interrupt the mail libraries, which take no context.
func withTimeout(ctx context.Context, limit time.Duration, conn net.Conn, work func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, text.Errorf("no answer within %s", limit))
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err := work()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
