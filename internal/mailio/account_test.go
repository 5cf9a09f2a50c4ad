package mailio

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

func TestOnlyLoopbackGoesUnencrypted(t *testing.T) {
	for address, want := range map[string]security{
		"imaps://127.0.0.1": implicitTLS, " IMAPS://Mail.Example/ ": implicitTLS,
		"imap://mail.example": startTLS, "imap://localhost.evil.example": startTLS, "imap://192.168.0.2:143": startTLS,
		"imap://localhost": cleartext, "imap://127.0.0.1:1143": cleartext, "imap://[::1]": cleartext,
	} {
		if server, err := ParseServer("imap", address); err != nil || server.security != want {
			t.Errorf("%q gives %+v, %v", address, server, err)
		}
	}
	for _, address := range []string{"", "mail.example:993", "smtps://mail.example", "imaps://me:secret@mail.example", "imaps://mail.example/Folder"} {
		if _, err := ParseServer("imap", address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}

func listen(t *testing.T) (net.Listener, Server) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	return listener, Server{Host: host, Port: port, security: cleartext}
}

// provider serves IMAP and SMTP, takes logins even without TLS, and counts them.
type provider struct {
	logins, mails atomic.Int32
	// hangUp ends a connection once its mail is accepted.
	hangUp bool
}

type imapSession struct {
	imapserver.Session
	*provider
}

func (s imapSession) Login(username, password string) error {
	s.logins.Add(1)
	return s.Session.Login(username, password)
}

type smtpSession struct {
	*provider
	conn *smtp.Conn
}

func (smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, _ string) error { s.logins.Add(1); return nil }), nil
}
func (smtpSession) Mail(string, *smtp.MailOptions) error { return nil }
func (smtpSession) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (smtpSession) Logout() error                        { return nil }
func (s smtpSession) Data(io.Reader) error               { s.mails.Add(1); return nil }
func (s smtpSession) Reset() {
	if s.hangUp && s.mails.Load() > 0 {
		s.conn.Conn().Close()
	}
}

func (p *provider) serve(t *testing.T, mode security, certificate, trust *tls.Config) *Account {
	imapListener, imapAt := listen(t)
	smtpListener, smtpAt := listen(t)
	if mode == implicitTLS {
		imapListener, smtpListener = tls.NewListener(imapListener, certificate), tls.NewListener(smtpListener, certificate)
	}
	imapAt.security, imapAt.trust, smtpAt.security, smtpAt.trust = mode, trust, mode, trust
	boxes, user, quiet := imapmemserver.New(), imapmemserver.NewUser("me", "secret"), log.New(io.Discard, "", 0)
	if err := user.Create("INBOX", nil); err != nil {
		t.Fatal(err)
	}
	boxes.AddUser(user)
	imapServer := imapserver.New(&imapserver.Options{
		TLSConfig: certificate, InsecureAuth: true, Logger: quiet,
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return imapSession{boxes.NewSession(), p}, nil, nil
		},
	})
	smtpServer := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return smtpSession{p, conn}, nil }))
	smtpServer.TLSConfig, smtpServer.AllowInsecureAuth, smtpServer.ErrorLog = certificate, true, quiet
	// Both end when their listeners close.
	go func() { _ = imapServer.Serve(imapListener) }()
	go func() { _ = smtpServer.Serve(smtpListener) }()
	return &Account{IMAP: imapAt, SMTP: smtpAt, Username: "me", Password: "secret"}
}

func useBoth(t *testing.T, account *Account) [2]error {
	folder, err := account.Open(t.Context(), "INBOX")
	if err == nil {
		folder.Close()
	}
	return [2]error{err, account.Send(t.Context(), "me@x", []string{"you@x"}, []byte("\r\nhi\r\n"))}
}

func TestNoLoginIsSentWithoutVerifiedTLS(t *testing.T) {
	web := httptest.NewTLSServer(nil) // only for its certificate
	web.Close()
	certificate, trust := &tls.Config{Certificates: web.TLS.Certificates}, &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(web.Certificate())
	for name, c := range map[string]struct {
		mode               security
		certificate, trust *tls.Config
		fault              string
	}{
		"TLS":                      {implicitTLS, certificate, trust, ""},
		"STARTTLS":                 {startTLS, certificate, trust, ""},
		"TLS, by an impostor":      {implicitTLS, certificate, nil, "certificate"},
		"STARTTLS, by an impostor": {startTLS, certificate, nil, "certificate"},
		"STARTTLS is stripped":     {startTLS, nil, trust, "STARTTLS"},
	} {
		var p provider
		for _, err := range useBoth(t, p.serve(t, c.mode, c.certificate, c.trust)) {
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("%s gives %v", name, err)
			}
		}
		if logins := p.logins.Load(); (logins == 0) == (c.fault == "") {
			t.Errorf("%s: %d logins", name, logins)
		}
	}
}

func TestAnAcceptedMailIsSentEvenIfTheGoodbyeFails(t *testing.T) {
	p := provider{hangUp: true}
	if err := useBoth(t, p.serve(t, cleartext, nil, nil))[1]; err != nil || p.mails.Load() != 1 {
		t.Errorf("%d mails, %v", p.mails.Load(), err)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	_, silent := listen(t)
	for _, silent.security = range []security{cleartext, startTLS, implicitTLS} {
		for _, err := range useBoth(t, &Account{IMAP: silent, SMTP: silent, Password: "secret", Timeout: 20 * time.Millisecond}) {
			if _, lasting := errors.AsType[*LoginError](err); err == nil || lasting {
				t.Errorf("got %v", err)
			}
		}
	}
}
