package email

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/mail"
	"sync"
	"time"

	"bridge/channels"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// Send implements [channels.Channel]. The mail goes to the chat's address alone, whatever
// Reply-To and Cc said.
func (m *Mailbox) Send(ctx context.Context, to channels.Address, part channels.Part) (channels.MessageID, error) {
	if !mailio.IsPlainAddress(to.Chat) {
		return "", &channels.Refused{Reason: text.Key("the recipient is not a mail address")}
	}
	if wait := m.loopGuard.wait(to.Chat); wait > 0 {
		return "", fmt.Errorf("the exchange looks like a mail loop: %w", &channels.Throttled{Wait: wait})
	}
	err := m.submit(ctx, to, part)
	if rejected, ok := errors.AsType[*mailio.RejectedError](err); ok && rejected.TooLarge && len(part.Files) > 0 {
		note := text.For(part.Language).Sprintf("The files are left out, because the mail server found them too large.")
		part.Files = nil
		part.Text.Plain += "\n\n" + note
		part.Text.Rich += "<p>" + html.EscapeString(note) + "</p>"
		err = m.submit(ctx, to, part)
	}
	if rejected, ok := errors.AsType[*mailio.RejectedError](err); ok {
		return "", &channels.Refused{Reason: rejected.Error()}
	}
	if _, refused := errors.AsType[*mailio.LoginError](err); refused {
		// The reply waits for the owner to mend the login, at a pace that locks no account.
		fault := "replies are waiting: " + err.Error()
		m.setSendFault(&fault)
		return "", fmt.Errorf("%s: %w", fault, &channels.Throttled{Wait: time.Minute})
	}
	if err != nil {
		return "", err
	}
	m.setSendFault(nil)
	m.loopGuard.sent(to.Chat)
	return channels.MessageID(part.Nonce), nil
}

func (m *Mailbox) setSendFault(fault *string) {
	if m.sendFault.Swap(fault) != fault {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
}

func (m *Mailbox) submit(ctx context.Context, to channels.Address, part channels.Part) error {
	raw, err := m.compose(to, part).Bytes()
	if err != nil {
		return &channels.Refused{Reason: err.Error()}
	}
	return m.account.Send(ctx, m.account.Address, []string{to.Chat}, raw)
}

func (m *Mailbox) compose(to channels.Address, part channels.Part) mailio.Draft {
	kind := "auto-replied"
	if part.Anchor == "" {
		kind = "auto-generated"
	}
	draft := mailio.Draft{
		From: []*mail.Address{{Name: "Bridge", Address: m.account.Address}},
		To:   []*mail.Address{{Address: to.Chat}},
		// These keep well-behaved robots from answering.
		Extra: []mailio.Field{{Name: "Auto-Submitted", Value: kind}, {Name: "X-Auto-Response-Suppress", Value: "OOF, AutoReply"}},
	}
	thread := setThreading(&draft, to.Thread, mailio.DomainOf(m.account.Address), part)
	body := withButtons(part, m.account.Address, thread)
	m.sent.add(body)
	draft.Text, draft.HTML = body.Plain, "<!DOCTYPE html>\n<html><body>\n"+body.Rich+"\n</body></html>"
	for _, file := range part.Files {
		draft.Files = append(draft.Files, mailio.File{Name: file.Name, MIME: file.MIME, Data: file.Data})
	}
	return draft
}

const (
	// freeRounds is how often a sender can answer a reply promptly before replies slow down.
	freeRounds = 30
	// humanPause is the pause after a reply after which the sender is taken to be a person, and the count starts again.
	humanPause = 10 * time.Minute
)

// loopGuard ends a loop with a robot that does not mark its mail as automatic. It counts rounds,
// in which a reply is followed by more mail, so a backlog of any length is one round. Past
// freeRounds, each round's reply waits twice as long as the last. None is dropped.
type loopGuard struct {
	mu        sync.Mutex
	exchanges map[string]exchange
}

type exchange struct {
	rounds  int
	replied time.Time
	// answered says that mail has come since the last reply.
	answered bool
}

// heard notes that one or more mails from a sender were waiting.
func (g *loopGuard) heard(sender string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch e, known := g.exchanges[sender]; {
	case !known || e.answered:
	case time.Since(e.replied) > humanPause:
		delete(g.exchanges, sender)
	default:
		g.exchanges[sender] = exchange{rounds: e.rounds + 1, replied: e.replied, answered: true}
	}
}

func (g *loopGuard) sent(recipient string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.exchanges == nil {
		g.exchanges = map[string]exchange{}
	}
	g.exchanges[recipient] = exchange{rounds: g.exchanges[recipient].rounds, replied: time.Now()}
}

// wait returns how long the next reply has to wait, which is positive only if it has to.
func (g *loopGuard) wait(recipient string) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	e := g.exchanges[recipient]
	if !e.answered || e.rounds < freeRounds {
		return 0
	}
	return time.Until(e.replied.Add(time.Minute << min(e.rounds-freeRounds, 20)))
}
