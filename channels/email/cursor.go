package email

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"bridge/channels"
	"bridge/internal/mailio"
)

// cursor is Bridge's place in the inbox.
type cursor struct {
	Validity uint32 `json:"validity"`
	// Next is the lowest UID that has not been looked at.
	Next mailio.UID `json:"next"`
	// Held is the mail below Next that could not be checked yet, with when that first failed.
	Held map[mailio.UID]time.Time `json:"held,omitempty"`
	// Seen is the time up to which all mail has been dealt with. Unlike a UID, it keeps its
	// meaning when the server renumbers the inbox.
	Seen time.Time `json:"seen"`
	// Renumbered is the first UID given out since then. Below it, old and new mail are mixed.
	Renumbered mailio.UID `json:"renumbered,omitempty"`
}

func (m *Mailbox) cursorName() string {
	return m.account.Username + " at " + m.account.IMAP.Host + "/" + inboxFolder
}

// resume loads the cursor, and stores a new one if there is none for this folder.
func (s *session) resume(ctx context.Context) error {
	stored, err := s.inbox.Cursors(ctx)
	if err != nil {
		return err
	}
	value, known := stored[s.cursorName()]
	var old cursor
	if known {
		if err := json.Unmarshal([]byte(value), &old); err != nil {
			return fmt.Errorf("reading the stored place in the mailbox: %w", err)
		}
	}
	if known && old.Validity == s.folder.Validity {
		s.cursor = old
		maps.DeleteFunc(s.retries, func(uid mailio.UID, _ retry) bool { return old.Held[uid].IsZero() })
		return nil
	}
	clear(s.retries)
	// Mail has its time in whole seconds, and this second's is already in the box.
	fresh := cursor{Validity: s.folder.Validity, Next: s.folder.Next, Seen: time.Now().Truncate(time.Second).Add(time.Second)}
	if known {
		recent, err := s.folder.Since(ctx, old.Seen)
		if err != nil {
			return err
		}
		fresh.Seen, fresh.Renumbered = old.Seen, s.folder.Next
		if len(recent) > 0 {
			fresh.Next = min(fresh.Next, recent[0])
		}
	}
	return s.commit(ctx, fresh)
}

// commit stores messages together with the cursor that has passed them.
func (s *session) commit(ctx context.Context, next cursor, messages ...channels.Message) error {
	value, err := json.Marshal(next)
	if err != nil {
		return err
	}
	batch := channels.Batch{Messages: messages, Cursor: channels.Cursor{Name: s.cursorName(), Value: string(value)}}
	if err := s.inbox.Accept(ctx, batch); err != nil {
		return fmt.Errorf("storing mail: %w", err)
	}
	s.cursor = next
	return nil
}

// isOld reports whether a mail only looks new because the inbox was renumbered. A move to
// another server may reset its arrival time, so its Date has to be recent too.
func (c cursor) isOld(mail mailio.Summary) bool {
	if mail.UID >= c.Renumbered {
		return false
	}
	written, dated := mail.Header.Date()
	return mail.Arrived.Before(c.Seen) || dated && written.Before(c.Seen)
}

// past returns the cursor after a mail has been dealt with.
func (c cursor) past(mail mailio.Summary) cursor {
	c.Next, c.Held = max(c.Next, mail.UID+1), maps.Clone(c.Held)
	delete(c.Held, mail.UID)
	if len(c.Held) == 0 && mail.UID >= c.Renumbered && mail.Arrived.After(c.Seen) {
		c.Seen = mail.Arrived
	}
	return c
}

// holding returns the cursor after a mail has been put aside.
func (c cursor) holding(uid mailio.UID) cursor {
	held := map[mailio.UID]time.Time{uid: time.Now().Truncate(time.Second)}
	maps.Copy(held, c.Held)
	c.Next, c.Held = max(c.Next, uid+1), held
	return c
}
