// Package agent is Bridge's core: it takes stored messages through preparation, commands and
// the turn loop. It knows no platform, model provider or module by name.
//
// All of its state is in the database. Each handler reads rows, takes one step, and commits
// that step with whatever it sends, so that a crash at any point resumes at the next. Start
// reading at turn.go.
package agent

import (
	"context"
	"io"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/secrets"
	"bridge/llm/models"
	"bridge/voice"
	"bridge/work"
)

// Chats is the relay, as the agent sees it.
type Chats interface {
	action.Outbox
	// Acknowledge responds to a press once tx commits, or reports that the channel cannot.
	Acknowledge(tx *db.Tx, channel, ack, note string) bool
	// Preview shows that an answer is on its way, and then its text so far, until stop.
	Preview(ctx context.Context, chat db.Chat, anchor string, soFar func() string) (stop func())
	// Fetch copies up to limit+1 bytes of an incoming file, and returns how many.
	Fetch(ctx context.Context, channel string, file channels.File, dst io.WriterAt, limit int64) (int64, error)
	History(ctx context.Context, channel, ref string) ([]channels.Quote, error)
	Has(channel string) bool
	Limits(channel string) channels.Limits
	Health(ctx context.Context, q *db.Queries) ([]db.ListHealthRow, error)
	// PostTo is Post for a chat that has been read already.
	PostTo(ctx context.Context, tx *db.Tx, chat db.Chat, reply channels.Reply) error
}

// Parts is what an Agent is made of.
type Parts struct {
	DB          *db.DB
	Work        *work.Engine
	Chats       Chats
	Models      *models.Set
	Transcriber voice.Transcriber
	Speaker     voice.Speaker
	// SpeakerIsLocal says that it runs on the user's own machines.
	SpeakerIsLocal bool
	Box            *secrets.Box
	Redactor       *redact.Redactor

	// Workspaces is the folder that holds them.
	Workspaces string
	// Zone is for people who have set none. ZoneSet says that it is more than this machine's.
	Zone    *time.Location
	ZoneSet bool
	Limits  config.Limits
	// AskEveryChange gives every change a card.
	AskEveryChange bool
	// Guest has this instance do only the work that it causes itself.
	Guest bool
}

// Agent is the core. It implements [feature.Core].
type Agent struct {
	Parts
	cards    *action.Cards
	commands command.Registry
	features []feature.Feature
	// The shares keep one person from taking every slot.
	turnShares, prepareShares work.Shares
}

// The kinds of work, and what their keys are.
const (
	dialogKind  work.Kind = "dialog"  // a dialog
	controlKind work.Kind = "control" // a chat
	prepareKind work.Kind = "prepare" // a stored message
	followKind  work.Kind = "follow"  // a turn that has been answered
)

// prepareSlots bounds the files that are being fetched or heard at once.
const prepareSlots = 32

// New returns an agent that works once the engine starts.
func New(parts Parts) *Agent {
	a := &Agent{Parts: parts}
	a.turnShares.Most, a.prepareShares.Most = a.Limits.Turns-max(a.Limits.Turns/8, 1), prepareSlots/4
	a.cards = &action.Cards{
		Registry: &action.Registry{}, DB: a.DB, Work: a.Work, Outbox: a.Chats, Host: a, Box: a.Box, Redactor: a.Redactor,
		AskEveryChange: a.AskEveryChange,
	}
	a.Install(feature.Feature{Actions: a.coreActions(), Commands: a.coreCommands(), Tidy: a.prune})

	a.Work.Handle(dialogKind, work.Options{OwnOnly: a.Guest, Slots: a.Limits.Turns, GiveUp: a.giveUpDialog}, a.advance)
	a.Work.Handle(controlKind, work.Options{OwnOnly: a.Guest, GiveUp: a.giveUpControl}, a.control)
	a.Work.Handle(action.Kind, work.Options{OwnOnly: a.Guest, GiveUp: a.cards.GiveUp}, a.cards.Settle)
	a.Work.Handle(prepareKind, work.Options{OwnOnly: a.Guest, Slots: prepareSlots, GiveUp: a.giveUpPrepare, Role: work.Voice}, a.prepare)
	a.Work.Handle(followKind, work.Options{OwnOnly: a.Guest, Slots: prepareSlots, GiveUp: a.giveUpFollow}, a.follow)
	if !a.Guest {
		a.Work.Handle("tidy", work.Options{Every: time.Minute}, a.tidyQueues)
		a.Work.Handle("tidy_features", work.Options{Every: time.Hour}, a.tidyFeatures)
	}
	return a
}

// Services returns what features are made from.
func (a *Agent) Services() feature.Services {
	return feature.Services{
		DB: a.DB, Work: a.Work, Guest: a.Guest, Outbox: a.Chats, Core: a,
		Models: a.Models,
		Box:    a.Box, Redactor: a.Redactor, Limits: a.Limits, Workspaces: a.Workspaces,
	}
}

// Install adds features, before the engine starts.
func (a *Agent) Install(features ...feature.Feature) {
	for _, f := range features {
		a.cards.Add(f.Actions...)
		a.cards.AddSources(f.Sources...)
		a.cards.AddFinders(f.Finders...)
		a.commands.Add(f.Commands...)
		for _, off := range f.Off {
			if off.Command != "" {
				a.commands.Add(command.Unavailable(off.Command, off.Why))
			}
		}
	}
	a.features = append(a.features, features...)
}

// Features lists what is installed, the core's own first.
func (a *Agent) Features() []feature.Feature { return a.features }

// Close releases what the features hold, after the engine has stopped.
func (a *Agent) Close() {
	for _, f := range a.features {
		if f.Close != nil {
			f.Close()
		}
	}
}

// Menu lists the commands for a platform's menu.
func (a *Agent) Menu() []channels.Command { return a.commands.Menu() }

// CardChanged implements [action.Host].
func (a *Agent) CardChanged(ctx context.Context, tx *db.Tx, dialog int64) {
	a.Work.Wake(ctx, tx, dialogKind, dialog)
	a.changed(ctx, tx, dialog)
}

func (a *Agent) changed(ctx context.Context, tx *db.Tx, dialog int64) {
	for _, f := range a.features {
		if f.Changed != nil {
			f.Changed(ctx, tx, dialog)
		}
	}
}
