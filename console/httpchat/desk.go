// Package httpchat is a channel that no platform carries. Its replies are kept for a week in the
// database, where a client on any instance can fetch them.
package httpchat

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/channels"
	"bridge/db"
)

// Desk is the adapter.
type Desk struct {
	name string
	db   *db.DB

	mu       sync.Mutex
	watchers map[chan struct{}]channels.Address
}

// New returns a desk with a channel's name.
func New(name string, database *db.DB) *Desk {
	return &Desk{name: name, db: database, watchers: map[chan struct{}]channels.Address{}}
}

// Name implements [channels.Channel].
func (d *Desk) Name() string { return d.name }

// Run has nothing to receive: HTTP handlers hand messages in.
func (*Desk) Run(ctx context.Context, _ channels.Inbox) error {
	<-ctx.Done()
	return nil
}

// Render leaves Markdown as it is.
func (*Desk) Render(markdown string) []channels.Text {
	if markdown = strings.TrimSpace(markdown); markdown == "" {
		return nil
	}
	return []channels.Text{{Rich: markdown, Plain: markdown}}
}

// Open is refused, since files come with their content.
func (*Desk) Open(context.Context, channels.File) (io.ReadCloser, error) {
	return nil, &channels.Refused{Reason: "the file came without its content"}
}

// Limits implements [channels.Channel].
func (*Desk) Limits() channels.Limits { return channels.Limits{Stored: true} }

// Send implements [channels.Channel].
func (d *Desk) Send(ctx context.Context, to channels.Address, part channels.Part) (channels.MessageID, error) {
	return d.keep(ctx, to, part, nil)
}

// Edit keeps the revision as a further reply that names the one it replaces.
func (d *Desk) Edit(ctx context.Context, to channels.Address, id channels.MessageID, part channels.Part) error {
	replaces, err := strconv.ParseInt(string(id), 10, 64)
	if err == nil {
		_, err = d.keep(ctx, to, part, &replaces)
	}
	return err
}

func (d *Desk) keep(ctx context.Context, to channels.Address, part channels.Part, replaces *int64) (channels.MessageID, error) {
	chat, err := d.db.FindChat(ctx, d.name, to.Chat, to.Thread)
	if err != nil {
		return "", err
	}
	row := db.AddDeskReplyParams{
		ChatID: chat.ID, Nonce: part.Nonce, Replaces: replaces,
		Reply: channels.Reply{Markdown: part.Text.Rich, Buttons: part.Buttons, Files: part.Files},
	}
	if len(part.Files) > 0 {
		row.File = cmp.Or(part.Files[0].Name, "file")
	}
	id, err := d.db.AddDeskReply(ctx, row)
	d.tell(to)
	return channels.MessageID(strconv.FormatInt(id, 10)), err
}

// Draft is kept until the chat's next reply.
func (d *Desk) Draft(ctx context.Context, to channels.Address, _ int32, text channels.Text) error {
	defer d.tell(to)
	return d.db.SaveDeskDraft(ctx, db.SaveDeskDraftParams{Channel: d.name, Chat: to.Chat, Thread: to.Thread, Markdown: text.Rich})
}

// tell wakes a chat's watchers on this instance. The others look again soon anyway.
func (d *Desk) tell(to channels.Address) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for watcher, watched := range d.watchers {
		if watched == to && len(watcher) == 0 {
			watcher <- struct{}{}
		}
	}
}

// Follower is told what happens in a chat. Its error ends the following.
type Follower struct {
	Draft func(markdown string) error
	Reply func(db.DeskReply) error
	// Idle is called each time that Bridge has nothing more to say for now, and reports whether
	// to go on.
	Idle func() (bool, error)
}

const (
	// lookEvery is how soon another instance's reply is noticed.
	lookEvery = 500 * time.Millisecond
	// lookShare paces the followers that have had no reply yet: together they look about once in
	// that time, so that a crowd leaves the database to the turns that it waits for.
	lookShare = 4 * time.Millisecond
)

// Follow passes on a chat's replies after the one with an id, and its drafts, until ctx ends.
func (d *Desk) Follow(ctx context.Context, chat db.Chat, after int64, f Follower) error {
	woken := make(chan struct{}, 1)
	d.mu.Lock()
	d.watchers[woken] = channels.Address{Chat: chat.Chat, Thread: chat.Thread}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.watchers, woken)
	}()
	at := place{after: after}
	for pause := time.Millisecond; ; pause = min(2*pause, lookEvery) {
		more, err := d.look(ctx, chat.ID, &at, f)
		if err != nil || !more {
			return err
		}
		if at.after == after {
			d.mu.Lock()
			pause = max(pause, time.Duration(len(d.watchers))*lookShare)
			d.mu.Unlock()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		case <-woken:
			pause = time.Millisecond
		}
	}
}

// place is what a follower has been given.
type place struct {
	after int64
	draft string
}

// look asks whether the chat is busy before it reads, so that idle means that all has been read.
func (d *Desk) look(ctx context.Context, chat int64, at *place, f Follower) (more bool, err error) {
	busy, err := d.db.ChatIsBusy(ctx, chat)
	if err != nil {
		return false, err
	}
	replies, err := d.db.ListDeskReplies(ctx, chat, at.after)
	for _, reply := range replies {
		if at.after = reply.ID; err == nil {
			err = f.Reply(reply)
		}
	}
	if err != nil || len(replies) > 0 {
		return true, err
	} else if !busy {
		return f.Idle()
	}
	draft, err := d.db.GetDeskDraft(ctx, chat)
	if err == nil && draft != "" && draft != at.draft {
		err = f.Draft(draft)
	}
	at.draft = draft
	return true, err
}
