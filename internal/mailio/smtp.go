package mailio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"bridge/internal/text"
)

// RejectedError says that a server will never take this mail.
type RejectedError struct {
	error
	TooLarge bool
}

func (e *RejectedError) Unwrap() error { return e.error }

// ErrUnconfirmed says that the connection failed during a send, so that the mail may have left.
var ErrUnconfirmed = text.Errorf("the mail server did not confirm it")

var errSMTPOff = text.Errorf("Microsoft has turned SMTP login off for this mailbox; " +
	"in an organisation, an administrator can turn on Authenticated SMTP for it")

// Send makes one attempt to submit a mail. Refused credentials give a [*LoginError] and a
// refused mail a [*RejectedError]; any other error may be temporary.
func (a *Account) Send(ctx context.Context, from string, to []string, raw []byte) error {
	return a.send(ctx, from, to, int64(len(raw)), bytes.NewReader(raw))
}

// SendDraft is Send for a mail that is encoded as it leaves.
func (a *Account) SendDraft(ctx context.Context, from string, to []string, d Draft) error {
	size, err := d.Size()
	if err != nil {
		return err
	}
	raw, encoder := io.Pipe()
	defer raw.Close()
	go func() { encoder.CloseWithError(d.Write(encoder)) }()
	return a.send(ctx, from, to, size, raw)
}

// SizeLimit returns the size in bytes of the largest mail that the SMTP server takes, or zero if it names none.
func (a *Account) SizeLimit(ctx context.Context) (limit int64, err error) {
	err = a.submit(ctx, func(_ net.Conn, client *smtp.Client) error {
		size, _ := client.MaxMessageSize()
		limit = int64(size)
		return nil
	})
	return limit, err
}

func (a *Account) send(ctx context.Context, from string, to []string, size int64, raw io.Reader) error {
	return a.submit(ctx, func(conn net.Conn, client *smtp.Client) error {
		// The final answer is worth a long wait: without it, a retry may send a second copy.
		err := withTimeout(ctx, 4*a.timeout(0)+a.timeout(size), conn, func() error {
			return client.SendMail(from, to, raw)
		})
		answer, ok := errors.AsType[*smtp.SMTPError](err)
		switch {
		case !ok && err != nil:
			return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
		case !ok || answer.Temporary() || answer.EnhancedCode == dailyQuota:
			return err
		case answer.Code == authRequired:
			return a.refusedBy(a.SMTP, answer.Error(), false)
		default:
			isTooLarge := answer.Code == tooLarge || answer.EnhancedCode == tooLargeForSystem
			return &RejectedError{text.Errorf("the mail server rejected it: %s", answer.Error()), isTooLarge}
		}
	})
}

const (
	authRequired = 530
	tooLarge     = 552
)

var (
	tooLargeForSystem = smtp.EnhancedCode{5, 3, 4}
	// dailyQuota is how Gmail says that an account has sent enough for today.
	dailyQuota = smtp.EnhancedCode{5, 4, 5}
)

func (a *Account) submit(ctx context.Context, send func(net.Conn, *smtp.Client) error) error {
	secret, err := a.secret(ctx)
	if err != nil {
		return err
	}
	conn, err := a.SMTP.dial(ctx, a.timeout(0))
	if err != nil {
		return text.Errorf("connecting to SMTP: %w", err)
	}
	defer conn.Close()
	var client *smtp.Client
	err = withTimeout(ctx, a.timeout(0), conn, func() (err error) {
		if a.SMTP.security != startTLS {
			client = smtp.NewClient(conn)
		} else if client, err = smtp.NewClientStartTLS(conn, a.SMTP.tlsConfig()); err != nil {
			return text.Errorf("STARTTLS failed, and no login is sent without it: %w", err)
		}
		return a.loginSMTP(client, secret)
	})
	if err != nil {
		return text.Errorf("opening SMTP: %w", err)
	}
	if err := send(conn, client); err != nil {
		return err
	}
	// The mail has been accepted, even if QUIT fails.
	_ = withTimeout(ctx, time.Second, conn, client.Quit)
	return nil
}

func (a *Account) loginSMTP(client *smtp.Client, secret string) error {
	if err := client.Hello("localhost"); err != nil {
		return err
	}
	if offered, _ := client.Extension("AUTH"); !offered {
		return nil // a relay that knows its clients by their network
	}
	mechanism := sasl.NewPlainClient("", a.Username, secret)
	if a.tokens != nil {
		mechanism = xoauth2{a.Username, secret}
	} else if !client.SupportsAuth(sasl.Plain) {
		mechanism = sasl.NewLoginClient(a.Username, secret)
	}
	err := client.Auth(mechanism)
	answer, ok := errors.AsType[*smtp.SMTPError](err)
	if !ok {
		return err
	}
	if strings.Contains(answer.Message, "SmtpClientAuthentication is disabled") {
		return &LoginError{errSMTPOff}
	}
	return a.refusedBy(a.SMTP, redact(answer.Error(), secret), answer.Temporary())
}
