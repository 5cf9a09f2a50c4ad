package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

type idInput struct {
	ID string `json:"id"`
}

// A thread shows this many of its latest mails. The one asked for is whole, and the others are cut.
const threadMails, otherMailBytes = 10, 4000

// comparedMails is how many headers Bridge compares on each side of a mail, if the server cannot find its thread.
const comparedMails = 200

const separator = "\n\n-----\n"

// thread is a mail among the others of its conversation, oldest first.
type thread struct {
	asked      item
	askedText  string
	askedFiles []mailio.File
	texts      []string
}

func (c session) read(ctx context.Context, in idInput) (action.Outcome, error) {
	t, err := c.thread(ctx, in.ID)
	if err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: strings.Join(t.texts, separator) + c.glance(ctx, in.ID, t.askedFiles), From: trust.Outside}, nil
}

func (c session) thread(ctx context.Context, id string) (t thread, _ error) {
	items, err := c.load(ctx, false, id)
	if err != nil {
		return t, err
	}
	t.asked = items[0]
	others, err := c.related(ctx, t.asked)
	if mailio.Refused(err) {
		t.texts = []string{c.env.Say.Sprintf("The server would not list the other mails of this thread.")}
	} else if err != nil {
		return t, err
	}
	if len(others) >= threadMails {
		others, t.texts = others[:threadMails-1], []string{c.env.Say.Sprintf("Earlier mails of this thread are left out.")}
	}
	items = append(items, others...)
	slices.SortStableFunc(items, inOrder)
	for _, m := range items {
		whole, files, err := c.showWithFiles(ctx, m)
		if err != nil {
			return t, err
		} else if m.id == id {
			t.askedText, t.askedFiles = whole, files
		} else if len(whole) > otherMailBytes {
			whole = text.Clip(whole, otherMailBytes) + "\n" + c.env.Say.Sprintf("[Cut short; read it by its id.]")
		}
		t.texts = append(t.texts, "Id: "+m.id+"\n"+whole)
	}
	return t, nil
}

func inOrder(a, b item) int {
	return cmp.Or(a.Arrived.Compare(b.Arrived), cmp.Compare(len(a.ancestors()), len(b.ancestors())))
}

// ancestors are the message ids of the mails that this one follows, from the first.
func (m item) ancestors() []string {
	if ids := m.Header.IDs("References"); len(ids) > 0 {
		return ids
	}
	return m.Header.IDs("In-Reply-To")
}

// lineage is the ancestors and the mail's own message id.
func (m item) lineage() []string { return append(m.ancestors(), m.Header.IDs("Message-ID")...) }

// related finds the latest other mails of a thread, newest first.
func (c session) related(ctx context.Context, m item) (others []item, _ error) {
	ids := m.lineage()
	if len(ids) == 0 {
		return nil, nil
	}
	root, own := ids[0], ids[len(ids)-1]
	folders := []string{m.folder, "INBOX", c.folders.Find("Sent"), c.folders.Find("Archive")}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	found, err := c.newestOfEach(ctx, folders, threadMails+1, threadCriteria(root, own))
	if err != nil && !mailio.Refused(err) {
		return nil, err
	}
	// Yahoo refuses that search, and Yandex finds no mail by its Message-ID.
	hasRoot := slices.ContainsFunc(found, func(m item) bool { return slices.Contains(m.Header.IDs("Message-ID"), root) })
	if err != nil || !hasRoot && len(found) <= threadMails {
		next := m.Arrived.AddDate(0, 0, 1)
		nearby, err := c.newestOfEach(ctx, folders, comparedMails, imap.SearchCriteria{Before: next}, imap.SearchCriteria{Since: next})
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(nearby, func(other item) bool {
			return !slices.ContainsFunc(other.lineage(), func(id string) bool { return slices.Contains(ids, id) })
		})...)
	}
	seen := map[string]bool{m.key: true}
	for _, other := range found {
		if !seen[other.key] {
			others = append(others, other)
			seen[other.key] = true
		}
	}
	slices.SortStableFunc(others, func(a, b item) int { return inOrder(b, a) })
	return others, nil
}

