// Package channels is the contract between Bridge and a chat platform.
//
// An adapter implements [Channel] and whichever optional interfaces its platform supports, and
// fills in a [Description]. It knows only this contract and its platform: the relay takes care of
// storage, retries, rates and fallbacks.
package channels

import (
	"context"
	"io"
	"time"
)

// Channel is what every adapter provides. All methods may be called at once, and all but
// Run must also work while Run is not running.
type Channel interface {
	// Name is the stable name under which chats and identities are stored.
	Name() string
	// Run receives until ctx ends, and reconnects by itself. It returns an error only when
	// trying again cannot help; the error names the fix and holds no secret.
	Run(ctx context.Context, in Inbox) error
	// Render turns Markdown into texts that each fit one message. The same input always
	// gives the same result, and blank input gives none.
	Render(markdown string) []Text
	// Send makes one attempt to send a part. Any error is retried, unless it is a
	// [*Refused] or a [*Moved]; a [*Throttled] says when.
	Send(ctx context.Context, to Address, part Part) (MessageID, error)
	// Open fetches a file that came with a message. It fails as Send does.
	Open(ctx context.Context, file File) (io.ReadCloser, error)
	Limits() Limits
}

// Inbox is where an adapter hands in what it receives.
type Inbox interface {
	// Accept stores messages and a cursor in one transaction. Only after it returns nil may
	// the platform be told. Repeats and strangers are dropped here, without an error.
	Accept(ctx context.Context, batch Batch) error
	// Cursors returns every cursor that this channel has stored, by name.
	Cursors(ctx context.Context) (map[string]string, error)
	// Senders returns the ids of the people who are let in on this channel.
	Senders(ctx context.Context) ([]string, error)
	// Move makes a chat's settings and history follow its new id.
	Move(ctx context.Context, oldChat, newChat string) error
	// Report says how the connection is doing. Repeating the last report costs nothing.
	Report(health Health)
}

// Batch is what one transaction stores. Either half may be empty.
type Batch struct {
	Messages []Message
	Cursor   Cursor
}

// Cursor is an adapter's place in a platform's stream. Its name includes the account, so
// that another bot or mailbox starts afresh.
type Cursor struct{ Name, Value string }

// Health is the state of a channel's connection, as /status shows it.
type Health struct {
	State State
	// Detail is the account's name when connected, and otherwise the cause and the fix.
	Detail string
}

// Limits describes a platform as data, so that shared code never asks which one it is.
type Limits struct {
	// Download and Upload are the largest files in bytes. Zero means no cap of its own.
	Download, Upload int64
	// Overall paces all sends and edits; Private and Group pace those of one chat.
	Overall, Private, Group Rate
	// Letters marks a platform where a turn gets one reply: the relay joins a turn's
	// replies and files into one part, and sends no progress.
	Letters bool
	// Mute marks a channel that cannot play a voice note.
	Mute bool
	// Stored marks a channel whose replies stay in the database. It takes files as they are stored.
	Stored bool
}

// Rate allows one call each Every, and Burst calls at once. The zero Rate is unlimited.
type Rate struct {
	Every time.Duration
	Burst int
}

// Editor is a Channel that can change what it sent. Without it, a revision is a new message.
type Editor interface {
	// Edit replaces a message's text and buttons; no buttons removes them. An edit that
	// changes nothing succeeds. It fails as Send does.
	Edit(ctx context.Context, to Address, id MessageID, part Part) error
}

// Typist is a Channel that can show, for about five seconds, that an answer is on its way.
type Typist interface {
	Typing(ctx context.Context, to Address) error
}

// Drafter is a Channel that can show a growing answer without leaving a message behind.
type Drafter interface {
	// Draft shows a part's text; calls with the same positive id replace each other. A [*Refused]
	// means that this chat has no drafts, and the relay streams by edits instead.
	Draft(ctx context.Context, to Address, id int32, part Part) error
}

// Acknowledger is a Channel whose button presses and menu commands expect a response.
type Acknowledger interface {
	// Acknowledge ends the wait for the message whose Ack is given. A note, in plain text,
	// is shown to its sender alone. It is called at most once for each message.
	Acknowledge(ctx context.Context, ack, note string) error
}

// Menu is a Channel that lists commands in its own interface.
type Menu interface {
	SetCommands(ctx context.Context, commands []Command) error
}

// Command is one entry of a menu.
type Command struct {
	Name    string // without the slash
	Args    string // what follows it, such as "ACTION JSON"; empty if nothing does
	Summary string
}

// Historian is a Channel that can read what others wrote before a message.
type Historian interface {
	// History returns the messages that a Message's History field stands for, oldest first.
	History(ctx context.Context, ref string) ([]Quote, error)
}
