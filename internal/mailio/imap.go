package mailio

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"

	"bridge/internal/text"
)

// UID names a mail within one Validity of its folder. Later mail has higher ones.
type UID = imap.UID

// Folder is a connection with one folder open. Reading changes nothing there, flags included.
// Every command has a timeout. It is not safe for concurrent use.
type Folder struct {
	Name string
	// Validity changes when the server renumbers the folder.
	Validity uint32
	// Next was the lowest unused UID when the folder was opened.
	Next UID

	account *Account
	conn    net.Conn
	client  *imapclient.Client
	count   uint32
	canIdle bool
	changed chan struct{}
}

// Open logs in and opens a folder. Refused credentials give a [*LoginError].
func (a *Account) Open(ctx context.Context, name string) (*Folder, error) {
	secret, err := a.secret(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := a.IMAP.dial(ctx, a.timeout(0))
	if err != nil {
		return nil, text.Errorf("connecting to IMAP: %w", err)
	}
	f := &Folder{account: a, conn: conn, changed: make(chan struct{}, 1)}
	for _, step := range []func() error{f.greet, func() error { return f.login(secret) }, func() error { return f.examine(name) }} {
		if err := f.do(ctx, step); err != nil {
			conn.Close()
			return nil, text.Errorf("opening IMAP: %w", err)
		}
	}
	return f, nil
}

func (f *Folder) do(ctx context.Context, command func() error) error {
	return withTimeout(ctx, f.account.timeout(0), f.conn, command)
}

func (f *Folder) greet() (err error) {
	options := &imapclient.Options{
		TLSConfig: f.account.IMAP.tlsConfig(),
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{
			// This runs in the connection's reader, so it must not block.
			Mailbox: func(news *imapclient.UnilateralDataMailbox) {
				if news.NumMessages != nil {
					select {
					case f.changed <- struct{}{}:
					default:
					}
				}
			},
		},
	}
	if f.account.IMAP.security != startTLS {
		f.client = imapclient.New(f.conn, options)
		return f.client.WaitGreeting()
	}
	if f.client, err = imapclient.NewStartTLS(f.conn, options); err != nil {
		return text.Errorf("STARTTLS failed, and no login is sent without it: %w", err)
	}
	return nil
}

var (
	temporaryCodes = []imap.ResponseCode{
		imap.ResponseCodeUnavailable, imap.ResponseCodeServerBug, imap.ResponseCodeLimit, imap.ResponseCodeInUse,
	}
	// Some servers, Gmail among them, tell a busy account from a bad password only in words.
	temporaryWords = []string{"too many", "try again", "temporar", "exceeded", "unavailable"}
)

func (f *Folder) login(secret string) error {
	a := f.account
	var err error
	switch {
	case a.tokens != nil:
		err = f.client.Authenticate(xoauth2{a.Username, secret})
	case f.client.Caps().Has(imap.AuthCap(sasl.Plain)):
		err = f.client.Authenticate(sasl.NewPlainClient("", a.Username, secret))
	default:
		err = f.client.Login(a.Username, secret).Wait()
	}
	answer, ok := errors.AsType[*imap.Error](err)
	if !ok {
		return err
	}
	reason := redact(answer.Text, secret)
	says := func(words string) bool { return strings.Contains(strings.ToLower(reason), words) }
	return a.refusedBy(a.IMAP, reason, slices.Contains(temporaryCodes, answer.Code) || slices.ContainsFunc(temporaryWords, says))
}

func (f *Folder) examine(name string) error {
	caps := f.client.Caps()
	f.canIdle = caps.Has(imap.CapIdle)
	if caps.Has(imap.CapID) {
		// Some servers open nothing before ID. Others offer it and then refuse it.
		_, _ = f.client.ID(&imap.IDData{Name: "Bridge"}).Wait()
	}
	return f.selectFolder(name, false)
}

// Switch opens another folder. Only a writable one lets its mail be changed.
func (f *Folder) Switch(ctx context.Context, name string, writable bool) error {
	return f.do(ctx, func() error { return f.selectFolder(name, writable) })
}

func (f *Folder) selectFolder(name string, writable bool) error {
	folder, err := f.client.Select(name, &imap.SelectOptions{ReadOnly: !writable}).Wait()
	if err != nil {
		return err
	}
	f.Name, f.count = name, folder.NumMessages
	f.Validity, f.Next = folder.UIDValidity, max(folder.UIDNext, 1)
	if folder.UIDNext != 0 || folder.NumMessages == 0 {
		return nil
	}
	last, err := f.search(imap.SearchCriteria{SeqNum: []imap.SeqSet{imap.SeqSetNum(folder.NumMessages)}})
	if err != nil {
		return err
	}
	if len(last) == 0 {
		return text.Errorf("the server does not tell its latest UID")
	}
	f.Next = last[0] + 1
	return nil
}

func (f *Folder) search(criteria imap.SearchCriteria) ([]UID, error) {
	found, err := f.client.UIDSearch(&criteria, nil).Wait()
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(found.AllUIDs())), nil
}

func (f *Folder) find(ctx context.Context, criteria imap.SearchCriteria) (uids []UID, err error) {
	err = f.do(ctx, func() error {
		uids, err = f.search(criteria)
		return err
	})
	return uids, err
}

