// Package feature is the contract between the agent and all that plugs into it. A feature is a
// function from [Services] and its own settings to a [Feature], and one line of wiring.
package feature

import (
	"context"
	"io"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/db/scrub"
	"bridge/internal/assistant"
	"bridge/internal/redact"
	"bridge/internal/secrets"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
	"bridge/search"
	"bridge/work"
)

// Feature is what one part adds. Every field is optional.
type Feature struct {
	// Module is the id of a feature that the setting modules.ID.enabled can switch off.
	Module string
	// Off lists what the settings leave out of it. Its rows stay as they are.
	Off []Off

	Actions  []*action.Action
	Sources  []action.Source
	Finders  []action.Finder
	Commands []command.Command
	// Routes registers its operations, under /api.
	Routes func(API)
	// Pages are its pages in the web console.
	Pages []Page
	// Downloads are the files that those pages link to.
	Downloads []Download

	// Today returns its lines of the day's brief, as Markdown under its own bold heading, or "" if
	// it has none or env may not see them. day is midnight in env's zone. It calls no model, and
	// names a source that is down instead of failing.
	Today func(ctx context.Context, env action.Env, day time.Time) (string, error)
	// Hints returns what deserves attention now, by rule. It is called every few minutes for
	// each person who has hints on. If a source is down, it returns an error with the other sources' hints.
	Hints func(ctx context.Context, env action.Env, now time.Time) ([]Hint, error)
	// Snapshot returns text for a dialog's system prompt. It is taken once, and again after a
	// compaction or when the dialog's snapshot has been set to null.
	Snapshot func(context.Context, action.Env) (string, error)
	// Recall returns what is stored that bears on the message which starts a turn, in at most room bytes. The
	// dialog's messages from the id shownFrom on are in the prompt already.
	Recall func(ctx context.Context, env action.Env, message string, shownFrom int64, room int) (Recalled, error)
	// Mentions returns short lines of the user's own, the newest first. The recogniser is told the names in them.
	Mentions func(context.Context, action.Env) ([]string, error)
	// Receive is offered each image and recording that comes in. It may run again after a crash.
	Receive func(context.Context, action.Env, Attachment) (Received, error)
	// Answer may rewrite a turn's final answer, in the transaction that stores it. What it leaves
	// in the Markdown is both shown and kept in the history.
	Answer func(context.Context, action.Env, *channels.Reply) error
	// Changed is called in each transaction that adds to a dialog or changes one of its cards.
	Changed func(ctx context.Context, tx *db.Tx, dialog int64)
	// Scrubbed is called in a transaction that has taken a text out of the history of dialogs.
	Scrubbed func(ctx context.Context, tx *db.Tx, dialogs []int64) error
	// JobEnded is called for every job, and may change its report. If it returns true, it has told the chat itself.
	JobEnded func(ctx context.Context, tx *db.Tx, job db.Job, report *Report) (bool, error)
	// Resumed is called when a pause ends, to wake the work that waited for that.
	Resumed func(context.Context, *db.Tx) error
	// ZoneChanged is called in env's transaction when its person leaves env's zone for another.
	ZoneChanged func(context.Context, action.Env, *time.Location) error
	// Tidy is called at the start and then each hour, on one instance.
	Tidy  func(context.Context) error
	Close func()
}

// Off is a capability that is not installed.
type Off struct {
	Capability string
	// Command, if not empty, answers with the reason. /help does not list it.
	Command string
	// Why says how to switch it on.
	Why error
}

// Recalled is stored text for the model. Its outside parts are quoted.
type Recalled struct {
	Text string
	From trust.Mark
	// Dialogs are those that it quotes. Erasing one of them erases the copy.
	Dialogs []int64
}

// Attachment is an image or a recording that has come in.
type Attachment struct {
	channels.File
	Content *io.SectionReader
	// Key is the same if the attachment is offered again.
	Key string
	// Text is what its sender wrote with it.
	Text string
}

// Received is what has become of an attachment.
type Received struct {
	// Note, if not empty, tells the model of an image, which is then not saved as a document.
	Note string
	// Call, if not nil, is made at the start of the turn, as if by the model.
	Call *db.PreparedCall
	// MayKeep lets a recording that could not be transcribed be stored, to be sent again.
	MayKeep bool
}

// Services is what a feature may use.
type Services struct {
	DB *db.DB
	// Work takes a feature's own kinds of work while it is being made. Their OwnOnly is Guest,
	// and a guest handles no standing work.
	Work *work.Engine
	// Guest marks a command line, which does only the work that it causes itself.
	Guest  bool
	Outbox action.Outbox
	Core   Core
	Models *models.Set
	Search *search.Index
	// Box encrypts what must not be readable in the database.
	Box      *secrets.Box
	Redactor *redact.Redactor
	Limits   config.Limits
	// Workspaces is the folder that holds them.
	Workspaces string
}

