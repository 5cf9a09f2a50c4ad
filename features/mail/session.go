package mail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// session is one connection to the mailbox, for one request.
type session struct {
	*service
	env     action.Env
	box     *mailio.Folder
	folders mailio.Folders
}

// refusal is an error in our own words, which never quote a mail.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{text.Errorf(format, args...)} }

// inSession runs fn in a session that starts in the inbox. Any error but a refusal may hold a
// server's words, and is marked as outside text.
func inSession[In, Out any](
	s *service, fn func(session, context.Context, In) (Out, error),
) func(context.Context, action.Env, In) (Out, error) {
	return func(ctx context.Context, env action.Env, in In) (out Out, err error) {
		c := session{service: s, env: env}
		if c.box, err = s.account.Open(ctx, "INBOX"); err == nil {
			defer c.box.Close()
			if c.folders, err = c.box.Folders(ctx); err == nil {
				out, err = fn(c, ctx, in)
			}
		}
		if _, ours := errors.AsType[refusal](err); !ours {
			err = trust.Outside.Wrap(err)
		}
		return out, err
	}
}

// undoing is inSession for a Restore.
func undoing[In, T any](
	s *service, fn func(c session, ctx context.Context, before T, stamp string) error,
) func(context.Context, action.Env, In, action.Saved) error {
	return action.Restoring[In](func(ctx context.Context, env action.Env, before T, stamp string) error {
		undo := func(c session, ctx context.Context, _ T) (T, error) { return before, fn(c, ctx, before, stamp) }
		_, err := inSession(s, undo)(ctx, env, before)
		return err
	})
}

// item is a mail in a folder.
type item struct {
	mailio.Entry
	// id says where it lies, and key is the same wherever that is.
	id, key, folder string
	// own says that the mailbox's owner wrote it.
	own bool
	// verdict is nil until it has been triaged.
	verdict *db.MailVerdict
	// start is the start of its text, if that has been fetched.
	start string
}

// parseID splits an id into its place, which is a digest of the folder's name and one of its
// numbering, and the mail's UID.
func parseID(id string) (place string, uid mailio.UID, ok bool) {
	place, number, _ := strings.Cut(id, "-")
	n, err := strconv.ParseUint(number, 10, 32)
	return place, mailio.UID(n), err == nil && n > 0 && len(place) == 12 && strings.Trim(place, "0123456789abcdef") == ""
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// place is how the ids of the open folder start.
func (c session) place() string {
	return digest(c.box.Name)[:6] + digest(c.account.Username, c.account.IMAP.Host, fmt.Sprint(c.box.Validity))[:6]
}

// id names a mail of the open folder.
func (c session) id(uid mailio.UID) string { return fmt.Sprintf("%s-%d", c.place(), uid) }

func (c session) item(e mailio.Entry) item {
	h := e.Header
	return item{
		Entry: e, id: c.id(e.UID), folder: c.box.Name, own: c.namesUs(h, "From"),
		key: digest(c.account.Address, h.Get("Message-ID"), h.Get("From"), h.Get("Date"), h.Get("Subject")),
	}
}

func (c session) namesUs(h mailio.Header, field string) bool {
	return slices.ContainsFunc(h.Addresses(field), func(a *mail.Address) bool { return strings.EqualFold(a.Address, c.account.Address) })
}

const maxIDs = 200

// locate opens the one folder that the ids are in.
func (c session) locate(ctx context.Context, writable bool, ids ...string) (uids []mailio.UID, _ error) {
	if len(ids) == 0 || len(ids) > maxIDs {
		return nil, refuse("give from 1 to %d mails", maxIDs)
	}
	for _, id := range ids {
		place, uid, ok := parseID(id)
		if !ok {
			return nil, refuse("that is not a mail's id; take one from a search")
		} else if place[:6] != ids[0][:6] {
			return nil, refuse("these mails lie in different folders; make one call for each folder")
		}
		if len(uids) == 0 {
			at := slices.IndexFunc(c.folders, func(l *imap.ListData) bool { return digest(l.Mailbox)[:6] == place[:6] })
			if at < 0 {
				return nil, refuse("the folder of mail %s has been renamed or deleted; search for the mail again", id)
			} else if err := c.box.Switch(ctx, c.folders[at].Mailbox, writable); err != nil {
				return nil, err
			}
		}
		if place != c.place() {
			return nil, refuse("the id %s is out of date, as the server has renumbered the folder; search for the mail again", id)
		}
		uids = append(uids, uid)
	}
	return uids, nil
}

// load is locate for mails that must all be there.
func (c session) load(ctx context.Context, writable bool, ids ...string) (items []item, _ error) {
	uids, err := c.locate(ctx, writable, ids...)
	if err != nil {
		return nil, err
	}
	entries, err := c.box.Entries(ctx, uids)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		items = append(items, c.item(e))
	}
	for _, id := range ids {
		if !slices.ContainsFunc(items, func(m item) bool { return m.id == id }) {
			return nil, refuse("mail %s has been moved or deleted; search for it again", id)
		}
	}
	return items, nil
}

// newestIn returns up to n matching mails of a folder, which need not exist.
func (c session) newestIn(ctx context.Context, folder string, criteria imap.SearchCriteria, n int) (items []item, _ error) {
	if folder == "" {
		return nil, nil
	} else if err := c.box.Switch(ctx, folder, false); err != nil {
		return nil, err
	}
	err := c.box.Scan(ctx, criteria, 0, func(e mailio.Entry) bool {
		items = append(items, c.item(e))
		return len(items) < n
	})
	return items, err
}

func (c session) folder(name string) (string, error) {
	if found := c.folders.Find(strings.TrimSpace(name)); found != "" {
		return found, nil
	}
	var names []string
	for _, l := range c.folders {
		names = append(names, l.Mailbox)
	}
	return "", refuse("there is no such folder; there are: %s", text.Line(strings.Join(names, ", "), 2000))
}

// ensure returns the folder that a name means, and makes it if there is none.
func (c session) ensure(ctx context.Context, name string) (string, error) {
	if found := c.folders.Find(name); found != "" {
		return found, nil
	}
	return name, c.box.Create(ctx, name)
}

func each[T any](items []item, field func(item) T) (all []T) {
	for _, m := range items {
		all = append(all, field(m))
	}
	return all
}

func uidOf(m item) mailio.UID { return m.UID }
func keyOf(m item) string     { return m.key }

func header(name, value string) imap.SearchCriteria {
	return imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: name, Value: value}}}
}
