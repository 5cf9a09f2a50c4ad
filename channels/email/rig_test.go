package email

import (
	"context"
	"flag"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake"
	"bridge/e2e/fake/inbox"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	_ = flag.Set("rapid.seed", "1")
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

const ann = "user1@people.example"

// rig is a Mailbox on a provider of its own, with users 1 and 2 let in.
type rig struct {
	*mail.Server
	t     *testing.T
	box   *Mailbox
	inbox *inbox.Inbox
	// read is how many messages next has returned.
	read int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	server := mail.New(t)
	return &rig{Server: server, t: t, box: newBox(t, Options{Settings: server.Settings()}), inbox: inbox.New(ann, server.Address(2))}
}

// newBox returns a Mailbox for which DNS has no records.
func newBox(t testing.TB, options Options) *Mailbox {
	t.Helper()
	box, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	box.keys.lookup = func(context.Context, string) ([]string, error) { return nil, &net.DNSError{IsNotFound: true} }
	return box
}

// start runs the Mailbox until stop is called or the test ends. It returns once the mail that
// was waiting has been looked at.
func (r *rig) start() (stop func()) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan error)
	box := r.box
	go func() { ended <- box.Run(ctx, r.inbox) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Errorf("Run: %v", err)
		}
	})
	r.t.Cleanup(stop)
	r.WaitConnected(r.t)
	return stop
}

// whileDown has mail arrive between two runs, which spares the wait for IDLE.
func (r *rig) whileDown(deliver func()) (stop func()) {
	r.t.Helper()
	r.start()()
	deliver()
	return r.start()
}

func (r *rig) next() channels.Message {
	r.t.Helper()
	r.read++
	return r.inbox.WaitMessages(r.t, r.read)[r.read-1]
}

func (r *rig) expect(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if m := r.next(); m.Text != text || m.From.Doubt != "" {
			r.t.Fatalf("got %q with doubt %q, want %q", m.Text, m.From.Doubt, text)
		}
	}
}

func (r *rig) expectDoubt(reason string) {
	r.t.Helper()
	m := r.next()
	if !strings.Contains(m.From.Doubt, reason) || m.Text != "" || m.Anchor != "" || len(m.Quotes)+len(m.Files) > 0 {
		r.t.Fatalf("got %+v, want no content and a doubt about %q", m, reason)
	}
}

func (r *rig) waitHealth(state channels.State, detail string) {
	r.t.Helper()
	r.inbox.Wait(r.t, func(s inbox.State) bool { return s.Health.State == state && strings.Contains(s.Health.Detail, detail) })
}

// answer sends a reply to a message, and returns it as its reader sees it.
func (r *rig) answer(to channels.Message, nonce, markdown string, buttons ...channels.Button) fake.Message {
	r.t.Helper()
	part := channels.Part{Text: r.box.Render(markdown)[0], Anchor: to.Anchor, Nonce: nonce, Buttons: buttons}
	if id, err := r.box.Send(r.t.Context(), to.Address, part); err != nil || string(id) != nonce {
		r.t.Fatalf("Send gave %q, %v", id, err)
	}
	sent := r.Messages(1)
	return sent[len(sent)-1]
}

func (r *rig) lastSent() *mailio.Mail {
	r.t.Helper()
	sent := r.Raw(1)
	parsed, err := mailio.Parse(sent[len(sent)-1], 32)
	if err != nil {
		r.t.Fatal(err)
	}
	return parsed
}

// bodiesFetched counts the whole mails that were asked for.
func (r *rig) bodiesFetched() int {
	return strings.Count(strings.Join(r.Commands(), "\n"), "BODY.PEEK[]")
}

func crlf(text string) []byte { return []byte(strings.ReplaceAll(text, "\n", "\r\n")) }

const (
	passed  = "Authentication-Results: " + mail.Receiver + "; dmarc=pass header.from=people.example\n"
	fromAnn = "From: Ann <" + ann + ">\nTo: " + mail.Bot + "\n"
)

var dated = "Date: " + time.Now().Format(time.RFC1123Z) + "\n"

var offline = config.Email{
	Address: mail.Bot, Password: "x", IMAPURL: "imap://127.0.0.1:1", SMTPURL: "smtp://127.0.0.1:1", AuthservID: mail.Receiver,
}

// examined judges a mail's header, with no server.
func examined(t testing.TB, settings config.Email, raw []byte) incomingMail {
	t.Helper()
	header, _ := mailio.SplitHeader(raw)
	return newBox(t, Options{Settings: settings}).examine(mailio.Summary{Header: header}, []string{ann})
}

// fromLetIn reads an authentic mail from Ann, given the rest of its header and its body.
func fromLetIn(t testing.TB, rest string) channels.Message {
	t.Helper()
	raw := crlf(passed + fromAnn + rest)
	return examined(t, offline, raw).read(raw, 32)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}