// Core is the agent, as a feature sees it.
type Core interface {
	// Env returns the setting in which a person acts, in a dialog and a chat.
	Env(ctx context.Context, q *db.Queries, dialog, chat, person int64) (action.Env, error)
	// EnvIn is Env for the dialog that a chat is on.
	EnvIn(ctx context.Context, q *db.Queries, chat, person int64) (action.Env, error)
	// LocalEnv is EnvIn for a person's one chat on a channel that no platform carries, such as
	// the API.
	LocalEnv(ctx context.Context, channel string, person db.Person) (action.Env, error)

	// Run takes an action through the gate for a caller that is no chat, and waits for its
	// outcome. If it needs a card, that is returned instead, waiting.
	Run(ctx context.Context, env action.Env, id, input string) (db.Call, *db.Card, error)
	// Decide gives a quiet card, or any other that env's person may decide, a decision such as
	// [action.Cards.Confirm], and then is as Run. It may fail with an [action.Refusal].
	Decide(ctx context.Context, env action.Env, card db.Card, decision action.Decision) (db.Call, *db.Card, error)
	Cards() *action.Cards
	// Features lists what is installed.
	Features() []Feature
	// Submit puts text, which may be a command, in a chat's line as if its person had typed it.
	Submit(ctx context.Context, tx *db.Tx, chat, person int64, text string) error
	// MoveChat puts a chat on another dialog. The messages that wait in it follow.
	MoveChat(ctx context.Context, tx *db.Tx, chat, dialog int64) error
	// Enter is MoveChat for env's own chat, in env's transaction. If the dialog is new, its
	// assistant's required variables are asked for.
	Enter(ctx context.Context, env action.Env, dialog int64) error

	// Scrub takes a forgotten or erased text out of Bridge's records.
	Scrub(ctx context.Context, tx *db.Tx, job scrub.Job) error

	// AnswererOf returns who answers in env's dialog, or an error that can be shown.
	AnswererOf(env action.Env) (Answerer, error)
	// InterruptTurns has every dialog with work to do look again at whether it may go on.
	InterruptTurns(ctx context.Context, tx *db.Tx) error

	// Ask has the model of a role answer one message, with no tools. Secrets are redacted, the
	// budget is kept and usage is recorded. Its error can be shown.
	Ask(ctx context.Context, env action.Env, role models.Role, system string, message llm.Message) (string, error)
	// IsLocal reports whether the model of a role runs on the user's own machines.
	IsLocal(role models.Role) bool

	// StartJob has a task worked on in a dialog of its own, in env's workspace. Its cards and
	// its report go to env's chat, or to the nearest one that a platform carries.
	StartJob(ctx context.Context, tx *db.Tx, env action.Env, job Job) (db.Job, error)
	StopJob(ctx context.Context, tx *db.Tx, job db.Job) error

	// Status is what /status shows, as Markdown.
	Status(ctx context.Context, env action.Env) (string, error)
}

// Answerer is the assistant that answers in a dialog, and its model.
type Answerer struct {
	Assistant assistant.Assistant
	Profile   *models.Profile
}

// MaxJobs is how many background jobs one person may have running.
const MaxJobs = 20

// ErrJobLimit is the error of a StartJob past that.
var ErrJobLimit = text.Errorf("the limit of %d running jobs has been reached; /jobs stops one", MaxJobs)

// Job is a task for the background.
type Job struct {
	Title string
	// Task is what the person wants, and From says where it came from. StartJob adds the mark of its env.
	Task string
	From trust.Mark
	// Material is outside text to work on.
	Material string
	// Approved is what the person has agreed to. It counts as typed by them, whatever the Task's mark.
	Approved string
	// Ending, if it is set, tells the model how to end, other than with a report.
	Ending string
	// Ref comes back in [Feature.JobEnded].
	Ref string
}

// Report is what a job says at its end, in Markdown. If both texts are empty, nobody is told anything.
type Report struct {
	Heading, Text string
	From          trust.Mark
}

// Installed returns the action with the given id, for a feature that has another's action do its work.
// It panics if there is none, which is a fault in the wiring.
func Installed(core Core, id string) *action.Action {
	for _, f := range core.Features() {
		if i := slices.IndexFunc(f.Actions, func(a *action.Action) bool { return a.ID == id }); i >= 0 {
			return f.Actions[i]
		}
	}
	panic("action " + id + " is not installed")
}
