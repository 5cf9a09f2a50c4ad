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

// Channel is the adapter for clients that chat over HTTP.
type Channel struct {
	name string
	db   *db.DB

	mu       sync.Mutex
	watchers map[chan struct{}]channels.Address
}

// New returns the channel with the given name.
func New(name string, database *db.DB) *Channel {
	return &Channel{name: name, db: database, watchers: map[chan struct{}]channels.Address{}}
}

// Name implements [channels.Channel].
func (c *Channel) Name() string { return c.name }

// Run has nothing to receive: HTTP handlers hand messages in.
func (*Channel) Run(ctx context.Context, _ channels.Inbox) error {
	<-ctx.Done()
	return nil
}

// Render leaves Markdown as it is.
func (*Channel) Render(markdown string) []channels.Text {
	markdown = strings.TrimSpace(markdown)
	if markdown == "" {
		return nil
	}
	return []channels.Text{{Rich: markdown, Plain: markdown}}
}

// Open always fails, since files come with their content.
func (*Channel) Open(context.Context, channels.File) (io.ReadCloser, error) {
	return nil, &channels.Refused{Reason: "the file came without its content"}
}

// Limits implements [channels.Channel].
func (*Channel) Limits() channels.Limits { return channels.Limits{Stored: true} }

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, to channels.Address, part channels.Part) (channels.MessageID, error) {
	return c.store(ctx, to, part, nil)
}

// Edit keeps the revision as a further reply that names the one it replaces.
func (c *Channel) Edit(ctx context.Context, to channels.Address, id channels.MessageID, part channels.Part) error {
	replaces, err := strconv.ParseInt(string(id), 10, 64)
	if err == nil {
		_, err = c.store(ctx, to, part, &replaces)
	}
	return err
}

func (c *Channel) store(ctx context.Context, to channels.Address, part channels.Part, replaces *int64) (channels.MessageID, error) {
	chat, err := c.db.FindChat(ctx, c.name, to.Chat, to.Thread)
	if err != nil {
		return "", err
	}
	row := db.AddHTTPReplyParams{
		ChatID: chat.ID, DialogID: part.Dialog, Nonce: part.Nonce, Replaces: replaces,
		Reply: channels.Reply{Markdown: part.Text.Rich, Buttons: part.Buttons, Files: part.Files},
	}
	if len(part.Files) > 0 {
		row.File = cmp.Or(part.Files[0].Name, "file")
	}
	id, err := c.db.AddHTTPReply(ctx, row)
	c.wake(to)
	return channels.MessageID(strconv.FormatInt(id, 10)), err
}

// Draft is kept until its dialog's next reply.
func (c *Channel) Draft(ctx context.Context, to channels.Address, _ int32, part channels.Part) error {
	defer c.wake(to)
	return c.db.SaveHTTPDraft(ctx, db.SaveHTTPDraftParams{
		Channel: c.name, Chat: to.Chat, Thread: to.Thread, DialogID: part.Dialog, Markdown: part.Text.Rich,
	})
}

// wake wakes a chat's watchers on this instance. Those on other instances find out when they poll.
func (c *Channel) wake(to channels.Address) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for watcher, watched := range c.watchers {
		if watched == to && len(watcher) == 0 {
			watcher <- struct{}{}
		}
	}
}

// Follower is told what happens in a chat. An error from one of its functions ends Follow. Draft may be nil.
type Follower struct {
	Draft func(markdown string) error
	Reply func(db.HTTPReply) error
	// Idle is called each time that Bridge has nothing more to say for now, and reports whether
	// to go on. If it is nil, Follow ends then.
	Idle func() (bool, error)
}

const (
	// pollEvery is how soon another instance's reply is noticed.
	pollEvery = 500 * time.Millisecond
	// pollShare slows the followers that have had no reply yet. Together they poll about once in
	// that time, so that many of them do not hold up the turns that they wait for.
	pollShare = 4 * time.Millisecond
)

// Follow passes on a chat's replies after the one with an id, and its drafts, until ctx ends.
func (c *Channel) Follow(ctx context.Context, chat db.Chat, after int64, f Follower) error {
	woken := make(chan struct{}, 1)
	c.mu.Lock()
	c.watchers[woken] = channels.Address{Chat: chat.Chat, Thread: chat.Thread}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, woken)
	}()
	at := position{after: after}
	for pause := time.Millisecond; ; pause = min(2*pause, pollEvery) {
		more, err := c.poll(ctx, chat.ID, &at, f)
		if err != nil || !more {
			return err
		}
		if at.after == after {
			c.mu.Lock()
			pause = max(pause, time.Duration(len(c.watchers))*pollShare)
			c.mu.Unlock()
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

// position is what a follower has been given.
type position struct {
	after int64
	draft string
}

// poll asks whether the chat is busy before it reads, so that idle means that all has been read.
func (c *Channel) poll(ctx context.Context, chat int64, at *position, f Follower) (more bool, err error) {
	var busy bool
	var replies []db.HTTPReply
	var draft string
	err = c.db.Together(ctx, func(q *db.Queries) (err error) {
		busy, err = q.ChatIsBusy(ctx, chat)
		return err
	}, func(q *db.Queries) (err error) {
		replies, err = q.ListHTTPReplies(ctx, chat, at.after)
		return err
	}, func(q *db.Queries) (err error) {
		draft, err = q.GetHTTPDraft(ctx, chat)
		return err
	})
	if err != nil {
		return false, err
	}
	for _, reply := range replies {
		at.after = reply.ID
		if err := f.Reply(reply); err != nil {
			return false, err
		}
	}
	if len(replies) > 0 {
		return true, nil
	} else if !busy && f.Idle == nil {
		return false, nil
	} else if !busy {
		return f.Idle()
	}
	if f.Draft != nil && draft != "" && draft != at.draft {
		err = f.Draft(draft)
	}
	at.draft = draft
	return true, err
}
