// Package agent is Bridge's core: it takes stored messages through preparation, commands and
// the turn loop. It knows no platform and no model provider by name.
//
// All of its state is in the database. Each handler reads rows, takes one step, and commits
// that step with whatever it sends, so that a crash at any point resumes at the next.
package agent

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/llm"
	"bridge/agent/workspace"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/db/work"
	"bridge/voice"
)

// Chats is the relay, as the agent sees it.
type Chats interface {
	action.Outbox
	// Acknowledge responds to a press once tx commits, or reports that the channel cannot.
	Acknowledge(tx *db.Tx, channel, ack, note string) bool
	// Preview shows that an answer is on its way, and then its text so far, until stop.
	Preview(ctx context.Context, chat db.Chat, anchor string) (show func(markdown string), stop func())
	// Fetch copies up to limit+1 bytes of an incoming file, and returns how many.
	Fetch(ctx context.Context, channel string, file channels.File, dst io.WriterAt, limit int64) (int64, error)
	History(ctx context.Context, channel, ref string) ([]channels.Quote, error)
	Limits(channel string) channels.Limits
	Health(ctx context.Context, q *db.Queries) ([]db.ListHealthRow, error)
}

// Parts is what an Agent is made of.
type Parts struct {
	DB      *db.DB
	Work    *work.Engine
	Chats   Chats
	Actions *action.Registry
	// Model and Speaker are nil if there is none.
	Model       llm.Model
	Transcriber voice.Transcriber
	Speaker     voice.Speaker

	// Workspaces is the folder that holds them.
	Workspaces string
	Zone       *time.Location
	Limits     config.Limits
	// Guest has this instance do only the work that it causes itself.
	Guest bool
}

// Agent is the core.
type Agent struct {
	Parts
	cards    *action.Cards
	commands command.Registry
}

// The kinds of work, and what their keys are.
const (
	dialogKind  work.Kind = "dialog"  // a dialog
	controlKind work.Kind = "control" // a chat
	prepareKind work.Kind = "prepare" // a stored message
	speakKind   work.Kind = "speak"   // a turn
	tidyKind    work.Kind = "tidy"
)

// prepareSlots bounds the files that are being fetched or heard at once.
const prepareSlots = 32

// New returns an agent that works once the engine starts.
func New(parts Parts) *Agent {
	a := &Agent{Parts: parts}
	a.cards = &action.Cards{Registry: a.Actions, DB: a.DB, Work: a.Work, Outbox: a.Chats, Host: a}
	a.addCommands()

	a.Work.Handle(dialogKind, work.Options{OwnOnly: a.Guest, Slots: a.Limits.Turns}, a.advance)
	a.Work.Handle(controlKind, work.Options{OwnOnly: a.Guest}, a.control)
	a.Work.Handle(action.Kind, work.Options{OwnOnly: a.Guest}, a.cards.Settle)
	a.Work.Handle(prepareKind, work.Options{OwnOnly: a.Guest, Slots: prepareSlots}, a.prepare)
	a.Work.Handle(speakKind, work.Options{OwnOnly: a.Guest, Slots: prepareSlots}, a.speak)
	if !a.Guest {
		a.Work.Handle(tidyKind, work.Options{Standing: true}, a.tidy)
	}
	return a
}

// Menu lists the commands for a platform's menu.
func (a *Agent) Menu() []channels.Command { return a.commands.Menu() }

// WakeDialog implements [action.Host].
func (a *Agent) WakeDialog(ctx context.Context, tx *db.Tx, dialog int64) {
	a.Work.Wake(ctx, tx, dialogKind, dialog)
}

// Env implements [action.Host].
func (a *Agent) Env(ctx context.Context, q *db.Queries, dialogID, personID int64) (action.Env, error) {
	dialog, err := q.GetDialog(ctx, dialogID)
	if err != nil {
		return action.Env{}, err
	}
	person, err := q.GetPerson(ctx, personID)
	if err != nil {
		return action.Env{}, err
	}
	env := a.env(ctx, q, dialog, person)
	letIn, err := q.IsLetIn(ctx, personID)
	env.Revoked = !letIn
	return env, err
}

func (a *Agent) env(ctx context.Context, q *db.Queries, dialog db.GetDialogRow, person db.Person) action.Env {
	env := action.Env{DB: q, Person: person, Dialog: dialog.Dialog, Folder: a.folder(dialog), PageBytes: a.Limits.ResultKiB << 10}
	if a.Model != nil {
		// A quarter of the context, at three bytes to a token.
		env.PageBytes = min(env.PageBytes, max(a.Model.ContextTokens(ctx)*3/4, 1<<10))
	}
	return env
}

func (a *Agent) folder(dialog db.GetDialogRow) workspace.Folder {
	return workspace.Folder{Dir: filepath.Join(a.Workspaces, dialog.Folder), MaxFile: int64(a.Limits.FileMiB) << 20}
}
