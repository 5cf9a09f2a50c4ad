package mail

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

type query struct {
	Words   string `json:"words,omitempty"`
	From    string `json:"from,omitempty"`
	Folder  string `json:"folder,omitempty" jsonschema:"default Inbox; Sent, Archive or any other"`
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
	folder, next string
	items        []item
	// warning says what triage has left undone.
	warning string
}

func (c session) search(ctx context.Context, q query) (p page, _ error) {
	criteria, err := q.criteria()
	below, size := []mailio.UID{0}, cmp.Or(q.size, 20)
	switch {
	case err != nil:
	case q.Cursor != "":
		below, err = c.locate(ctx, false, q.Cursor)
	case q.Folder != "":
		if p.folder, err = c.folder(q.Folder); err == nil {
			err = c.box.Switch(ctx, p.folder, false)
		}
	}
	if err != nil {
		return p, err
	}
	p.folder = c.box.Name
	if p.items, err = c.newest(ctx, criteria, below[0], size+1); err != nil {
		return p, err
	} else if len(p.items) > size {
		p.items, p.next = p.items[:size], p.items[size-1].id
	}
	return p, c.recall(ctx, p.items)
}

// list words a page for the model.
func (c session) list(p page) action.Outcome {
	lines := each(p.items, func(m item) string {
		line := m.id + " " + m.line(c.env)
		if c.env.Small() {
			line = "- " + m.sender() + ": " + m.subject(c.env) // it names a mail by these
		}
		return strings.TrimSpace(line + "\n" + m.start)
	})
	if len(lines) == 0 {
		return action.Outcome{Text: c.env.Say.Sprintf("No mail found in %s.", p.folder)}
	}
	if p.next != "" && !c.env.Small() {
		lines = append(lines, "For more, repeat the call with the cursor "+p.next)
	}
	return action.Outcome{Text: strings.TrimSpace(strings.Join(append(lines, p.warning), "\n")), Outside: true}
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
