package email

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"bridge/channels"
	"bridge/internal/backoff"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

const inboxFolder = "INBOX"

// session is the state of one call of Run.
type session struct {
	*Mailbox
	inbox  channels.Inbox
	folder *mailio.Folder
	cursor cursor
	// retries has an entry for each held mail that this Run has tried.
	retries map[mailio.UID]retry
	// failures counts the connections in a row that achieved nothing.
	failures int
	// refusalsLeft is how many more refused logins are taken for a temporary fault of the server.
	refusalsLeft int
}

type retry struct {
	tries int
	due   time.Time
	cause error
	// stranger marks mail whose From is known not to be let in.
	stranger bool
}

// Run implements [channels.Channel].
func (m *Mailbox) Run(ctx context.Context, in channels.Inbox) error {
	s := &session{Mailbox: m, inbox: in, retries: map[mailio.UID]retry{}}
	for {
		err := s.watch(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the end of ctx is the cause, and no fault
		}
		if _, refused := errors.AsType[*mailio.LoginError](err); refused {
			s.refusalsLeft--
			if s.refusalsLeft < 0 {
				return err
			}
		}
		in.Report(channels.Health{State: channels.Retrying, Detail: err.Error()})
		s.failures++
		_ = backoff.Sleep(ctx, backoff.Delay(s.failures)) // watch notices the end of ctx
	}
}

// watch takes in mail for as long as one connection lasts.
func (s *session) watch(ctx context.Context) (err error) {
	if s.folder, err = s.account.Open(ctx, inboxFolder); err != nil {
		return err
	}
	defer s.folder.Close()
	s.refusalsLeft = 5
	if err := s.resume(ctx); err != nil {
		return err
	}
	s.inbox.Report(s.health())
	for {
		if err := s.takeAll(ctx); err != nil {
			return err
		}
		s.inbox.Report(s.health())
		wait := s.idle
		for _, r := range s.retries {
			wait = min(wait, time.Until(r.due))
		}
		if err := s.folder.Wait(ctx, wait, s.poll, s.wake); err != nil {
			return fmt.Errorf("waiting for mail: %w", err)
		}
		s.failures = 0
	}
}

func (s *session) health() channels.Health {
	if fault := s.sendFault.Load(); fault != nil {
		return channels.Health{State: channels.Retrying, Detail: *fault}
	}
	for _, uid := range slices.Sorted(maps.Keys(s.retries)) {
		if r := s.retries[uid]; !r.stranger {
			return channels.Health{State: channels.Retrying, Detail: "a mail is waiting, while others are answered: " + r.cause.Error()}
		}
	}
	return channels.Health{State: channels.Connected, Detail: s.account.Address}
}

// takeAll takes in new mail, and the held mail whose turn has come.
func (s *session) takeAll(ctx context.Context) error {
	fresh, err := s.folder.From(ctx, s.cursor.Next)
	if err != nil {
		return fmt.Errorf("listing new mail: %w", err)
	}
	var first, last []mailio.UID
	for _, uid := range slices.Sorted(maps.Keys(s.cursor.Held)) {
		r := s.retries[uid]
		due, dns := !time.Now().Before(r.due), errors.Is(r.cause, errKeyUnavailable)
		switch {
		case dns && !r.stranger && len(fresh) > 0: // so that newer mail does not overtake it
			first = append(first, uid)
		case due && (r.stranger || !dns && r.tries > 1): // it may cost time, or the connection
			last = append(last, uid)
		case due:
			first = append(first, uid)
		}
	}
	heard := map[string]bool{}
	for _, uid := range slices.Concat(first, fresh, last) {
		if err := s.take(ctx, uid, heard); err != nil {
			return err
		}
	}
	return nil
}

// take hands in one mail or holds it. It fails if the connection or the inbox does. heard
// collects the senders of the mail that takeAll has handed in so far.
func (s *session) take(ctx context.Context, uid mailio.UID, heard map[string]bool) error {
	senders, err := s.inbox.Senders(ctx)
	if err != nil {
		return fmt.Errorf("listing who is let in: %w", err)
	}
	summary, err := s.folder.Summary(ctx, uid)
	if err == nil && s.cursor.isOld(summary) {
		return s.finish(ctx, summary)
	}
	in := s.examine(summary, senders)
	var message channels.Message
	if err == nil {
		message, err = s.toMessage(ctx, in)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, mailio.ErrGone):
		slog.Warn("a mail was removed from the inbox before it could be read", "uid", uid)
		return s.finish(ctx, summary)
	case err != nil:
		return s.hold(ctx, in, err)
	}
	if sender := message.From; sender.Doubt == "" && !heard[sender.ID] {
		heard[sender.ID] = true
		s.loopGuard.heard(sender.ID)
	}
	return s.finish(ctx, summary, message)
}

func (s *session) finish(ctx context.Context, mail mailio.Summary, messages ...channels.Message) error {
	if err := s.commit(ctx, s.cursor.past(mail), messages...); err != nil {
		return err
	}
	delete(s.retries, mail.UID)
	s.failures = 0
	return nil
}

// A mail is held for this long, and also tried this often since Bridge started, before it
// is refused. Only a few mails of strangers are held, since each costs time at every check.
const (
	maxKeyHold       = 72 * time.Hour
	maxOtherHold     = time.Hour
	leastTries       = 4
	maxStrangersHeld = 20
)

// hold puts a mail aside, so that it blocks no other, or gives up on it.
func (s *session) hold(ctx context.Context, in incomingMail, cause error) error {
	r := retry{tries: s.retries[in.UID].tries + 1, cause: cause, stranger: in.from.ID != "" && !in.letIn}
	r.due = time.Now().Add(backoff.Delay(r.tries))
	maxHold := maxOtherHold
	if in.letIn && errors.Is(cause, errKeyUnavailable) {
		maxHold = maxKeyHold
	}
	since, held := s.cursor.Held[in.UID]
	var err error
	if held && time.Since(since) > maxHold && r.tries >= leastTries || !held && r.stranger && len(s.cursor.Held) >= maxStrangersHeld {
		slog.Error("gave up on a mail, which stays in the inbox", "uid", in.UID, "error", cause)
		message := in.rejected(cause.Error())
		if in.serverVerified {
			message = in.unusable(text.Key("unreadable mail"))
		}
		err = s.finish(ctx, in.Summary, message)
	} else {
		if !held {
			slog.Warn("a mail is held and will be tried again", "uid", in.UID, "error", cause)
			err = s.commit(ctx, s.cursor.holding(in.UID))
		}
		if err == nil {
			s.retries[in.UID], s.failures = r, 0
		}
	}
	if err == nil && s.folder.Broken() {
		return cause
	}
	return err
}