// From lists the mail whose UID is first or higher, in order.
func (f *Folder) From(ctx context.Context, first UID) ([]UID, error) {
	uids, err := f.find(ctx, imap.SearchCriteria{UID: []imap.UIDSet{{{Start: first}}}})
	// A range that ends in "*" always includes the last mail.
	return slices.DeleteFunc(uids, func(uid UID) bool { return uid < first }), err
}

// Since lists the mail that arrived after t, in order, and some from the days before: IMAP
// compares whole days, in a zone of the server's choosing.
func (f *Folder) Since(ctx context.Context, t time.Time) ([]UID, error) {
	return f.find(ctx, imap.SearchCriteria{Since: t.AddDate(0, 0, -1)})
}

// ErrGone says that a mail has been deleted or moved.
var ErrGone = text.Errorf("the mail is no longer in the folder")

// Summary is what is known of a mail without its body.
type Summary struct {
	UID     UID
	Size    int64
	Arrived time.Time
	// Header is empty if it is longer than any that a mail program writes.
	Header Header
}

const maxHeaderBytes = 256 << 10

// Summary fetches a mail's header.
func (f *Folder) Summary(ctx context.Context, uid UID) (Summary, error) {
	summary := Summary{UID: uid}
	err := f.fetch(ctx, &summary, imap.PartSpecifierHeader, func(r io.Reader) error {
		raw, err := io.ReadAll(io.LimitReader(r, maxHeaderBytes))
		if len(raw) < maxHeaderBytes {
			summary.Header, _ = SplitHeader(raw)
		}
		return err
	})
	return summary, err
}

// Read streams a whole mail to read. It returns read's error, unless the transfer failed.
func (f *Folder) Read(ctx context.Context, mail Summary, read func(io.Reader) error) error {
	return f.fetch(ctx, &mail, imap.PartSpecifierNone, read)
}

// Starts returns up to size bytes from the start of each mail that is still there.
func (f *Folder) Starts(ctx context.Context, uids []UID, size int64) (map[UID][]byte, error) {
	starts := map[UID][]byte{}
	err := withTimeout(ctx, f.account.timeout(size*int64(len(uids))), f.conn, func() error {
		fetched, err := f.client.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{
			UID: true, BodySection: []*imap.FetchItemBodySection{{Peek: true, Partial: &imap.SectionPartial{Size: size}}},
		}).Collect()
		for _, m := range fetched {
			if len(m.BodySection) > 0 {
				starts[m.UID] = m.BodySection[0].Bytes
			}
		}
		return err
	})
	return starts, err
}

// Refused reports whether err is a server's NO or BAD, after which the connection still works.
func Refused(err error) bool {
	answer, ok := errors.AsType[*imap.Error](err)
	return ok && answer.Type != imap.StatusResponseTypeBye
}

func (f *Folder) fetch(ctx context.Context, mail *Summary, part imap.PartSpecifier, read func(io.Reader) error) error {
	only := imap.UIDSetNum(mail.UID)
	found := false
	var readErr error
	err := withTimeout(ctx, f.account.timeout(mail.Size), f.conn, func() error {
		command := f.client.Fetch(only, &imap.FetchOptions{
			RFC822Size: true, InternalDate: true,
			BodySection: []*imap.FetchItemBodySection{{Specifier: part, Peek: true}},
		})
		for answer := command.Next(); answer != nil; answer = command.Next() {
			for item := answer.Next(); item != nil; item = answer.Next() {
				switch item := item.(type) {
				case imapclient.FetchItemDataRFC822Size:
					mail.Size = item.Size
				case imapclient.FetchItemDataInternalDate:
					mail.Arrived = item.Time
				case imapclient.FetchItemDataBodySection:
					if item.Literal != nil && item.Literal.Size() > 0 {
						found, readErr = true, read(item.Literal)
					}
				}
			}
		}
		return command.Close()
	})
	if found && err == nil {
		return readErr
	}
	if left, err := f.find(ctx, imap.SearchCriteria{UID: []imap.UIDSet{only}}); err == nil && len(left) == 0 {
		return ErrGone
	}
	if err != nil {
		return text.Errorf("fetching mail %d: %w", mail.UID, err)
	}
	return text.Errorf("fetching mail %d: the server sent no content", mail.UID)
}

// Wait returns when there may be new mail, when wake delivers, or after limit. It asks a
// server without IDLE again after poll. A nil error also means that the connection works.
func (f *Folder) Wait(ctx context.Context, limit, poll time.Duration, wake <-chan struct{}) error {
	var idle *imapclient.IdleCommand
	if f.canIdle {
		err := f.do(ctx, func() (err error) {
			idle, err = f.client.Idle()
			return err
		})
		if Refused(err) {
			f.canIdle = false
		} else if err != nil {
			return err
		}
	}
	if !f.canIdle {
		limit = min(limit, poll)
	}
	select {
	case <-f.changed:
	case <-wake:
	case <-time.After(limit):
	case <-f.client.Closed():
	case <-ctx.Done():
	}
	return f.do(ctx, func() error {
		if idle == nil {
			return f.client.Noop().Wait()
		}
		if err := idle.Close(); err != nil {
			return err
		}
		return idle.Wait()
	})
}

// Broken reports whether the connection has ended.
func (f *Folder) Broken() bool {
	select {
	case <-f.client.Closed():
		return true
	default:
		return false
	}
}

// Close ends the connection at once.
func (f *Folder) Close() { f.client.Close() }
