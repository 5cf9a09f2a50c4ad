package mail

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels/markup"
	"bridge/internal/lazy"
	"bridge/internal/text"
)

const (
	// Mail waits for an answer for this many days, and this many mails are looked at.
	waitingDays, waitingMails = 7, 500
	// serverWait is how long the brief and the hints wait for the server.
	serverWait              = 15 * time.Second
	briefMails, hintedMails = 5, 3
)

// unanswered returns the inbox's recent mails that need an answer, newest first.
func (c session) unanswered(ctx context.Context, now time.Time) ([]item, error) {
	since := now.AddDate(0, 0, -waitingDays)
	items, err := c.newestIn(ctx, "INBOX", imap.SearchCriteria{Since: since, NotFlag: []imap.Flag{imap.FlagAnswered}}, waitingMails)
	if err != nil {
		return nil, err
	}
	// Not every mail program marks what it answers.
	sent, err := c.newestIn(ctx, c.folders.Find("Sent"), imap.SearchCriteria{Since: since}, waitingMails)
	if err != nil {
		return nil, err
	}
	if err := c.loadVerdicts(ctx, items); err != nil {
		return nil, err
	}
	answered := map[string]bool{}
	for _, id := range slices.Concat(each(sent, item.ancestors)...) {
		answered[id] = true
	}
	return slices.DeleteFunc(items, func(m item) bool {
		return !c.needsAnswer(m) || slices.ContainsFunc(m.Header.IDs("Message-ID"), func(id string) bool { return answered[id] })
	}), nil
}

var automaticSender = lazy.Regexp(`(?i)(no|do.?not).?reply|mailer-daemon@|notifications?@`)

// needsAnswer is what triage has said. Failing that, it holds for a mail that a person wrote to
// us, and that is unread, flagged or a question.
func (c session) needsAnswer(m item) bool {
	if m.verdict != nil {
		return m.verdict.NeedsAnswer
	}
	h := m.Header
	automatic := h.Get("List-Id")+h.Get("List-Unsubscribe")+h.Get("Precedence") != "" || automaticSender().MatchString(h.Get("From")) ||
		strings.HasPrefix(strings.ToLower(h.Get("Auto-Submitted")), "auto")
	return !automatic && !m.own && c.namesUs(h, "To") &&
		(!m.Has(imap.FlagSeen) || m.Has(imap.FlagFlagged) || strings.Contains(h.Text("Subject"), "?"))
}

// waiting is empty for someone who may not see the mailbox.
func (s *service) waiting(ctx context.Context, env action.Env, now time.Time) ([]item, error) {
	if !env.May(capability) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, serverWait, text.Errorf("it is slow to answer"))
	defer cancel()
	return inSession(s, session.unanswered)(ctx, env, now)
}

func (s *service) today(ctx context.Context, env action.Env, day time.Time) (string, error) {
	items, down := s.waiting(ctx, env, day)
	lines := each(items[:min(len(items), briefMails)], func(m item) string { return "- " + markup.Escape(m.line(env)) })
	switch {
	case down != nil:
		lines = []string{"⚠️ " + env.Say.Sprintf("The mailbox cannot be read: %s", markup.Escape(text.Explain(env.Say, down)))}
	case len(items) == 0:
		return "", nil
	case len(items) > briefMails:
		lines = append(lines, "- "+env.Say.Sprintf("%d more in /mail", len(items)-briefMails))
	}
	return env.Say.Sprintf("**Mail to answer**") + "\n" + strings.Join(lines, "\n"), nil
}

// hints offers the latest mails that have waited two days, or four hours if they are urgent.
func (s *service) hints(ctx context.Context, env action.Env, now time.Time) (hints []feature.Hint, _ error) {
	items, err := s.waiting(ctx, env, now)
	for _, m := range items {
		wait, priority := 48*time.Hour, feature.Normal
		if m.verdict != nil && m.verdict.Urgent {
			wait, priority = 4*time.Hour, feature.Urgent
		}
		if read, err := command.Do("mail_read", idInput{m.id}); err == nil && now.Sub(m.Arrived) >= wait {
			hints = append(hints, feature.Hint{
				Key: "mail unanswered " + m.key, Priority: priority, From: trust.Outside, Accept: read.Do, Offer: env.Say.Sprintf("Read it"),
				Text:  env.Say.Sprintf("The mail %q from %s has had no answer since %s.", m.subject(env), m.sender(), m.arrival(env)),
				Spare: len(hints) >= hintedMails,
			})
		}
	}
	return hints, err
}