// threadCriteria matches a thread's first mail, and those that follow it or another.
func threadCriteria(root, own string) imap.SearchCriteria {
	root, own = "<"+root+">", "<"+own+">"
	criteria := header("Message-ID", root)
	for _, also := range []imap.SearchCriteria{header("References", root), header("In-Reply-To", root), header("In-Reply-To", own)} {
		criteria = imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{criteria, also}}}
	}
	return criteria
}

// newestOfEach returns up to n mails for each folder and search. With an error, it returns those that it has by then.
func (c session) newestOfEach(ctx context.Context, folders []string, n int, searches ...imap.SearchCriteria) (all []item, _ error) {
	for _, folder := range folders {
		for _, criteria := range searches {
			found, err := c.newestIn(ctx, folder, criteria, n)
			if err != nil {
				return all, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

// heading returns a mail's main fields, a line for each.
func (c session) heading(m item) string {
	var out strings.Builder
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Subject"} {
		if value := m.Header.Text(name); value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, text.Line(value, 1000))
		}
	}
	return out.String() + "Date: " + m.arrival(c.env) + "\n"
}

// show returns a mail as plain text: its main fields, the names of its attachments, and its body.
func (c session) show(ctx context.Context, m item) (string, error) {
	shown, _, err := c.showWithFiles(ctx, m)
	return shown, err
}

func (c session) showWithFiles(ctx context.Context, m item) (string, []mailio.File, error) {
	var out strings.Builder
	out.WriteString(c.heading(m))
	say := c.env.Say
	parsed, err := c.parse(ctx, m)
	if unreadable, ok := errors.AsType[refusal](err); ok {
		return out.String() + say.Sprintf("[Not read: %s.]", text.Explain(say, unreadable)), nil, nil
	} else if err != nil {
		return "", nil, err
	}
	for _, file := range parsed.Files {
		out.WriteString(describeFile(say, file) + "\n")
	}
	if parsed.Damaged {
		out.WriteString(say.Sprintf("[A part of this mail is damaged, and is missing.]") + "\n")
	}
	body := strings.TrimSpace(parsed.WholeText())
	if limit := c.Limits.MessageKiB; len(body) > limit<<10 {
		body = text.Clip(body, limit<<10) + "\n" + say.Sprintf("[Cut at the limit of %d KiB.]", limit)
	}
	return out.String() + "\n" + body, parsed.Files, nil
}

// parse downloads a mail. Each of its files gets a name that is safe, and that no other has.
func (c session) parse(ctx context.Context, m item) (*mailio.Mail, error) {
	if m.Size > int64(c.Limits.FileMiB)<<20 {
		return nil, refuse("the mail is over the limit of %d MiB", c.Limits.FileMiB)
	}
	raw, err := c.download(ctx, m)
	if err != nil {
		return nil, err
	}
	parsed, err := mailio.ParseToPassOn(raw, c.Limits.MIMEDepth)
	if err != nil {
		return nil, refusal{err}
	}
	nameFiles(parsed.Files)
	return parsed, nil
}

// whole is parse for the mail with an id.
func (c session) whole(ctx context.Context, id string) (item, *mailio.Mail, error) {
	items, err := c.load(ctx, false, id)
	if err != nil {
		return item{}, nil, err
	}
	parsed, err := c.parse(ctx, items[0])
	return items[0], parsed, err
}

func (c session) download(ctx context.Context, m item) ([]byte, error) {
	if !strings.HasPrefix(m.id, c.place()) {
		if _, err := c.locate(ctx, false, m.id); err != nil {
			return nil, err
		}
	}
	makeRoomFor(m.Size)
	raw := bytes.NewBuffer(make([]byte, 0, max(m.Size, 0)+bytes.MinRead))
	limit := int64(c.Limits.FileMiB) << 20
	err := c.box.Read(ctx, m.Summary, func(r io.Reader) error {
		// Exchange only estimates a mail's size.
		if n, err := raw.ReadFrom(io.LimitReader(r, limit+1)); n <= limit {
			return err
		}
		return refuse("the mail is over the limit of %d MiB", c.Limits.FileMiB)
	})
	return raw.Bytes(), err
}
