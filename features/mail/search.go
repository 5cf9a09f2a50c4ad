package mail

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

type query struct {
	Words   string `json:"words,omitempty"`
	From    string `json:"from,omitempty"`
	Folder  string `json:"folder,omitempty" jsonschema:"default Inbox; words search Archive, Sent"`
	Since   string `json:"since,omitempty" jsonschema:"YYYY-MM-DD"`
	Before  string `json:"before,omitempty"`
	Unread  bool   `json:"unread,omitempty"`
	Flagged bool   `json:"flagged,omitempty"`
	Cursor  string `json:"cursor,omitempty"`

	size int
}

func (q query) criteria() (c imap.SearchCriteria, _ error) {
	if len(q.Words)+len(q.From) > 500 {
		return c, refuse("a search has at most 500 bytes; use fewer words")
	}
	if q.From != "" {
		c = header("From", q.From)
	}
	c.Text = strings.Fields(q.Words)
	if q.Unread {
		c.NotFlag = []imap.Flag{imap.FlagSeen}
	}
	if q.Flagged {
		c.Flag = []imap.Flag{imap.FlagFlagged}
	}
	for into, day := range map[*time.Time]string{&c.Since: q.Since, &c.Before: q.Before} {
		var err error
		if *into, err = time.Parse(time.DateOnly, day); err != nil && day != "" {
			return c, refuse("write a date as YYYY-MM-DD")
		}
	}
	return c, nil
}

// page is a part of a search. Next is the cursor for the rest, if there is any.
type page struct {
	folders []string
	next    string
	items   []item
	// warning says what the search or triage has left undone.
	warning string
}

func (p *page) warn(warning string) { p.warning = strings.TrimSpace(p.warning + " " + warning) }

func (p page) where() string { return strings.Join(p.folders, ", ") }

// line describes one of the page's mails, with its folder unless that is the first one.
func (p page) line(env action.Env, m item) string {
	if m.folder == p.folders[0] {
		return m.line(env)
	}
	return "[" + m.folder + "] " + m.line(env)
}

// scope returns the folders that a query covers, in the order in which they are listed.
func (c session) scope(q query) ([]string, error) {
	if q.Folder != "" {
		folder, err := c.folder(q.Folder)
		return []string{folder}, err
	}
	if strings.TrimSpace(q.Words+q.From) == "" {
		return []string{"INBOX"}, nil
	}
	return c.usualFolders(), nil
}

// usualFolders are where a mail is looked for when no folder is named.
func (c session) usualFolders() []string {
	return slices.Concat([]string{"INBOX"}, c.folders.Tree(c.folders.Find("Archive")), c.folders.Tree(c.folders.Find("Sent")))
}

func (c session) search(ctx context.Context, q query) (p page, _ error) {
	criteria, err := q.criteria()
	if err != nil {
		return p, err
	}
	if p.folders, err = c.scope(q); err != nil {
		return p, err
	}
	// The page starts under a UID of the first folder. The earlier ones have been listed.
	first, below := 0, mailio.UID(0)
	if q.Cursor != "" {
		uids, err := c.locate(ctx, false, q.Cursor)
		if err != nil {
			return p, err
		}
		first, below = slices.Index(p.folders, c.box.Name), uids[0]
		if first < 0 {
			first, p.folders = 0, []string{c.box.Name}
		}
	}
	// A mail is listed in the first folder that has it: Gmail's archive also holds the inbox and Sent.
	size, listedIn := cmp.Or(q.size, 20), map[string]string{}
	for i, folder := range p.folders {
		if folder != c.box.Name {
			if err := c.box.Switch(ctx, folder, false); err != nil {
				return p, err
			}
		}
		// What earlier pages have listed is passed again only if a later folder may repeat it.
		under := mailio.UID(0)
		if len(p.folders) == 1 {
			under = below
		}
		partly, err := c.scan(ctx, criteria, under, func(m item) bool {
			isNew := i > first || i == first && (below == 0 || m.UID < below)
			listedIn[m.key] = cmp.Or(listedIn[m.key], folder)
			if isNew && listedIn[m.key] == folder {
				p.items = append(p.items, m)
			}
			return len(p.items) <= size
		})
		if err != nil {
			return p, err
		}
		if partly && i >= first {
			p.warn(c.env.Say.Sprintf("This server cannot search for such letters, so older mail in %s was not searched in full. "+
				"Add dates, or a word in plain Latin letters.", folder))
		}
		if len(p.items) > size {
			p.items, p.next = p.items[:size], p.items[size-1].id
			break
		}
	}
	return p, c.loadVerdicts(ctx, p.items)
}

// list describes a page for the model.
func (c session) list(p page) action.Outcome {
	lines := each(p.items, func(m item) string {
		line := m.id + " " + p.line(c.env, m)
		if c.env.Small() {
			line = "- " + m.sender() + ": " + m.subject(c.env) // it names a mail by these
		}
		return strings.TrimSpace(line + "\n" + m.start)
	})
	if len(lines) == 0 {
		return action.Outcome{Text: strings.TrimSpace(c.env.Say.Sprintf("No mail found in %s.", p.where()) + "\n" + p.warning)}
	}
	if p.next != "" && !c.env.Small() {
		lines = append(lines, "For more, repeat the call with the cursor "+p.next)
	}
	return action.Outcome{Text: strings.TrimSpace(strings.Join(append(lines, p.warning), "\n")), From: trust.Outside}
}

func (c session) triageAction(ctx context.Context, q query) (action.Outcome, error) {
	p, err := c.triage(ctx, q)
	return c.list(p), err
}

func (m item) sender() string { return text.Line(m.Header.Text("From"), 100) }

func (m item) subject(env action.Env) string {
	return cmp.Or(text.Line(m.Header.Text("Subject"), 150), env.Say.Sprintf("(no subject)"))
}

func (m item) arrival(env action.Env) string {
	return m.Arrived.In(env.Zone).Format("2006-01-02 15:04")
}

// title tells one mail from another, as plain text.
func (m item) title(env action.Env) string {
	who := m.sender()
	if m.own {
		who = env.Say.Sprintf("to %s", text.Line(m.Header.Text("To"), 100))
	}
	return m.subject(env) + " · " + who + " · " + m.arrival(env)
}

// line is the title with the mail's marks, and what triage has said.
func (m item) line(env action.Env) string {
	parts := []string{m.title(env)}
	for _, mark := range []struct {
		on   bool
		word string
	}{
		{!m.Has(imap.FlagSeen), "unread"},
		{m.Has(imap.FlagFlagged), "flagged"},
		{m.Has(imap.FlagAnswered), "answered"},
		{m.verdict != nil && m.verdict.NeedsAnswer && !m.Has(imap.FlagAnswered), "needs an answer"},
		{m.verdict != nil && m.verdict.Urgent, "urgent"},
	} {
		if mark.on {
			parts = append(parts, env.Say.Sprintf(mark.word))
		}
	}
	line := strings.Join(parts, " · ")
	if m.verdict != nil {
		line += " – " + m.verdict.Summary
	}
	return line
}
